"""Choosing the C++ compiler."""

from envforge.errors import InputError
from envforge.plan.facts import framework_facts, toolchain
from envforge.plan.model import Compiler, Decision, FrameworkPlan
from envforge.spec.project import Project


def choose_compiler(project: Project, framework: FrameworkPlan | None) -> tuple[Compiler, Decision]:
    family, _, major = project.spec.compiler.partition("-")
    if family == "system":
        compiler = Compiler("the base's g++", "gcc", "g++", apt=("g++",))
        return compiler, Decision("compiler", compiler.label, "from the spec; apt's packages are not locked")

    facts = toolchain()
    gcc, why = facts.default_gcc, "the default"
    if framework:
        rule = next(rule for rule in framework_facts(framework.name).gcc if rule.covers(framework.version))
        gcc, why = rule.default, f"suits {framework.name} {framework.version}"
        if family == "gcc" and major and int(major) < rule.oldest:
            raise InputError(
                f"{framework.name} {framework.version} needs gcc {rule.oldest} or newer",
                f"Write `compiler: gcc` to get gcc {rule.default}.",
                place=project.place("compiler"),
            )
    if family == "gcc":
        version = major or gcc
        packages = (f"gcc {version}.*", f"gxx {version}.*")
        compiler = Compiler(f"gcc {version}", "gcc", "g++", packages + facts.beside_compiler)
    else:
        version, why = major or facts.default_clang, "the default clang"
        # Left alone, clang takes the newest libstdc++ headers, which may be too new for it.
        headers = (f"libstdcxx-devel_linux-64 {gcc}.*", f"libgcc-devel_linux-64 {gcc}.*")
        conda = (f"clangxx {version}.*", *headers, *facts.beside_compiler)
        compiler = Compiler(f"clang {version}", "clang", "clang++", conda)
    return compiler, Decision("compiler", compiler.label, "from the spec" if major else why)
