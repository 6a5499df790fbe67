"""The build context: the Dockerfile and everything that it reads."""

import re
from collections.abc import Mapping

from envforge.common import layout
from envforge.common.hashing import digest
from envforge.formats.variables import Variable, sole_variable, tokenize
from envforge.frameworks import FRAMEWORKS
from envforge.frameworks.model import Index
from envforge.host.settings import index_variable, setting_variable
from envforge.lock.model import LockedEnvironment
from envforge.lock.update import cudnn_version
from envforge.plan.compat_data import toolchain
from envforge.plan.model import CudaPlan, Plan
from envforge.render import templates
from envforge.render.bundle import bundle
from envforge.render.package_lists import (
    cuda_wheels,
    framework_wheels,
    named_indexes,
    package_lists,
    system_libraries,
)
from envforge.render.recipes import clone_arguments, extension_recipes, identity_of, source_recipe
from envforge.render.runtime_files import runtime_files
from envforge.render.tool_settings import dockerignore


def build_context(plan: Plan, lock: LockedEnvironment) -> dict[str, str]:
    spec, wheels = plan.project.spec, framework_wheels(plan, lock.pins)
    site_packages = layout.site_packages(plan.python_minor)
    lists = package_lists(plan, lock.pins)
    dockerfile = templates.fill(
        "Dockerfile",
        list_digests={name: digest(text) for name, text in lists.items()},
        installed=_installed_versions(plan, lock),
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
    packages = {**lists, **extension_recipes(plan, lock.pins), **source_recipe(plan)}
    bundles = {
        "packages.txt": bundle("the lock, as the build reads it", packages),
        "runtime.txt": bundle("the programs that run in the image", runtime_files(plan)),
    }
    return {"Dockerfile": dockerfile, ".dockerignore": dockerignore(bundles), **bundles}


def _installed_versions(plan: Plan, lock: LockedEnvironment) -> dict[str, str]:
    conda = {package.name: package.version for package in lock.pins.conda.packages}
    framework = "none"
    if plan.framework:
        framework = f"{plan.framework.name} {plan.framework.version}"
    if plan.source_build:
        framework += ", built from its source"
    cuda = plan.cuda.version if plan.cuda else "none"
    if cudnn := cudnn_version(plan, lock):
        cuda += f", with cuDNN {cudnn}"
    return {
        "Python": conda.get("python", plan.python),
        "Framework": framework,
        "CUDA": cuda,
        "Compiler": plan.compiler.label,
    }


def _index_arguments(index: Index | None) -> list[str]:
    """For install-pip. A wheel file comes in through the build's `wheels` context."""
    if index is None or index.is_file:
        return []
    if index.mirror_setting:
        return [index.root, index.path, setting_variable(index.mirror_setting)]
    return [index.root]


def _toolkit_folder(cuda: CudaPlan) -> str:
    if cuda.in_base:
        return layout.BASE_CUDA
    return f"{layout.ENV_PREFIX}/targets/x86_64-linux" if cuda.has_nvcc else layout.ENV_PREFIX


def _cuda_variables(plan: Plan, cuda: CudaPlan) -> dict[str, str]:
    arch_variable = FRAMEWORKS[plan.framework.name].arch_variable if plan.framework else "CUDA_ARCH_LIST"
    compiling = {
        "PATH": f"{layout.CUDA_HOME}/bin:${{PATH}}",
        # CMake would take conda's nvcc, beside which torch's FindCUDA sees no headers.
        "CUDACXX": f"{layout.CUDA_HOME}/bin/nvcc",
        "CUDA_PATH": layout.CUDA_HOME,
        "CUDAHOSTCXX": plan.compiler.cxx,
        arch_variable: f'"{";".join(cuda.archs)}"',
        "CUDAARCHS": f'"{";".join(map(_cmake_arch, cuda.archs))}"',
        # ccache does not see the architectures that our nvcc adds.
        "CCACHE_NAMESPACE": "-".join(cuda.archs),
        # Many a setup.py leaves its kernels out where it sees no GPU, unless this is set.
        "FORCE_CUDA": "1",
    }
    running = {
        "CUDA_HOME": layout.CUDA_HOME,
        "LD_LIBRARY_PATH": f"{layout.CUDA_HOME}/lib64${{LD_LIBRARY_PATH:+:${{LD_LIBRARY_PATH}}}}",
    }
    return running | compiling if cuda.has_nvcc else running


def _cmake_arch(arch: str) -> str:
    """For CMake, a bare number means both machine code and PTX."""
    number = arch.replace(".", "")
    return number.removesuffix("+PTX") if number.endswith("+PTX") else f"{number}-real"


def _variables(plan: Plan, lock: LockedEnvironment, site_packages: str) -> dict[str, str]:
    build_dir = f"{layout.BUILDS}/{_abi_digest(plan, lock)[:8]}"
    of_framework: Mapping[str, str] = {}
    if plan.python_framework:
        of_framework = FRAMEWORKS[plan.python_framework.name].variables(build_dir, site_packages)
    elif plan.framework:
        of_framework = FRAMEWORKS[plan.framework.name].cpp_install.variables
    return {
        "USER": "dev",
        "HOME": layout.HOME,
        "WORKSPACE": layout.WORKSPACE,
        "BUILD_DIR": build_dir,
        "CMAKE_PREFIX_PATH": layout.ENV_PREFIX,
        "CMAKE_C_COMPILER_LAUNCHER": "ccache",
        "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
        # By default ccache goes by the compiler's file, which may be a shim; and it overlooks a new
        # header that hides one which it saw.
        "CCACHE_COMPILERCHECK": '"%compiler% --version"',
        "CCACHE_NODIRECT": "1",
        # Newer torch puts ccache before our shims, and before nvcc, where it would miss some edits.
        "TORCH_NO_COMPILER_WRAPPER": "1",
        # Or debugpy, to attach, would have gdb read the symbols of every library in the process.
        "PYDEVD_GDB_SCAN_SHARED_LIBRARIES": "libdl.so,libc.so",
        "PKG_CONFIG_PATH": f"{layout.ENV_PREFIX}/lib/pkgconfig:{layout.ENV_PREFIX}/share/pkgconfig",
        **of_framework,
    }


def _abi_digest(plan: Plan, lock: LockedEnvironment) -> str:
    """An extension built for one Python, framework, CUDA or compiler must never be loaded by another."""
    framework = plan.framework and (plan.framework.name, plan.framework.version, plan.framework.source)
    parts: list[object] = [plan.python_minor, framework, plan.compiler.label]
    if plan.cuda:
        parts.append((plan.cuda.version, plan.cuda.in_base, plan.cuda.archs))
    if plan.framework and plan.framework.found:
        parts.append(plan.framework.found.model_dump())
    if plan.source_build:
        parts.append(identity_of(plan.source_build, lock.pins))
    return digest(*parts)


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
