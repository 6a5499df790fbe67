"""A project with every kind of file that must stay out of an image, and their harmless neighbours."""

from support.cli import execute, write
from support.extensions import commit

KEY = "-----BEGIN OPENSSH PRIVATE KEY-----\nbm90IGEga2V5\n-----END OPENSSH PRIVATE KEY-----\n"
DOCKERIGNORE = "# a comment\n/docs/\n!docs/kept.md\n**/*.log\n**.bak\nBUILD\nnote[0-9].txt\na\\*b\n"
TRACKED = {
    **dict.fromkeys(("tracked.env", "tracked.ignored", "build", "docs/kept.md", "notes.txt", "axb"), ""),
    "test.key": KEY,
    "module/tracked.ignored-there": "",
}
UNTRACKED = {
    "new file\nwith 两 lines": "",
    "certificate.pem": "-----BEGIN CERTIFICATE-----\n",
    "parser.py": 'MARK = "-----BEGIN PRIVATE KEY-----"\n',
    "module/new": "",
    "inner/BUILD": "",
}
SECRETS = {
    **dict.fromkeys((".env", "inner/.env.production", "id_rsa", "module/.env"), "a secret"),
    "deploy": KEY,
    "account.json": '{"private_key": "-----BEGIN PRIVATE KEY-----\\nbm90"}',
}
IGNORED = ("a.ignored", "by-exclude", "module/a.ignored-there")
IGNORED_OUTSIDE = ("by-user", "module/by-user", "module/by-its-exclude")
"""By settings that are not in the folder, or not where a repository usually has them."""
DOCKERIGNORED = ("docs/big.md", "a.log", "inner/b.log", "inner/c.bak", "BUILD", "note1.txt", "a*b")
COPIED = {*TRACKED, *UNTRACKED, ".gitignore", ".gitmodules", "module/.gitignore", "link"}


def git(folder, *arguments):
    settings = (
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "protocol.file.allow=always",
    )
    return execute("git", *settings, *arguments, cwd=folder).ok().out.strip()


def leaky_project(folder, scratch, monkeypatch, *, as_worktree=False):
    """`folder` must be empty."""
    write(scratch / "gitconfig", f"[core]\nexcludesFile = {write(scratch / 'excludes', 'by-user')}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(scratch / "gitconfig"))
    module, main = scratch / "module", scratch / "main" if as_worktree else folder
    for name, text in {**TRACKED, "deleted": "", "a.log": "", ".dockerignore": DOCKERIGNORE}.items():
        write((scratch if name.startswith("module/") else main) / name, text)
    (main / "link").symlink_to("notes.txt")
    for repository, ignored in ((module, "*.ignored-there"), (main, "*.ignored")):
        commit(repository)
        write(repository / ".gitignore", ignored)
        commit(repository)
    git(main, "submodule", "add", module, "module")
    commit(main)
    if as_worktree:
        git(main, "worktree", "add", folder)
        git(folder, "submodule", "update", "--init")
    for repository, ignored in ((folder, "by-exclude"), (folder / "module", "by-its-exclude")):
        write(repository / git(repository, "rev-parse", "--git-path", "info/exclude"), ignored)
    (folder / "deleted").unlink()
    others = dict.fromkeys((*IGNORED, *IGNORED_OUTSIDE, *DOCKERIGNORED), "a secret")
    for name, text in {**UNTRACKED, **SECRETS, **others}.items():
        write(folder / name, text)
    write(folder / "envforge.local.yaml", "container: {env: [TOKEN=a secret]}")
