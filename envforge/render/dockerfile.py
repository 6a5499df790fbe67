"""The build context: the Dockerfile and everything that it reads."""

import re
from collections.abc import Iterable, Mapping

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.formats.variables import Variable, sole_variable, tokenize
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import Index
from envforge.host.settings import index_variable, setting_variable
from envforge.lock.model import LockedEnvironment
from envforge.plan.compat_data import toolchain
from envforge.plan.model import CudaPlan, Plan
from envforge.render import templates
from envforge.render.extensions import recipes
from envforge.render.package_lists import cuda_wheels, framework_wheels, named_indexes, package_lists
from envforge.render.source_build import clone_arguments, identity_of, source_files
from envforge.render.system_libraries import system_libraries


def build_context(plan: Plan, lock: LockedEnvironment) -> dict[str, str]:
    spec, wheels = plan.project.spec, framework_wheels(plan, lock.pins)
    site_packages = f"{layout.ENV_PREFIX}/lib/python{plan.python_minor}/site-packages"
    dockerfile = templates.fill(
        "Dockerfile",
        folder=plan.project.folder,
        base=lock.base.reference,
        base_apt=toolchain().apt,
        has_framework_wheels=bool(wheels),
        index=_index_arguments(plan.framework.index if plan.framework else None),
        framework=plan.python_framework and plan.python_framework.name,
        source_build=plan.source_build,
        clone=clone_arguments(plan, lock.pins),
        cuda=plan.cuda,
        toolkit=plan.cuda and _toolkit_folder(plan.cuda),
        has_cuda_wheels=bool(cuda_wheels(plan, lock.pins)),
        cuda_variables=_cuda_variables(plan, plan.cuda) if plan.cuda else {},
        apt=sorted({*plan.compiler.apt, *spec.packages.apt, *system_libraries(plan, lock.pins)}),
        compiler=plan.compiler,
        has_import_paths=bool(plan.requests.import_paths),
        site_packages=site_packages,
        variables=_variables(plan, lock, site_packages),
        env={name: env_value(name, value) for name, value in spec.env.items()},
        post_install=spec.post_install,
        indexes={
            name: [spec.packages.indexes[name].url, "", index_variable(name)]
            for name in named_indexes(plan, lock.pins)
        },
        extensions=plan.extensions,
        fast_compile=spec.fast_compile,
    )
    files = {
        **templates.scripts("scripts"),
        **templates.scripts("debug"),
        **(templates.scripts("fast") if spec.fast_compile else {}),
        **(templates.scripts("cuda") if plan.cuda else {}),
        **(templates.scripts("compile") if plan.extensions else {}),
        **source_files(plan),
        **recipes(plan, lock.pins),
        **package_lists(plan, lock.pins),
    }
    ignored = "*\n" + "".join(f"!{folder}\n" for folder in folders_of(files))
    return {"Dockerfile": dockerfile, ".dockerignore": ignored, **files}


def folders_of(files: Iterable[str]) -> list[str]:
    return sorted({name.partition("/")[0] for name in files if "/" in name})


def _index_arguments(index: Index | None) -> list[str]:
    """For install-pip. A wheel file comes in through the build's `wheels` context."""
    if index is None or index.is_file:
        return []
    return (
        [index.root, index.path, setting_variable(index.mirror_setting)]
        if index.mirror_setting
        else [index.root]
    )


def _toolkit_folder(cuda: CudaPlan) -> str:
    if cuda.in_base:
        return layout.BASE_CUDA
    return f"{layout.ENV_PREFIX}/targets/x86_64-linux" if cuda.has_nvcc else layout.ENV_PREFIX


def _cuda_variables(plan: Plan, cuda: CudaPlan) -> dict[str, str]:
    arch_variable = FRAMEWORKS[plan.framework.name].arch_variable if plan.framework else "CUDA_ARCH_LIST"
    for_cmake = (arch.replace(".", "") for arch in cuda.archs)
    compiling = {
        "PATH": f"{layout.CUDA_HOME}/bin:${{PATH}}",
        # CMake would take conda's nvcc, beside which torch's FindCUDA sees no headers.
        "CUDACXX": f"{layout.CUDA_HOME}/bin/nvcc",
        "CUDA_PATH": layout.CUDA_HOME,
        "CUDAHOSTCXX": plan.compiler.cxx,
        arch_variable: f'"{";".join(cuda.archs)}"',
        "CUDAARCHS": '"{}"'.format(
            ";".join(a.removesuffix("+PTX") if "+" in a else f"{a}-real" for a in for_cmake)
        ),
        # ccache does not see the architectures that our nvcc adds.
        "CCACHE_NAMESPACE": "-".join(cuda.archs),
        # Many a setup.py leaves its kernels out where it sees no GPU, unless this is set.
        "FORCE_CUDA": "1",
    }
    return {
        "CUDA_HOME": layout.CUDA_HOME,
        "LD_LIBRARY_PATH": f"{layout.CUDA_HOME}/lib64${{LD_LIBRARY_PATH:+:${{LD_LIBRARY_PATH}}}}",
        **(compiling if cuda.has_nvcc else {}),
    }


def _variables(plan: Plan, lock: LockedEnvironment, site_packages: str) -> dict[str, str]:
    # An extension built for one Python, framework, CUDA or compiler must never be loaded by another.
    framework = plan.framework and (plan.framework.name, plan.framework.version, plan.framework.source)
    cuda = [(plan.cuda.version, plan.cuda.in_base, plan.cuda.archs)] if plan.cuda else []
    found = [plan.framework.found.model_dump()] if plan.framework and plan.framework.found else []
    source = [identity_of(plan.source_build, lock.pins)] if plan.source_build else []
    key = digest(plan.python_minor, framework, plan.compiler.label, *cuda, *found, *source)
    build_dir = f"{layout.BUILDS}/{key[:8]}"
    of_framework: Mapping[str, str] = {}
    if plan.framework:
        known = FRAMEWORKS[plan.framework.name]
        of_framework = (
            known.variables(build_dir, site_packages)
            if plan.python_framework
            else known.cpp_install.variables
        )
    return {
        "USER": "dev",
        "HOME": layout.HOME,
        "WORKSPACE": layout.WORKSPACE,
        "BUILD_DIR": build_dir,
        "CMAKE_PREFIX_PATH": layout.ENV_PREFIX,
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        # By default ccache goes by the compiler's file, which may be a stand-in; and it overlooks a new
        # header that hides one which it saw.
        "CCACHE_COMPILERCHECK": '"%compiler% --version"',
        "CCACHE_NODIRECT": "1",
        # Or debugpy, to attach, would have gdb read the symbols of every library in the process.
        "PYDEVD_GDB_SCAN_SHARED_LIBRARIES": "libdl.so,libc.so",
        "PKG_CONFIG_PATH": f"{layout.ENV_PREFIX}/lib/pkgconfig:{layout.ENV_PREFIX}/share/pkgconfig",
        **of_framework,
    }


def env_value(name: str, value: str) -> str:
    """The value in a Dockerfile's quoting, where only `$NAME` and `$$` keep a meaning."""
    # In a search path, an unset variable would leave an empty part, which means the working folder.
    texts = value.split(":") if name.endswith("PATH") else [value]
    parts = [tokenize(text) for text in texts]
    anchor = next((index for index, part in enumerate(parts) if not sole_variable(part)), 0)
    pieces = []
    for index, part in enumerate(parts):
        text = "".join(map(_quoted, part))
        if index < anchor:
            text = f"{text}:"
        elif index > anchor:
            text = f":{text}"
        if index != anchor and (variable := sole_variable(part)):
            text = f"${{{_at_build_time(variable)}:+{text}}}"
        pieces.append(text)
    return f'"{"".join(pieces)}"'


def _quoted(token: str | Variable) -> str:
    if isinstance(token, Variable):
        return f"${{{_at_build_time(token.name)}}}"
    return re.sub(r'[$"\\]', r"\\\g<0>", token)


def _at_build_time(variable: str) -> str:
    return "WORKSPACE" if variable == "PWD" else variable
