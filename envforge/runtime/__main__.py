"""Usage: python /opt/envforge/runtime MODULE [ARGUMENT...]

Runs one module of this package, such as `checks.tools`, on any Python from 3.7 on.
"""

import importlib.machinery
import importlib.util
import runpy
import sys

if __name__ == "__main__":
    # Modules import the user's code, so no name of ours may stay on the path and hide one of theirs.
    package = importlib.machinery.ModuleSpec("envforge_runtime", loader=None)
    package.submodule_search_locations = [sys.path.pop(0)]
    sys.modules[package.name] = importlib.util.module_from_spec(package)
    runpy.run_module(f"{package.name}.{sys.argv.pop(1)}", run_name="__main__")
