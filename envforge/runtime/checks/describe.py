"""This Python's version and prefix, and which of the named modules it has. It runs on any Python."""

import json
import sys

installed = []
if sys.version_info[0] > 2:  # noqa: UP036
    import importlib.util

    specs = map(importlib.util.find_spec, sys.argv[1:])
    # A folder that an uninstall left behind is found too, as a namespace with no origin.
    installed = [spec.name for spec in specs if spec and spec.origin]
print(json.dumps([list(sys.version_info[:3]), sys.prefix, installed]))
