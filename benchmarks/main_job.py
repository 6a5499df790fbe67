"""Times the main job on each example, and prints the table in docs/performance.md."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

from envforge.host.settings import load_settings

EXAMPLES = Path(__file__).parent.parent / "examples"
BASE = "envforge/benchmark-base:1"


def output_of(*command: str | Path, stdin: str = "") -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def use_unseen_base() -> None:
    """No layer on top of it is in the cache, and nobody's cache has to be pruned for that."""
    recipe = f"FROM {load_settings().stand_in}\nRUN echo {uuid.uuid4()} >/benchmark"
    output_of("docker", "buildx", "build", "--quiet", "--network=none", f"--tag={BASE}", "-", stdin=recipe)
    os.environ["ENVFORGE_STAND_IN"] = BASE


def measure(spec: Path) -> dict[str, str]:
    images: list[str] = []

    def timed(*arguments: str) -> str:
        started = time.monotonic()
        report = json.loads(output_of(sys.executable, "-m", "envforge", *arguments, spec, "--json"))
        images.append(report["environments"][0]["image"])
        return f"{time.monotonic() - started:.0f} s"

    use_unseen_base()
    figures = {
        "Lock and build, no layer cached": timed("build", "--no-verify"),
        "Verify: the built-in checks and the example's own": timed("verify"),
        "`build` again, nothing changed": timed("build"),
    }
    size = int(output_of("docker", "inspect", "--format={{.Size}}", images[0]))
    spec.write_text(spec.read_text() + "packages: {pip: [einops]}\n")
    figures["Lock and build with one more pip package"] = timed("build", "--no-verify")
    output_of("docker", "rmi", *set(images), BASE)
    del os.environ["ENVFORGE_STAND_IN"]
    return {**figures, "Image size": f"{size / 1e9:.1f} GB"}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ENVFORGE_STATE"] = f"{folder}/state"
        shutil.copytree(EXAMPLES, f"{folder}/examples", ignore=shutil.ignore_patterns(".*", "*.lock"))
        columns = {
            name: measure(Path(folder, "examples", name, "envforge.yaml")) for name in ("torch", "paddle")
        }
    print(f"| | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for row in columns["torch"]:
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")


if __name__ == "__main__":
    main()
