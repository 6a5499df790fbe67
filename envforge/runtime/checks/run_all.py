"""Runs the built-in checks inside an exported image, and prints the report that `envforge verify` prints."""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from .probe import read_verdict, without_verdict

_SHOWN_LINES = 30
_GPU_SECONDS = 60

Check = dict[str, Any]


def why_no_gpu() -> str | None:
    if not shutil.which("nvidia-smi"):
        return "this machine has no NVIDIA GPU"
    status, output = run_command(["nvidia-smi", "-L"], _GPU_SECONDS)
    if status is None:
        return "nvidia-smi hangs in the container"
    if not any(line.startswith("GPU ") for line in output.splitlines()):
        return f"nvidia-smi lists no GPU in the container: {_last_line(output)}"
    return None


def run_command(command: list[str], seconds: int) -> tuple[int | None, str]:
    """The status is None if the time ran out. No container ends with the command, so its group is killed."""
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            status = None
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        output.seek(0)
        return status, output.read().decode(errors="replace")


def run_check(check: Check, no_gpu: str | None, *, require_gpu: bool) -> Check:
    if check["why_skipped"]:
        return _result(check["id"], "skipped", check["why_skipped"])
    if check["needs_gpu"] and no_gpu:
        return _without_gpu(check["id"], no_gpu, is_required=require_gpu)
    print(f"check {check['id']} ...", file=sys.stderr, flush=True)
    started = time.monotonic()
    status, output = run_command(check["command"], check["seconds"])
    if status is None:
        passed, detail = False, f"timed out after {check['seconds']} s"
    else:
        passed, detail = read_verdict(status, output) or (
            False,
            f"exit status {status}: {_last_line(output)}",
        )
    result = _result(check["id"], "passed" if passed else "failed", detail)
    result["seconds"] = round(time.monotonic() - started, 1)
    if not passed and (printed := without_verdict(output)):
        result["output"] = printed
    return result


def _result(id: str, status: str, detail: str) -> Check:
    result: Check = {"id": id, "status": status, "detail": detail, "seconds": 0.0}
    if status == "failed":  # only `envforge explain` knows the known failures
        result |= {"explanations": [], "first_error": None}
    return result


def _without_gpu(id: str, reason: str, *, is_required: bool) -> Check:
    if is_required:
        return _result(id, "failed", f"a GPU is required, but this was not run: {reason}")
    return _result(id, "skipped", reason)


def _last_line(output: str) -> str:
    return output.strip().rpartition("\n")[2][:200]


def print_table(image: str, results: list[Check]) -> None:
    print()
    for result in results:
        if "output" in result:
            print(f"{result['id']} printed:")
            print(
                *(f"  | {line}" for line in result["output"].splitlines()[-_SHOWN_LINES:]),
                sep="\n",
                end="\n\n",
            )
    rows = [("Check", "Status", "Time", "Detail")]
    for result in results:
        seconds = "" if result["status"] == "skipped" else f"{result['seconds']:.1f} s"
        rows.append((result["id"], result["status"], seconds, result["detail"]))
    widths = [max(len(row[column]) for row in rows) for column in range(3)]
    for id, status, seconds, detail in rows:
        print(id.ljust(widths[0]), status.ljust(widths[1]), seconds.rjust(widths[2]), detail, sep="  ")
    counts = Counter(result["status"] for result in results)
    summary = [f"{counts[status]} {status}" for status in ("passed", "failed", "skipped") if counts[status]]
    print(f"\n{image}: {', '.join(summary)}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="NAME.sh --verify", description=__doc__)
    parser.add_argument("listing", type=Path, help=argparse.SUPPRESS)
    parser.add_argument(
        "--check", action="append", metavar="ID", help="run only this check; ID may contain *"
    )
    parser.add_argument("--require-gpu", action="store_true", help="fail if a check needs a GPU and has none")
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the running probe is ended too
    environment = json.loads(options.listing.read_bytes())
    checks, patterns = environment["checks"], options.check or ["*"]
    for pattern in patterns:
        if not any(fnmatchcase(check["id"], pattern) for check in checks):
            parser.error(
                f"there is no check `{pattern}`; choose from {', '.join(one['id'] for one in checks)}"
            )
    chosen = [check for check in checks if any(fnmatchcase(check["id"], pattern) for pattern in patterns)]
    no_gpu = why_no_gpu()
    results = [run_check(check, no_gpu, require_gpu=options.require_gpu) for check in chosen]
    if options.require_gpu and not any(one["id"] == "gpu" and one["status"] != "skipped" for one in results):
        results = [result for result in results if result["id"] != "gpu"]
        reason = "the `gpu` check was left out" if environment["cuda"] else "the spec has no `cuda`"
        results.append(_without_gpu("gpu", reason, is_required=True))
    is_ok = all(result["status"] != "failed" for result in results)
    if options.json:
        print(json.dumps({"ok": is_ok, "environments": [{**environment, "checks": results}]}, indent=2))
    else:
        print_table(environment["image"], results)
    sys.exit(0 if is_ok else 1)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
