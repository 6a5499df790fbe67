"""The checks of a framework that was built from its source."""

from envforge.common import layout
from envforge.frameworks.model import CMAKE_BUILD_TYPES
from envforge.lock.model import LockedEnvironment
from envforge.plan.model import Plan
from envforge.plan.source.model import SourcePlan
from envforge.plan.source.recipes import fitting, recipes_of
from envforge.verify.debug_checks import cpp_sample
from envforge.verify.probe import Probe


def built_as_asked_probe(plan: Plan, source: SourcePlan, lock: LockedEnvironment) -> Probe:
    framework = plan.framework
    assert framework
    module = plan.python_framework and framework.name
    imports = fitting(recipes_of(framework.name).imports, framework.version, source.variables)
    built = {
        "records": layout.SOURCE_BUILD,
        "module": module,
        "imports": [name for row in imports for name in row.packages] if module else [],
        "version": framework.version,
        "commit": lock.pins.source and lock.pins.source.commit,
        "build_type": CMAKE_BUILD_TYPES[source.build_type],
        "cuda": plan.cuda and plan.cuda.version,
        "has_cudnn": bool(plan.cuda and plan.cuda.cudnn),
        "switches": source.read_back,
    }
    return Probe("source", "built_as_asked.py", built, 300)


def stop_in_source_probe(plan: Plan, source: SourcePlan) -> Probe:
    module = plan.python_framework and plan.python_framework.name
    stop = {
        "tree": layout.SOURCE_TREE,
        **source.sample.model_dump(),
        "others": source.spec.symbols,
        "program": [layout.PYTHON, "-c", f"import {module}; {module}.ones([2])"] if module else None,
        "compiled": None if module else cpp_sample(plan),
    }
    no_symbols = (
        None if source.has_symbols else "a release build has no symbols; see `build_type` and `symbols`"
    )
    return Probe(
        "debug:source", "stops_in_source.py", stop, 1800, layout.TOOLS_PYTHON, no_symbols, needs_ptrace=True
    )
