"""What each command's --help ends with."""

EXAMPLES = {
    "": ("init", "build", "run -- python test.py"),
    "init": ("init", "init --framework paddle"),
    "import": ("import requirements.txt train.sh", "import .vscode/launch.json --spec gpu.yaml"),
    "plan": ("plan", "plan --only py3.11-torch2.6.0 --json"),
    "versions": ("versions torch",),
    "schema": ("schema > envforge.schema.json",),
    "lock": ("lock", "lock --upgrade numpy"),
    "render": ("render", "render --check"),
    "build": ("build", "build --locked --junit report.xml", "build --only 'py3.11-*' --push"),
    "verify": ("verify", "verify --require-gpu"),
    "run": ("run", "run -- python -m pytest"),
    "debug": ("debug test.py", "debug 'Debug op'"),
    "doctor": ("doctor", "doctor --python ~/miniconda3/envs/paddle/bin/python"),
    "setup": ("setup", "setup --yes --no-registry"),
    "matrix": ("matrix", "matrix --format github --install SOURCE > .github/workflows/envforge.yml"),
    "sbom": ("sbom > sbom.json",),
    "explain": ("explain build.log",),
    "clean": ("clean --old", "clean . --yes"),
}


def epilog(command: str) -> str:
    # The first character keeps the lines from being wrapped.
    return "\n".join(["\b", "Examples:", *(f"  envforge {example}" for example in EXAMPLES[command])])
