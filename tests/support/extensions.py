"""Small extensions of each kind, and places to fetch them from."""

import tarfile

from support.cli import execute, write
from support.packages import sha256

MODULE = """#include <Python.h>
static PyObject *answer(PyObject *self, PyObject *ignored) {
    int half = %(half)d;
    int whole = half * 2;
    return PyLong_FromLong(whole);
}
static PyMethodDef methods[] = {{"answer", answer, METH_NOARGS, NULL}, {NULL}};
static struct PyModuleDef module = {PyModuleDef_HEAD_INIT, "%(module)s", NULL, -1, methods};
PyMODINIT_FUNC PyInit_%(module)s(void) { return PyModule_Create(&module); }
"""
# As many projects ship it: optimised, stripped, and importing what only the image has.
SETUP = """import debugpy
from setuptools import Extension, setup
open("%(package)s/generated.py", "w").close()
setup(
    name=%(name)r, version=%(version)r, packages=[%(package)r], install_requires=%(requires)r,
    ext_modules=[Extension(
        "%(package)s._C", ["csrc/op.cpp"],
        extra_compile_args=["-O3", "-g0"], extra_link_args=["-s", "-Wl,-z,now,-s", "-Xlinker", "-s"],
    )],
)
"""
CMAKE = """cmake_minimum_required(VERSION 3.20)
project(%(module)s CXX)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
Python_add_library(%(module)s MODULE WITH_SOABI op.cpp)
target_compile_options(%(module)s PRIVATE -O3)
add_custom_command(TARGET %(module)s POST_BUILD COMMAND ${CMAKE_STRIP} $<TARGET_FILE:%(module)s>)
install(TARGETS %(module)s DESTINATION .)
"""


def module_source(module, half=21):
    return MODULE % {"module": module, "half": half}


def setuptools_project(folder, name, version="1.0", requires=()):
    package = name.replace("-", "_")
    values = {"name": name, "version": version, "package": package, "requires": list(requires)}
    write(folder / "setup.py", SETUP % values)
    write(folder / package / "__init__.py", "from ._C import answer\nfrom . import generated\n")
    write(folder / "csrc/op.cpp", module_source("_C"))
    return folder


def cmake_project(folder, module, *, packaged):
    write(folder / "CMakeLists.txt", CMAKE % {"module": module})
    write(folder / "op.cpp", module_source(module))
    if packaged:
        backend = 'requires = ["scikit-build-core"]\nbuild-backend = "scikit_build_core.build"'
        write(
            folder / "pyproject.toml",
            f'[build-system]\n{backend}\n[project]\nname = "{module}"\nversion = "1"\n',
        )
    return folder


def publish_source(root, name, version, requires=()):
    """On a simple index at `root`."""
    stem = f"{name.replace('-', '_')}-{version}"
    folder = setuptools_project(root / "unpacked" / stem, name, version, requires)
    write(folder / "PKG-INFO", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n")
    (root / name).mkdir(exist_ok=True)
    with tarfile.open(root / name / f"{stem}.tar.gz", "w:gz") as tar:
        tar.add(folder, stem)
    links = (f'<a href="{p.name}#sha256={sha256(p)}">{p.name}</a>' for p in (root / name).glob("*.tar.gz"))
    write(root / name / "index.html", "".join(links))
    return root / name / f"{stem}.tar.gz"


def commit(folder, *, tag=None):
    """Also makes the repository one that a plain web server can serve, as FOLDER/.git."""

    def git(*arguments):
        identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
        return execute("git", *identity, *arguments, cwd=folder).ok().out.strip()

    git("init", "--quiet", "--initial-branch=main")
    git("add", "--all")
    git("commit", "--quiet", "--allow-empty", "--message=Change")
    if tag:
        git("tag", "--annotate", "--message=Release", tag)
    git("update-server-info")
    return git("rev-parse", "HEAD")
