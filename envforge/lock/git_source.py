"""Fetching one commit of a repository."""

import shutil
from pathlib import Path

from envforge.common.git import git
from envforge.common.words import last_lines, redacted
from envforge.errors import HostError, InputError
from envforge.host.settings import NETWORK_REMEDY, Settings


def check_out(url: str, ref: str | None, folder: Path, settings: Settings) -> str:
    """Returns the commit."""
    if not shutil.which("git"):
        raise HostError("git is needed to lock an extension from a repository", "Install git.")
    variables = {**settings.client_variables(), "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}

    def fault(*arguments: str) -> str | None:
        result = git(folder, *arguments, variables=variables)
        return redacted(last_lines(result.stderr.decode(errors="replace"), 3)) if result.returncode else None

    git(folder, "init", "--quiet")
    wanted = "FETCH_HEAD"
    # A shortened commit, or a plain web server, takes the whole history.
    if fault("fetch", "--depth=1", url, ref or "HEAD") is not None:
        wanted = ref or "default"
        refs = ["+refs/heads/*:refs/remotes/*"] if ref else ["HEAD:refs/remotes/default"]
        if (text := fault("fetch", "--tags", url, *refs)) is not None:
            raise HostError(f"cannot fetch {url}", text, NETWORK_REMEDY.format("git_mirrors"))
    commit = git(folder, "rev-parse", "--verify", "--quiet", f"{wanted}^{{commit}}").stdout.decode().strip()
    if not commit:
        raise InputError(f"{url} has no branch, tag or commit `{ref}`", "Check its spelling.")
    if (text := fault("checkout", "--quiet", commit)) is not None:
        raise HostError(f"cannot check out {url}", text, "Check the free disk space.")
    return commit
