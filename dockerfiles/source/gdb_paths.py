"""Has gdb show a mounted source's own files, so that the editor's breakpoints in them bind."""

import json
from pathlib import Path

import gdb


def _show_mounted_source(here: Path, tree: str) -> None:
    recipe = json.loads((here / "recipe.json").read_bytes())
    mount = recipe["mount"]
    if recipe["mode"] == "develop" and mount and Path(mount, "CMakeLists.txt").exists():
        # The first rule that fits counts, and generated files are in the tree alone.
        outputs = json.loads((here / "outputs.json").read_bytes())
        kept = [path for path in outputs if Path(path).is_dir() and not path.endswith("__pycache__")]
        for old, new in [*zip(kept, kept), (tree, mount)]:
            quoted = (json.dumps(path, ensure_ascii=False) for path in (old, new))
            gdb.execute(f"set substitute-path {' '.join(quoted)}")


_show_mounted_source(Path("/opt/envforge/source"), "/opt/source")
