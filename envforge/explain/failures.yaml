# Known failures. docs/how-to/failures.md describes a row. Patterns are regular expressions whose spaces are ignored.

# Lines that start like this are never evidence. Here spaces count.
harmless:
  - 'WARNING: Retrying \(Retry\(total=[1-9]'  # pip has tries left
  - '\[[^\]]*\d+/\d+\] RUN |Step \d+/\d+ : |\d+ \| (>>>|   ) '  # Docker shows a command

failures:
  # The wrong shared library is loaded.

  torch-foreign-cudnn:
    says: 'cuDNN version (incompatibility|mismatch)'
    cause: >-
      torch loaded a different cuDNN from the one it came with. Most often that cuDNN is in a folder on
      LD_LIBRARY_PATH, which is searched before the wheel's folder.
    remedy: >-
      Remove that folder from LD_LIBRARY_PATH, also under `env` and `container.env`. `envforge doctor --python PATH`
      shows which cuDNN loads, and why.
    sources: [https://github.com/pytorch/pytorch/issues/80637, https://github.com/pytorch/pytorch/pull/80877]
    examples:
      - 'RuntimeError: cuDNN version incompatibility: PyTorch was compiled  against (8, 5, 0) but found runtime version (8, 4, 1).'
      - 'RuntimeError: cuDNN version mismatch: PyTorch was compiled against 7102 but linked against 7600'

  paddle-foreign-cudnn:
    # Some releases warn even where the two are the same.
    says: 'compiled with CUDNN (\d+\.\d+), but CUDNN version in your machine is (?!\1,)\d+\.\d+'
    cause: >-
      Paddle loaded an older cuDNN than it was built for, often the system's cuDNN instead of the environment's.
      This is only a warning.
    remedy: >-
      Run `envforge doctor --python PATH`, which shows which cuDNN loads and how to make the right version load
      first. FLAGS_cudnn_dir does not help.
    sources: [https://github.com/PaddlePaddle/Paddle/issues/58914, https://github.com/PaddlePaddle/Paddle/pull/33722]
    examples: 'The installed Paddle is compiled with CUDNN 8.1, but CUDNN version in your machine is 8.0, which may cause serious incompatible bug.'

  paddle-cudnn-flag:
    says: 'FLAGS_cud(nn|a)_dir cannot set its value through this function'
    cause: Paddle does not let a program choose its library folders with this flag.
    remedy: Run `envforge doctor --python PATH`, which prints commands that make the right cuDNN load.
    sources: https://github.com/PaddlePaddle/Paddle/issues/33404
    examples: 'ValueError: Flag FLAGS_cudnn_dir cannot set its value through this function.'

  paddle-library-name:
    says:
      - 'Cannot load cudnn shared library'
      - 'third-party dynamic library \(lib(cudnn|cublas|cublasLt|cusolver|cusparse|curand|cufft|nccl)\.so[.\d]*\) that Paddle depends on is not configured correctly'
    cause: >-
      Paddle cannot open one of NVIDIA's libraries. Older releases ask for a name with no version, such as
      libcudnn.so, which runtime images and pip's packages lack.
    remedy: >-
      Install the library, and create a link with the unversioned name in a folder on LD_LIBRARY_PATH. For cuDNN,
      `envforge doctor --python PATH` prints the commands. The image of a spec with `cuda` has these links.
    sources: [https://github.com/PaddlePaddle/Paddle/issues/30694, https://github.com/PaddlePaddle/Paddle/pull/60841]
    examples:
      - 'RuntimeError: (PreconditionNotMet) Cannot load cudnn shared library. Cannot invoke method cudnnGetVersion.'
      - 'The third-party dynamic library (libcudnn.so) that Paddle depends on is not configured correctly.'

  toolkit-shadows-wheel:
    says: ['undefined symbol: (__nvJitLink|cublasLt)', 'CUDA libraries of mixed origins load',
           'not defined in file lib(cu|nv)\w+\.so[.\d]* with link time reference']
    cause: >-
      A library from another CUDA toolkit, such as nvJitLink or cuBLASLt, was found through LD_LIBRARY_PATH. It
      hides the library that came with the wheel.
    remedy: >-
      Remove the toolkit's lib64 from LD_LIBRARY_PATH, or put the wheel's folder, such as
      site-packages/nvidia/nvjitlink/lib, before lib64.
    sources: [https://github.com/pytorch/pytorch/issues/111469, https://github.com/PaddlePaddle/Paddle/pull/78285]
    examples:
      - 'libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12'
      - 'CUDA libraries of mixed origins load: nvidia/cublas/lib/libcublas.so.12 with /usr/local/cuda/lib64/libcublasLt.so.12'

  system-libstdcxx:
    says: &libstdcxx
      - 'libstdc\+\+\.so\.6: version [`'']?(GLIBCXX|CXXABI)_[\d.]+''? not found'
      - 'compiles may need 3\.4\.\d+'  # the `libraries` check
    near: '(:|from) (/usr)?/lib(64)?(/\w+-linux-gnu)?/libstdc\+\+\.so\.6(: version|[.\d]* loads)'
    within: 2
    cause: The system's libstdc++ was loaded, and it is older than the library needs. A process keeps the first copy that it loads.
    remedy: >-
      In conda, install conda-forge's libstdcxx-ng, check that $CONDA_PREFIX/lib/libstdc++.so.6 exists, and name
      that one file in LD_PRELOAD. Do not put conda's whole lib folder on LD_LIBRARY_PATH, because that breaks bash
      and git. Otherwise use a newer `base`.
    sources: [https://github.com/pytorch/pytorch/issues/157709, https://github.com/pytorch/pytorch/issues/115138]
    examples:
      - "ImportError: /lib/x86_64-linux-gnu/libstdc++.so.6: version `GLIBCXX_3.4.30' not found"
      - "ImportError: /lib64/libstdc++.so.6: version `CXXABI_1.3.9' not found"
      - 'libstdc++ with GLIBCXX 3.4.30 from /usr/lib/x86_64-linux-gnu/libstdc++.so.6.0.30 loads, but what g++ compiles may need 3.4.33'

  environment-libstdcxx:
    says: *libstdcxx
    yields_to: system-libstdcxx
    cause: The environment's own libstdc++ is older than the compiler that built the library.
    remedy: >-
      Upgrade libstdc++ with `conda install -c conda-forge libstdcxx-ng`. Or rebuild the library with the
      environment's compiler, which you get with `compiler: gcc`.
    sources: https://github.com/FFTAI/Wiki-GRx-Gym/issues/6
    examples: "ImportError: /opt/conda/envs/gym/bin/../lib/libstdc++.so.6: version `GLIBCXX_3.4.32' not found"

  conda-libraries-exported:
    says: ['libtinfo\.so\.6: no version information available', 'undefined symbol: ffi_type_pointer, version']
    cause: >-
      The system's programs or libraries loaded conda's ncurses or libffi, most often because conda's lib folder is on
      LD_LIBRARY_PATH. For ncurses it is only a warning.
    remedy: >-
      Remove $CONDA_PREFIX/lib from LD_LIBRARY_PATH, also under `env`. If you need one library from that folder,
      link the library into a separate folder.
    sources: [https://github.com/chipsalliance/silicon-notebooks/issues/52, https://github.com/ttadano/ALM/issues/39]
    examples:
      - '/bin/bash: /opt/conda/lib/libtinfo.so.6: no version information available (required by /bin/bash)'
      - '/lib/x86_64-linux-gnu/libp11-kit.so.0: undefined symbol: ffi_type_pointer, version LIBFFI_BASE_7.0'

  two-frameworks:
    says: ['ResolutionImpossible', 'have conflicting dependencies']
    near: ['torch [\w.+]+ depends on nvidia-.{0,400}paddlepaddle', 'paddlepaddle-gpu [\w.+]+ depends on nvidia-.{0,400}torch']
    cause: >-
      torch and Paddle pin different versions of NVIDIA's packages, so their CUDA builds cannot share an
      environment.
    remedy: >-
      Give each framework a separate environment: one spec with `torch`, and one spec with `paddle`.
    sources: https://github.com/PaddlePaddle/Paddle/issues/74894
    examples: |
      torch 2.5.1 depends on nvidia-cuda-runtime-cu12==12.4.127
      paddlepaddle-gpu 3.1.0 depends on nvidia-cuda-runtime-cu12==12.3.101
      ERROR: ResolutionImpossible

  foreign-nccl:
    says: 'undefined symbol: ncclComm'
    cause: >-
      torch loaded an older NCCL than it was built for. Paddle or another package replaced torch's NCCL, or another
      NCCL on LD_LIBRARY_PATH hides it.
    remedy: >-
      Keep torch and Paddle in separate environments. Run `pip check` to see which nvidia-nccl version torch needs,
      and install that version.
    sources: https://github.com/PaddlePaddle/Paddle/issues/74792
    examples: 'torch/lib/libtorch_cuda.so: undefined symbol: ncclCommInitRankScalable'

  newer-mkl:
    says: 'undefined symbol: iJIT_NotifyEvent'
    cause: This conda build of torch does not work with MKL 2024.1 or newer.
    remedy: Run `conda install "mkl<2024.1"`, or install torch's wheel, as the `torch` key does by default.
    sources: https://github.com/pytorch/pytorch/issues/123097
    examples: 'ImportError: libtorch_cpu.so: undefined symbol: iJIT_NotifyEvent'

  extension-abi:
    says: 'undefined symbol: _Z(NK?|T[IV]N)(3c10|2at|5torch|6caffe2)'
    cause: >-
      The extension was compiled against another build of torch. That build is another release, or the same release
      with the other C++ string ABI, as with 2.6.0+cu124 and 2.6.0+cu126.
    remedy: >-
      Delete the extension's old build, and compile the extension against this torch: list it under `extensions`, or
      run `pip install --no-build-isolation --no-cache-dir` on its source.
    sources: https://github.com/Dao-AILab/flash-attention/issues/1644
    examples: 'flash_attn_2_cuda.cpython-312-x86_64-linux-gnu.so: undefined symbol: _ZN3c105ErrorC2ENS_14SourceLocationESs'

  extension-before-torch:
    says: ['libc10\.so: cannot open shared object file', 'undefined symbol: THPVariableClass']
    cause: The extension was imported before torch. It links to torch's libraries, which are found only once torch has loaded them.
    remedy: Put `import torch` above the extension's import.
    sources: [https://github.com/HuiZeng/Image-Adaptive-3DLUT/issues/28, https://github.com/ROCm/vllm/pull/46]
    examples: 'ImportError: libc10.so: cannot open shared object file: No such file or directory'

  executable-stack:
    says: 'cannot enable executable stack'
    cause: The library asks for an executable stack, which glibc refuses from 2.41 on.
    remedy: >-
      Upgrade the package, choose a `base` with an older glibc such as debian:12-slim, or run
      `patchelf --clear-execstack` on the library.
    sources: https://github.com/conda-forge/pytorch-cpu-feedstock/issues/350
    examples: 'ImportError: libtorch_cpu.so: cannot enable executable stack as shared object requires: Invalid argument'

  openssl-1.1:
    says: 'libssl\.so\.1\.1: cannot open shared object file'
    cause: A library needs OpenSSL 1.1, which Ubuntu 22.04 and Debian 12 no longer have.
    remedy: >-
      Paddle 2.5.0 and 2.5.1 link to it by mistake. Upgrade to 2.5.2. For another package, upgrade it, or choose a `base`
      such as debian:11.
    sources: [https://github.com/PaddlePaddle/Paddle/issues/57493, https://github.com/PaddlePaddle/Paddle/pull/56452]
    examples: |
      Error: Can not import paddle core while this file exists: site-packages/paddle/fluid/libpaddle.so
      ImportError: libssl.so.1.1: cannot open shared object file: No such file or directory

  private-glibc-symbol:
    says: 'undefined symbol: _dl_sym, version GLIBC_PRIVATE'
    cause: The library uses a private function that glibc dropped in 2.34, as old releases of Paddle do.
    remedy: Upgrade Paddle, or use a system with glibc 2.33 or older, such as Debian 11 or Ubuntu 20.04.
    sources: [https://github.com/PaddlePaddle/Paddle/issues/44571, https://github.com/PaddlePaddle/Paddle/pull/44006]
    examples: 'ImportError: paddle/fluid/core_avx.so: undefined symbol: _dl_sym, version GLIBC_PRIVATE'

  no-driver:
    says: 'ImportError: libcuda\.so\.1: cannot open'
    cause: >-
      This build needs NVIDIA's driver even for an import. The driver is not installed, or the container was not
      given a GPU.
    remedy: >-
      If you have no GPU, install the CPU build. Otherwise install the driver. For a container, also install
      NVIDIA's Container Toolkit.
    sources: https://github.com/NVIDIA/cudf/issues/14385
    examples: 'ImportError: libcuda.so.1: cannot open shared object file: No such file or directory'

  paddle-core:
    says: 'Can not import (paddle|avx) core'
    yields_to: [openssl-1.1, private-glibc-symbol, no-driver, no-libgomp, system-libstdcxx, environment-libstdcxx,
                executable-stack, toolkit-shadows-wheel, static-tls, undefined-symbol, glibc-too-old, built-for-other-cuda,
                no-libpython, no-shared-library, damaged-library]
    cause: Paddle's C++ library did not load. This line does not say why. The ImportError after it gives the reason.
    remedy: Install or repair the library that the ImportError names. `envforge doctor --python PATH` looks for it in the environment.
    sources: https://github.com/PaddlePaddle/Paddle/issues/58963
    examples: 'Error: Can not import paddle core while this file exists: site-packages/paddle/fluid/libpaddle.so'

  no-libgl:
    says: ['lib(GL|xcb)\.so\.1: cannot open', 'libg(thread|lib)-2\.0\.so\.0: cannot open']
    cause: OpenCV's wheel needs the system's GL, glib and X11 libraries, which slim images lack.
    remedy: >-
      Install apt's libgl1 and libglib2.0-0. envforge installs them when the lock has OpenCV; if another package
      needs them, list them under `packages.apt`. Or use opencv-python-headless instead of opencv-python.
    sources: https://github.com/PaddlePaddle/PaddleOCR/issues/12102
    examples:
      - 'ImportError: libGL.so.1: cannot open shared object file: No such file or directory'
      - 'ImportError: libgthread-2.0.so.0: cannot open shared object file: No such file or directory'

  no-libgomp:
    says: 'libgomp\.so\.1: cannot open'
    cause: The OpenMP runtime is missing. Paddle's wheels need this library, but do not include it.
    remedy: Install apt's libgomp1. Every image that envforge builds has the library.
    sources: https://github.com/oobabooga/textgen/issues/6917
    examples: 'ImportError: libgomp.so.1: cannot open shared object file: No such file or directory'

  # Building extensions.

  nvcc-differs-from-torch:
    says: 'mismatches the version that was( used to compile)?'
    cause: The CUDA version of nvcc differs from the CUDA version that torch was built with.
    remedy: >-
      Point CUDA_HOME at a toolkit with torch's CUDA version, or install the torch build for this toolkit. In a
      spec, `cuda` chooses both.
    sources: https://github.com/open-mmlab/OpenPCDet/issues/1275
    examples: |
      The detected CUDA version (11.8) mismatches the version that was used to compile
      PyTorch (12.1). Please make sure to use the same CUDA versions.

  no-toolkit:
    says: 'CUDA_HOME environment variable is not set'
    cause: >-
      The extension has CUDA code, but torch found no toolkit, or torch is a CPU build. torch's wheels include
      CUDA's libraries, but not nvcc.
    remedy: >-
      Add `cuda: auto` to the spec. Without envforge, install a CUDA build of torch and a toolkit of the same CUDA
      version, and set CUDA_HOME to the folder that has bin/nvcc.
    sources: [https://github.com/pytorch/extension-cpp/issues/26, https://github.com/CSAILVision/gandissect/issues/19]
    examples: 'OSError: CUDA_HOME environment variable is not set. Please set it to your CUDA install root.'

  setup-wants-a-gpu:
    says: ['Cuda is not availabel', 'Error: (Cuda|CUDA) is not available']
    near: [availabel, 'setup\.py", line \d+', 'in get_extensions', 'pip wheel ended with status']
    within: 8
    cause: >-
      The project's setup.py refuses to build unless it sees a GPU and a toolkit. An image build never has a GPU,
      and compiling does not need a GPU.
    remedy: >-
      Give the extension `before: sed -i 's/torch.cuda.is_available()/True/' setup.py`, in a spec with `cuda`.
      Without envforge, make that edit, and set CUDA_HOME and TORCH_CUDA_ARCH_LIST.
    sources: [https://github.com/fundamentalvision/Deformable-DETR/issues/146, https://github.com/MotrixLab/AiOS/issues/39]
    examples:
      - 'NotImplementedError: Cuda is not availabel'
      - |
        File "setup.py", line 47, in get_extensions
        NotImplementedError: Cuda is not available

  extension-not-built:
    # SAM 2 quotes these words in a warning, and carries on.
    says: ["(?<!Warning:)cannot import name '_C'", "No module named '\\w+\\._(C|ext)'", "name '_C' is not defined",
           'Failed to load custom C\+\+ ops']
    cause: >-
      The project's compiled module is missing. Either the module was never built, or Python imported the source
      folder, which has no compiled module, instead of the installed package.
    remedy: >-
      List the project's folder under `extensions`, and leave it editable. Without envforge, run `pip install
      --no-build-isolation -e .` in that folder, or start Python outside that folder.
    sources: [https://github.com/facebookresearch/detectron2/issues/157, https://github.com/facebookresearch/sam2/issues/59]
    examples: "ImportError: cannot import name '_C' from 'detectron2'"

  gcc-too-new:
    says: ['unsupported GNU version!', 'is greater than the maximum required version by CUDA']
    cause: gcc is newer than this CUDA toolkit supports.
    remedy: >-
      Write `compiler: gcc` to get a supported version. Without envforge, set all three of CC, CXX and CUDAHOSTCXX
      to an older gcc.
    sources: https://github.com/mlverse/torch/issues/631
    examples: '#error -- unsupported GNU version! gcc versions later than 11 are not supported!'

  no-ninja:
    says: 'Ninja is required to load C\+\+ extension'
    cause: ninja is not on PATH. An editor that starts Python by its full path does not add the environment's bin folder.
    remedy: Install ninja, and put its folder on PATH. Where `env` or a launch entry sets PATH, end it with :$PATH.
    sources: https://github.com/zhanghang1989/PyTorch-Encoding/issues/260
    examples: 'RuntimeError: Ninja is required to load C++ extensions (pip install ninja to get it)'

  stale-jit-lock:
    says: 'file_baton\.py", line \d+,? in wait'
    cause: >-
      torch is waiting for another process to compile the extension. If that process was killed, its lock file
      stays, and the wait never ends.
    remedy: >-
      Run `envforge run -- jit-locks --remove`, which does not remove a lock that a build still holds. Without
      envforge, make sure that no compiler is running, and delete the file named lock in the extension's folder
      under ~/.cache/torch_extensions.
    sources: https://github.com/pytorch/pytorch/issues/189245
    examples: 'File "site-packages/torch/utils/file_baton.py", line 50 in wait'

  no-architecture:
    says: 'IndexError: list index out of range'
    near: 'in _get_cuda_arch_flags'
    within: 8
    cause: >-
      torch looked for a GPU to choose the architectures to compile for, and found no GPU. An image build never has
      a GPU.
    remedy: >-
      Name the architectures, as in TORCH_CUDA_ARCH_LIST="8.0;9.0". A spec with `cuda` sets that variable from
      `cuda.archs`.
    sources: https://github.com/pytorch/extension-cpp/issues/71
    examples: |
      File "site-packages/torch/utils/cpp_extension.py", line 2600, in _get_cuda_arch_flags
      IndexError: list index out of range

  framework-lacks-gpu:
    says: 'CUDA capability sm_\d+ is not compatible with the current PyTorch installation'
    cause: torch itself has no code for this GPU, so rebuilding an extension cannot help.
    remedy: >-
      Choose `torch` and `cuda` versions whose wheel supports this GPU: newer versions for a new GPU, older versions
      for an old GPU. If you list the GPU in `cuda.archs`, `envforge plan` tells you when the wheel has no code for
      it.
    sources: https://github.com/facebookresearch/detectron2/issues/1226
    examples: |
      NVIDIA RTX A6000 with CUDA capability sm_86 is not compatible with the current PyTorch installation.
      RuntimeError: CUDA error: no kernel image is available for execution on the device

  paddle-lacks-gpu:
    says: 'Unsupported GPU architecture'  # nvcc's own message has `gpu`
    cause: Paddle itself has no code for this GPU, so rebuilding an extension cannot help.
    remedy: >-
      Choose a `cuda` version whose Paddle wheel supports this GPU, such as 12.9 for an RTX 50 card. For a source
      build, add the GPU to `cuda.archs`.
    sources: https://github.com/PaddlePaddle/Paddle/blob/develop/paddle/phi/backends/gpu/gpu_resources.cc
    examples: 'RuntimeError: Unsupported GPU architecture'

  extension-lacks-gpu:
    says: &no-kernel 'no kernel image is available'
    near: 'on the device \([\w:]+ at (?![^()]*(aten/src|/paddle/paddle/))[^()]*\.cu:\d+\)'
    within: 2
    yields_to: framework-lacks-gpu
    cause: The extension that the message names was not compiled for this GPU.
    remedy: >-
      Add this GPU to `cuda.archs` or, without envforge, to TORCH_CUDA_ARCH_LIST. Delete the extension's build
      folder, and build it again.
    sources: [https://github.com/facebookresearch/detectron2/issues/251, https://github.com/facebookresearch/detectron2/issues/740]
    examples: 'CUDA error: no kernel image is available for execution on the device (ROIAlign_forward_cuda at /detectron2/layers/csrc/ROIAlign/ROIAlign_cuda.cu:361)'

  no-code-for-gpu:
    says: *no-kernel
    yields_to: [framework-lacks-gpu, extension-lacks-gpu]
    cause: The framework or an extension has no code for this GPU. The log does not say which.
    remedy: >-
      Run `envforge doctor --python PATH`. If its gpu check fails, choose another release of the framework or another
      `cuda`. If it passes, add this GPU to `cuda.archs` or TORCH_CUDA_ARCH_LIST, and rebuild the extension.
    sources: [https://github.com/facebookresearch/detectron2/issues/251, https://github.com/facebookresearch/detectron2/issues/1226]
    examples: 'RuntimeError: CUDA error: no kernel image is available for execution on the device'

  extension-without-cuda:
    says: ['Not compiled with (GPU|CUDA) support', 'implementation for device cuda:\d+ not found']
    cause: The extension's setup.py saw no GPU or no toolkit when it was built, and left its kernels out.
    remedy: >-
      Delete the extension's build folder, and build again with FORCE_CUDA=1 and CUDA_HOME set. A spec with `cuda`
      sets both variables.
    sources: https://github.com/facebookresearch/maskrcnn-benchmark/issues/230
    examples: 'RuntimeError: Not compiled with GPU support'

  build-isolation:
    says: ["No module named '(torch|paddle)'", "Module '(torch|paddle)' is missing"]
    near: ['in get_requires_for_build_', 'build_meta\.(py|build_)', 'python setup\.py egg_info did not run', 'Getting requirements to build \w+ (did not run|\.\.\. error|: finished with status ''error)']
    within: 60
    cause: >-
      The package's setup.py imports the framework, but the package is built before the framework is installed, or
      in a temporary environment.
    remedy: >-
      List the package under `extensions`. Without envforge, install the framework first, and then the package with
      `--no-build-isolation`.
    sources: https://github.com/Dao-AILab/flash-attention/issues/1421
    examples: |
      × Getting requirements to build wheel did not run successfully.
      ModuleNotFoundError: No module named 'torch'

  extension-lacks-a-module:
    says: "No module named '(?!pkg_resources)\\w+"
    near: 'pip wheel ended with status'
    within: 6
    cause: The extension's build imports a package that it does not declare.
    remedy: Add that package to the extension's `requires`.
    sources: https://pip.pypa.io/en/stable/reference/build-system/
    examples: |
      pip wheel ended with status 1
      ModuleNotFoundError: No module named 'Cython'

  newer-setuptools:
    says: ["cannot import name 'packaging' from 'pkg_resources'", "No module named 'pkg_resources'"]
    cause: >-
      Old code imports pkg_resources. setuptools 70 removed pkg_resources.packaging, and setuptools 82 removed the
      whole module.
    remedy: >-
      If the import fails when the program runs, add "setuptools<70" to `packages.pip`, or write `setuptools: "<70"`
      under `packages.override`. envforge automatically builds such a package with an older setuptools. With pip,
      put "setuptools<70" in a file, and pass that file to `--build-constraint`.
    sources: https://github.com/stanford-futuredata/ColBERT/issues/350
    examples:
      - "ImportError: cannot import name 'packaging' from 'pkg_resources'"
      - "ModuleNotFoundError: No module named 'pkg_resources'"

  numpy-2:
    says: ['_ARRAY_API not found', 'Numpy is not available']
    cause: >-
      A package that was built for NumPy 1, such as torch before 2.3, is running with NumPy 2. Or NumPy is not
      installed.
    remedy: >-
      Upgrade that package, or add "numpy<2" to `packages.pip`. If another pin conflicts with that, write `numpy:
      "<2"` under `packages.override`.
    sources: https://github.com/securefederatedai/openfederatedlearning/issues/999
    examples: ['AttributeError: _ARRAY_API not found', 'RuntimeError: Numpy is not available']

  # Source code that does not suit this release of the framework.

  dispatch-on-type:
    says: 'DeprecatedTypeProperties(?=.{0,80}? to [‘’''"]?(c10|at)::ScalarType)'
    cause: The code passes tensor.type() to an AT_DISPATCH macro. torch 2.5.1 is the last release that accepts this.
    remedy: >-
      Write tensor.scalar_type() there. An extension can do that with
      `before: find . -name '*.cu' -o -name '*.cpp' | xargs sed -i -E '/AT_DISPATCH/,+1 s/\.type\(\)/.scalar_type()/'`.
      Or write `torch: 2.5.1`.
    sources: https://github.com/IDEA-Research/GroundingDINO/issues/405
    examples:
      - 'ops.cu(65): error: no suitable conversion function from "const at::DeprecatedTypeProperties" to "c10::ScalarType" exists'
      - "ops.cpp:9:3: error: cannot convert 'const at::DeprecatedTypeProperties' to 'c10::ScalarType'"

  at-check:
    says: ['AT_CHECK[’''] was not declared', 'identifier "AT_CHECK" is undefined', "undeclared identifier 'AT_CHECK'"]
    cause: The code uses AT_CHECK. torch 1.4 is the last release that has it.
    remedy: "Write TORCH_CHECK in its place. An extension can do that with `before: grep -rl AT_CHECK . | xargs sed -i s/AT_CHECK/TORCH_CHECK/g`."
    sources: https://github.com/Pose-Group/DCPose/issues/35
    examples: 'ops.cpp:5:3: error: ‘AT_CHECK’ was not declared in this scope'

  thc:
    says:
      - '(fatal error|错误)[:：] ''?THC?/TH\w*\.(h|cuh)'
      - 'identifier "TH(C|Float|Double)\w+" is undefined'
      - '[‘'']TH(C|Float|Double)\w+[’''] (was not declared|does not name)'
    cause: The code uses torch's old TH or THC library. torch 1.10.2 is the last release that has it.
    remedy: >-
      Replace THC/THC.h with ATen/cuda/CUDAContext.h, THCudaCheck with C10_CUDA_CHECK, THCCeilDiv with at::ceil_div from
      ATen/ceil_div.h, and THCudaMalloc with c10::cuda::CUDACachingAllocator::raw_alloc. Remove each THCState, and write at::mm for a BLAS call.
    sources: https://github.com/Mukosame/Zooming-Slow-Mo-CVPR-2020/issues/74
    examples: ['ops.cu:5:10: fatal error: THC/THC.h: No such file or directory', 'ops.cu(9): error: identifier "THCudaCheck" is undefined']

  old-cxx-standard:
    says:
      - 'C\+\+(14|17|20) or later compatible compiler is required'
      - 'You need C\+\+(14|17|20) to compile'
      - '[‘'']?(optional|variant|string_view|any|is_same_v|nullopt)[’'']? (in namespace [‘'']std[’''] does not name|is not a member of [‘'']std)'
      - 'namespace "std" has no member "(optional|variant|string_view|any|is_same_v|nullopt)"'
    cause: >-
      The project asks for an older C++ standard than the framework's headers need, such as -std=c++14. Or the
      project names no standard, and the compiler is old. torch 2.0.1 is the last release that compiles as C++14.
    remedy: >-
      Remove the project's -std flag, so that the framework chooses. An extension can do that with
      `before: sed -i -E 's/-std=c\+\+(11|14)/-std=c++17/' setup.py`; if the message names C++20, write c++20.
      With CMake, raise CMAKE_CXX_STANDARD.
    sources: https://github.com/Karbo123/segmentator/issues/13
    examples:
      - 'ATen.h:4:2: error: #error C++17 or later compatible compiler is required to use ATen.'
      - 'any.h:9:8: error: ‘optional’ in namespace ‘std’ does not name a template type'

  compiler-too-old:
    says:
      - 'unrecognized command-?line option [‘'']-std=(c|gnu)\+\+(14|17|20)'
      - "Value 'c\\+\\+(14|17|20)' is not defined for option 'std'"
      - 'trying to build PyTorch with a too old version of GCC'
      - 'GCC >= [\d.]+ required|GCC-\d+(\.\d+)? or newer is required'
    cause: The compiler, or nvcc, is too old for the C++ standard that the framework needs.
    remedy: >-
      Install a newer compiler, and set CC and CXX to it. In a spec, `compiler: gcc` and `cuda` choose compatible
      versions.
    sources: https://github.com/teboli/CPCR/issues/2
    examples: ['c++: error: unrecognized command line option ‘-std=c++17’', "nvcc fatal   : Value 'c++17' is not defined for option 'std'"]

  torch-six:
    says: "No module named 'torch\\._six'"
    cause: The code imports torch._six. torch 1.13.1 is the last release that has it.
    remedy: 'Import inf from math and container_abcs as collections.abc, and write str for string_classes. Or write `torch: 1.13.1`.'
    sources: https://github.com/pytorch/pytorch/issues/102410
    examples: "ModuleNotFoundError: No module named 'torch._six'"

  paddle-fluid:
    says: ["No module named 'paddle\\.fluid", "module 'paddle' has no attribute 'fluid'"]
    cause: The code imports paddle.fluid. Paddle 2.5.2 is the last release that has it.
    remedy: 'Use the same functions from paddle, paddle.nn or paddle.base. Or write `paddle: 2.5.2`.'
    sources: https://github.com/PaddlePaddle/Paddle/issues/62967
    examples: "ModuleNotFoundError: No module named 'paddle.fluid'"

  framework-api-changed:
    says:
      - 'is not a member of [‘''](at|c10|torch|paddle|phi)(?=[:’''])(::\w+)*'
      - 'in namespace [‘''](at|c10|torch|paddle|phi)(::\w+)*[’''] does not name'
      - '(namespace|class) "(at|c10|torch|paddle|phi)(::\w+)*" has no member'
      - '(at|c10|torch|paddle|phi)(::\w+)+[’'']\}? has no member named'
      - 'to convert from "(c10|at)::\w+" to "(c10|at)::\w+"'
      - "no (member|type) named '\\w+' in (namespace )?'(at|c10|torch|paddle|phi)"
      - '(fatal error|错误)[:：] ''?(ATen|c10|torch/csrc|caffe2|paddle/(phi|fluid|pten))/[\w/]+\.(h|cuh)'
    yields_to: [old-cxx-standard, thc, dispatch-on-type, at-check]
    cause: The code uses a C++ name or header that this release of the framework does not have. It was written for another release.
    remedy: >-
      Choose the `torch` or `paddle` release that the project's README or requirements name, or a newer release of the project.
      Otherwise search the framework's include folder for the name, and change the code.
    sources: https://github.com/xinntao/EDVR/issues/105
    examples:
      - 'ops.cpp:7:9: error: ‘guts’ is not a member of ‘c10’'
      - 'ops.cu(3): error: namespace "phi" has no member "GPUContext"'

  cudnn-api-changed:
    says: '[‘''"](::)?(cudnn[A-Z]|CUDNN_)\w+[’''"] (has not been declared|was not declared|is undefined|does not name)'
    cause: >-
      The code uses a function that this cuDNN does not have. cuDNN 8 and 9 each removed some functions, and added
      others.
    remedy: Choose the major version of cuDNN that the code was written for, with the `cudnn` key, or a newer release of the code.
    sources: https://github.com/PaddlePaddle/Paddle/issues/31969
    examples: "cudnn.h:72:11: error: '::cudnnGetConvolutionForwardAlgorithm' has not been declared"

  missing-include:
    says:
      - '[‘'']u?int(8|16|32|64|ptr)_t[’''] (does not name a type|was not declared|has not been declared|in namespace|is not a member)'
      - 'identifier "(FLT_MAX|DBL_MAX|u?int(8|16|32|64|ptr)_t)" is undefined'
      - 'namespace "(std" has no member "u?int\w+_t|thrust" has no member "\w+)"'
      - '[‘''](numeric_limits|runtime_error)[’''] is not a member of'
    cause: >-
      The code lacks an #include line. It relied on a header that newer releases of gcc and CUDA no longer include
      through other headers.
    remedy: >-
      Include the header in the file that the error names: cstdint for the integer types, cfloat for FLT_MAX, limits, stdexcept,
      or thrust's own header for that function.
    sources: https://github.com/NVIDIA/MinkowskiEngine/issues/594
    examples: ['rasterizer.h:24:5: error: ‘uint32_t’ does not name a type', 'knn.cu(90): error: identifier "FLT_MAX" is undefined']

  # The compiler and the linker do not find something.

  no-cudnn-header:
    says: '(cudnn\w*|nccl)\.h(''? file not found|[:：] (No such file|没有那个))'
    cause: >-
      The headers of cuDNN or NCCL are not installed, or are not on the compiler's path. The CUDA toolkit does not
      include them.
    remedy: >-
      The image of a spec with `cuda` has cuDNN's headers. For NCCL's headers, add nccl to `packages.conda`. Without
      envforge, add the folder with the headers, such as site-packages/nvidia/cudnn/include, to CPATH.
    sources: https://github.com/PaddlePaddle/PaddleX/issues/4805
    examples: ['cudnn.h:17:10: fatal error: cudnn.h: No such file or directory', 'fatal error: nccl.h: 没有那个文件或目录']

  no-cuda-header:
    says: '(cuda\w*|cu(blas|sparse|solver|rand|fft|pti)\w*|nv(rtc|ml|ToolsExt)|(thrust|cub|crt|cuda|nv)/[\w/]+?)(\.h|\.cuh|/target)(''? file not found|[:：] (No such file|没有那个))'
    yields_to: [framework-api-changed]
    cause: A header of the CUDA toolkit is missing. Only nvcc or the runtime is installed, or CUDA_HOME names another folder.
    remedy: >-
      Add `cuda` to the spec. Without envforge, install the whole toolkit, or conda's cuda-libraries-dev, and set
      CUDA_HOME. With conda, also add $CONDA_PREFIX/targets/x86_64-linux/include to CPATH.
    sources: [https://github.com/microsoft/TRELLIS/issues/195, https://github.com/deepspeedai/DeepSpeed/issues/889]
    examples: ['CUDAContextLight.h:7:10: fatal error: cusparse.h: No such file or directory', 'fatal error: thrust/complex.h: No such file or directory']

  no-python-header:
    says: '(Python|pyconfig|crypt)\.h(''? file not found|[:：] (No such file|没有那个))'
    cause: Python's headers are missing. Or crypt.h is missing, which the headers of Python 3.8 include.
    remedy: Install apt's python3-dev for that Python, or conda's libxcrypt for crypt.h. envforge's images have Python's headers.
    sources: https://github.com/PaddlePaddle/Paddle/issues/12071
    examples: 'ops.cpp:1:10: fatal error: Python.h: No such file or directory'

  no-framework-header:
    says: '(torch/(extension|torch|script|library)|paddle/extension|paddle_inference_api)\.h(''? file not found|[:：] (No such file|没有那个))'
    cause: The compiler was not given the framework's include folder, or the installed release is older than this header.
    remedy: >-
      Upgrade the framework if it is very old. Build with the framework's CppExtension or `load`, and not with a
      plain Extension or g++. With CMake, use find_package(Torch).
    sources: https://github.com/rusty1s/pytorch_sparse/issues/5
    examples: ['ops.cpp:1:29: fatal error: torch/extension.h: No such file or directory', 'fatal error: paddle/extension.h: No such file or directory']

  no-header:
    says: '(fatal error|致命错误)[:：] ''?[\w/+.-]+(''file not found|[:：] (No such file|没有那个))'
    yields_to: [no-cudnn-header, no-cuda-header, no-python-header, no-framework-header, thc, framework-api-changed]
    cause: The code includes a header that is not there. It belongs to a library that is not installed, or to a submodule that was not fetched.
    remedy: >-
      Run `git submodule update --init --recursive` in the project. For a library, add its development package, such as
      libeigen3-dev, to `packages.apt`, or its conda package to `packages.conda`.
    sources: https://github.com/MrNeRF/LichtFeld-Studio/pull/89
    examples: 'forward.h:19:10: fatal error: glm/glm.hpp: No such file or directory'

  no-driver-stub:
    says: '(cannot find|找不到|unable to find library) -l(cuda|nvidia-ml)(?!rt|dev|_)'
    cause: >-
      The linker does not find the driver's library. The toolkit has only a stub of that library, in a separate
      folder.
    remedy: Add $CUDA_HOME/lib64/stubs, or with conda $CONDA_PREFIX/lib/stubs, to LIBRARY_PATH. A spec with `cuda` has the stub.
    sources: https://github.com/NVlabs/tiny-cuda-nn/issues/408
    examples: 'compiler_compat/ld: cannot find -lcuda: No such file or directory'

  no-cuda-library-to-link:
    says: '(cannot find|找不到|unable to find library) -l(cudart|cudadevrt|cu(blas|rand|sparse|solver|fft|file|dnn)|nccl|nvrtc|nvToolsExt)'
    cause: >-
      The linker does not find a CUDA library. The library is not installed, has only a versioned file name, or is
      in lib while the linker searches lib64.
    remedy: >-
      Add `cuda` to the spec. Without envforge, install the library's development package, and add its folder to
      LIBRARY_PATH.
    sources: https://github.com/hiyouga/LlamaFactory/issues/5020
    examples: '/usr/bin/ld: cannot find -lcurand'

  no-framework-library-to-link:
    says: '(cannot find|找不到|unable to find library) -l(torch|c10|caffe2|:?(lib)?paddle|:?core_avx|phi)'
    cause: >-
      The linker does not find the framework's library. An old build folder names a framework that has moved, or a CPU build of the
      framework lacks the CUDA library.
    remedy: Delete the extension's build folder, and build again with `--no-build-isolation`. For CUDA code, add `cuda` to the spec.
    sources: https://github.com/sgl-project/sglang/pull/37699
    examples: ['/usr/bin/ld: cannot find -ltorch_cuda', 'ld: cannot find -l:libpaddle.so']

  no-library-to-link:
    says: '(cannot find|找不到|unable to find library) -l'
    near: 'ld(\.\w+)?:'
    within: 1
    yields_to: [no-driver-stub, no-cuda-library-to-link, no-framework-library-to-link, too-many-open-files]
    cause: The linker does not find a library that the project asks for.
    remedy: >-
      Add the library's development package, such as libaio-dev for -laio, to `packages.apt`, or its conda package
      to `packages.conda`.
    sources: https://github.com/pytorch/pytorch/issues/59457
    examples: '/usr/bin/ld: cannot find -laio: No such file or directory'

  link-abi:
    says: '(undefined reference to|对) [`‘''](at|c10|torch|paddle|paddle_infer|phi)::'
    yields_to: [no-framework-library-to-link]
    cause: >-
      The program and the framework were compiled with different C++ string ABIs, the headers and the library are from different
      releases, or one of the framework's libraries is not linked.
    remedy: >-
      Compile with the framework's value of _GLIBCXX_USE_CXX11_ABI; the compilers of CentOS 7 cannot set it to 1.
      Link to all of the framework's libraries, from the release that the headers came from.
    sources: https://github.com/PaddlePaddle/PaddleOCR/issues/3243
    examples: "ocr.cpp:38: undefined reference to `paddle_infer::Predictor::GetInputNames()'"

  link-system-mismatch:
    says: 'undefined reference to(?=[`‘''][^`''’]{1,200}@(GLIBC|GLIBCXX|CXXABI)_)'
    cause: The linker mixes two systems' C or C++ libraries, most often conda's linker or sysroot with a library that was built for the system.
    remedy: >-
      Take the compiler, the linker and the libraries all from conda, or all from the system. With conda, install a
      newer sysroot_linux-64, or remove compiler_compat/ld.
    sources: https://github.com/PaddlePaddle/PaddleOCR/issues/3020
    examples: "ld: libcufile.so: undefined reference to `dlopen@GLIBC_2.34'"

  link-undefined:
    says: ['undefined reference to', '未定义的引用']
    yields_to: [link-abi, link-system-mismatch, no-library-to-link, no-cuda-library-to-link, no-driver-stub, no-framework-library-to-link]
    cause: >-
      The library that defines this function is not linked, is not found, or is not the version that the code was
      compiled for.
    remedy: >-
      Look above for a warning that a library was not found. Add the library's folder to LIBRARY_PATH and LD_LIBRARY_PATH, or add
      the library or the source file to the build.
    sources: https://github.com/pytorch/pytorch/issues/10442
    examples: "libcaffe2_gpu.so: undefined reference to `ncclAllGather'"

  # The toolkit and the compilers do not fit together.

  nvcc-lacks-architecture:
    says: "Unsupported gpu architecture '(compute|sm)_\\w+'"
    cause: >-
      This nvcc does not know that GPU architecture. Either nvcc is older than the GPU, or nvcc is so new that it no
      longer supports the GPU.
    remedy: >-
      Check `nvcc --version`: 8.6 needs CUDA 11.1, 8.9 and 9.0 need 11.8, and 10.0 and 12.0 need 12.8. CUDA 12 dropped 3.x, and
      13 dropped all before 7.5. Change `cuda`, or leave the architecture out of `cuda.archs` and of the project's own flags.
    sources: https://github.com/FlyMyAI/flymyai-lora-trainer/issues/54
    examples: "nvcc fatal   : Unsupported gpu architecture 'compute_89'"

  framework-lacks-architecture:
    says: ['Unknown CUDA arch(?=\(.{0,40}\) or GPU not supported)', 'Unknown CUDA Architecture Name']
    cause: >-
      This release of the framework does not know an architecture in TORCH_CUDA_ARCH_LIST, or the architecture of
      this machine's GPU.
    remedy: >-
      Name only architectures that this release knows, in `cuda.archs` or, without envforge, in
      TORCH_CUDA_ARCH_LIST. Or choose a newer release.
    sources: https://github.com/XPixelGroup/BasicSR/issues/354
    examples: 'ValueError: Unknown CUDA arch (10.1) or GPU not supported'

  architecture-too-old:
    says:
      - 'no instance of overloaded function "atomicAdd" matches'
      - 'requires \.target sm_\d+ or higher'
      - 'identifier "__(h[a-z]+2?|dp4a)" is undefined'
    cause: The code is compiled for a GPU that is too old for an operation that it uses, such as half-precision or double-precision atomics.
    remedy: Name only newer GPUs in `cuda.archs`, such as 8.0. Without envforge, name them in TORCH_CUDA_ARCH_LIST.
    sources: https://github.com/ashawkey/nerf2mesh/issues/1
    examples: "ptxas ops.ptx, line 9; error   : Feature '.bf16' requires .target sm_80 or higher"

  nvcc-older-than-headers:
    says:
      - 'std_function\.h:\d+:\d+: error: parameter packs not expanded'
      - 'include/c\+\+/(?=[\w./]+\(\d+\): error)'
      - 'identifier "(__builtin_\w+|_Float(32|64|128)x?)" is undefined'
      - 'exception specification is incompatible with that of previous function "(cospi|sinpi|rsqrt)'
    cause: >-
      nvcc is too old to read the headers of this gcc or glibc. For example, this happens with the CUDA 11.5 and gcc
      11 of Ubuntu 22.04.
    remedy: >-
      Use a newer toolkit, or an older gcc in CC, CXX and CUDAHOSTCXX. In a spec, `compiler: gcc` chooses a
      compatible gcc.
    sources: [https://github.com/NVlabs/tiny-cuda-nn/issues/427, https://github.com/PaddlePaddle/Paddle3D/issues/449]
    examples:
      - 'bits/std_function.h:435:145: error: parameter packs not expanded with ‘...’:'
      - 'serializeintrin.h(41): error: identifier "__builtin_ia32_serialize" is undefined'

  toolkit-too-old-for-project:
    says: ['only supported on CUDA \d+(\.\d+)? and above', 'requires CUDA \d+(\.\d+)? or (higher|newer|later|above)']
    cause: >-
      The nvcc that the build found is older than the project needs. It is often the system's nvcc, which does not
      match the framework's CUDA version.
    remedy: >-
      Check `nvcc --version`. Choose a newer `cuda`. Without envforge, point CUDA_HOME and PATH at a newer toolkit.
    sources: https://github.com/state-spaces/mamba/issues/323
    examples: 'RuntimeError: mamba_ssm is only supported on CUDA 11.6 and above.'

  nvcc-minor-differs:
    says: 'compiled with a version of Cuda that does not match'
    cause: The project's setup.py demands that nvcc has the same minor version of CUDA as torch.
    remedy: Install the toolkit of exactly torch's version, and point CUDA_HOME at it. In a spec, `cuda` chooses both.
    sources: https://github.com/NVIDIA/apex/issues/1748
    examples: 'RuntimeError: Cuda extensions are being compiled with a version of Cuda that does not match the version used to compile Pytorch binaries.'

  no-nvcc:
    says:
      - 'nvcc was not found'
      - 'nvcc: (command )?not found|nvcc: No such file'
      - "No such file or directory(?=: '[^']{0,200}nvcc')"
      - 'No CMAKE_CUDA_COMPILER could be found|Failed to find nvcc|CUDA_HOME does not exist|CUDA_TOOLKIT_ROOT_DIR not found'
      - 'Specify CUDA_TOOLKIT_ROOT_DIR|Could not find nvcc|Could NOT find CUDA(Toolkit)? \(missing'
      - 'Not found CUDA runtime, please use'
    cause: >-
      The build needs nvcc, and did not find it. The framework's wheels do not include nvcc, or CUDA_HOME names a
      folder without nvcc.
    remedy: >-
      Add `cuda: auto` to the spec. Without envforge, install the toolkit, and set CUDA_HOME to the one folder that
      has bin/nvcc.
    sources: https://github.com/state-spaces/mamba/issues/561
    examples:
      - 'UserWarning: causal_conv1d was requested, but nvcc was not found.'
      - "FileNotFoundError: [Errno 2] No such file or directory: '/usr/local/cuda/bin/nvcc'"
      - 'RuntimeError: Not found CUDA runtime, please use `export CUDA_HOME=XXX` to specific it.'

  no-compiler:
    says:
      - '(?<!nv)(gcc|g\+\+|c\+\+|cc|clang\+\+): ((command )?not found|No such file)'
      - "'([\\w-]+-)?(gcc|g\\+\\+|c\\+\\+|cc)'( failed)?: No such file|No such file or directory: '(gcc|g\\+\\+|c\\+\\+|cc)'"
      - "cannot execute [‘']cc1plus|error trying to exec 'cc1plus'"
      - "'\\['which', 'c\\+\\+'\\]' returned non-zero"
      - 'No CMAKE_(C|CXX)_COMPILER could be found|Failed to find C compiler'
    cause: There is no C++ compiler under the name that the build uses. Or gcc is installed without the g++ of the same version.
    remedy: >-
      Install the same version of gcc and g++, and set CC and CXX if they have other names. envforge's images have
      both compilers.
    sources: https://github.com/PaddlePaddle/Paddle3D/issues/244
    examples: ['cc: No such file or directory', "gcc: fatal error: cannot execute 'cc1plus': execvp: No such file or directory"]

  no-cmake:
    says: ["No such file or directory: 'cmake'", 'cmake: (command )?not found', 'CMake must be installed', 'CMake \d+(\.\d+)+ or higher is required']
    cause: The build needs CMake, and it is missing or too old.
    remedy: Run `pip install cmake` before the build. envforge's images have a recent CMake.
    sources: https://github.com/PaddlePaddle/PaddleNLP/issues/3175
    examples: "error: [Errno 2] No such file or directory: 'cmake': 'cmake'"

  cmake-lacks-package:
    says: 'Could not find a package configuration file provided by "\w+"'
    cause: CMake does not know where that package is installed, or it is not installed.
    remedy: >-
      Install the package, and add its folder to CMAKE_PREFIX_PATH. For torch, that folder is the value of
      torch.utils.cmake_prefix_path.
    sources: https://github.com/pytorch/pytorch/issues/12449
    examples: 'Could not find a package configuration file provided by "Torch" with any of'

  # Rebuilding.

  stale-build-folder:
    says:
      - 'missing and no known rule to make it'
      - 'is different than the directory(?=.{0,300}where CMakeCache)|does not match the source "|Does not match the generator used previously'
      - "pip-build-env-\\w+/[\\w/.-]+'? ('--version' failed with|is not a full path)"
    cause: The sources, tools or paths have changed since the build folder was configured.
    remedy: >-
      Delete the build folder, and build again. For a framework, first run `git submodule update --init
      --recursive`. With pip, pass `--no-build-isolation`, so that the paths of the tools do not change.
    sources: https://github.com/vllm-project/vllm/issues/7785
    examples:
      - "ninja: error: 'gone.cpp', needed by 'gone.o', missing and no known rule to make it"
      - "Running\n'/tmp/pip-build-env-x1/overlay/bin/ninja' '--version'\nfailed with:\nNo such file or directory"

  jit-build-missing:
    says: '\.so: cannot open shared object file'
    near: 'torch_extensions/[\w/.-]+\.so: cannot open'
    within: 3
    cause: >-
      Another process was compiling this extension, and failed or was killed. This process then found no compiled
      library.
    remedy: Look for the compiler's error in the first process's output. Delete the extension's folder under torch_extensions, and run one process alone.
    sources: https://github.com/deepspeedai/DeepSpeed/issues/4889
    examples: 'ImportError: /root/.cache/torch_extensions/py310_cu118/fused_adam/fused_adam.so: cannot open shared object file'

  old-setuptools-for-editable:
    says: "missing the 'build_editable' hook"
    cause: setuptools is too old to make an editable install as PEP 660 describes it.
    remedy: Run `pip install "setuptools>=64"`, or list the folder under `extensions`.
    sources: https://github.com/PaddlePaddle/Paddle/issues/77220
    examples: "ERROR: Project file:///ops uses a build backend that is missing the 'build_editable' hook"

  setup-cannot-download:
    says: 'error: <urlopen error'
    yields_to: [no-dns]
    cause: The package's setup.py tried to download a prebuilt wheel or another file, and could not reach the host.
    remedy: >-
      Set `https_proxy`, or make the package compile instead. For flash-attn, set FLASH_ATTENTION_FORCE_BUILD=TRUE
      under the extension's `env`. For mamba-ssm, set MAMBA_FORCE_BUILD=TRUE.
    sources: https://github.com/Dao-AILab/flash-attention/issues/847
    examples: 'error: <urlopen error [Errno 104] Connection reset by peer>'

  # Loading an extension.

  paddle-extension-abi:
    says: 'undefined symbol: _Z(NK?|T[IV]N)(6paddle|3phi|6common|3pir)'
    cause: The op was compiled against another release of Paddle, or against a build with the other C++ string ABI.
    remedy: >-
      Uninstall the op, delete its build folder and ~/.cache/paddle_extensions, and compile it against this Paddle.
      Use gcc 8.2 or newer, but not a gcc from CentOS 7, which has only the old ABI.
    sources: https://github.com/PaddlePaddle/PaddleDetection/issues/8569
    examples: 'ext_op_pd_.so: undefined symbol: _ZN3phi25CustomRegisteredDeviceMapERKSs'

  undefined-symbol:
    says: 'undefined symbol:'
    yields_to: [extension-abi, paddle-extension-abi, toolkit-shadows-wheel, foreign-nccl, newer-mkl, private-glibc-symbol,
                conda-libraries-exported, foreign-python, extension-before-torch]
    cause: >-
      The library needs a function that nothing provides. A source file or a dependency was left out when the
      library was linked, or a different version of a dependency is loaded than at build time.
    remedy: >-
      Run `c++filt` on the name. If the function belongs to the project, add its file to the sources, or make the
      definition match the declaration. Otherwise link the library that defines the function, and check with `ldd
      -r` which copy loads.
    sources: https://github.com/PaddlePaddle/Paddle/issues/48243
    examples: 'ImportError: libops.so: undefined symbol: shm_unlink'

  built-for-other-cuda:
    says: 'lib(cudart|cu(blas|blasLt|sparse|sparseLt|solver|rand|fft|pti|dnn\w*?)|nvrtc|nccl)\.so\.\d+(\.\d+)*: cannot open shared'
    yields_to: [paddle-library-name]
    cause: The library was built for a version of CUDA or cuDNN that is not installed, or is not on the loader's path.
    remedy: >-
      Install the build of the package that is for your framework's CUDA, or compile it: list it under `extensions`.
      `envforge doctor --python PATH` shows which CUDA libraries the environment has.
    sources: https://github.com/iSEE-Laboratory/LLMDet/issues/32
    examples: 'ImportError: libcudart.so.10.1: cannot open shared object file: No such file or directory'

  built-for-other-torch:
    says: ['lib(torch\w*|c10_cuda|caffe2\w*|phi\w*|paddle\w*)\.so: cannot open shared', 'operator torchvision::nms does not exist', "Couldn't load custom C\\+\\+ ops"]
    cause: The package was built for another release or another CUDA build of the framework, or was imported before the framework.
    remedy: Import the framework first. If that does not help, install the package's build for this release, or list it under `extensions`.
    sources: https://github.com/open-mmlab/mmcv/issues/660
    examples: 'ImportError: libtorch_cuda_cu.so: cannot open shared object file: No such file or directory'

  glibc-too-old:
    says: 'version [`'']?GLIBC_[\d.]+''? not found'
    cause: The library was built on a system with a newer glibc than this system has.
    remedy: Choose a newer `base`, or an older release of the package, or list the package under `extensions` to compile it here.
    sources: https://github.com/pyg-team/pyg-lib/issues/548
    examples: "OSError: /lib/x86_64-linux-gnu/libc.so.6: version `GLIBC_2.33' not found"

  static-tls:
    says: 'cannot allocate memory in static TLS block'
    cause: The library needs thread-local memory that is only reserved when a program starts, and it was loaded too late.
    remedy: Name that library in LD_PRELOAD, or import the package that loads it before all others.
    sources: https://github.com/PaddlePaddle/Paddle/issues/75721
    examples: 'ImportError: /lib64/libgomp.so.1: cannot allocate memory in static TLS block'

  no-module-function:
    says: 'dynamic module does not define module export function'
    cause: The library is not a Python module of that name. It only registers operators, or PYBIND11_MODULE has another name.
    remedy: >-
      For torch, write PYBIND11_MODULE(TORCH_EXTENSION_NAME, ...), or load a library of operators with `is_python_module=False`. For
      Paddle, install the op again, and import the Python file that its setup.py writes.
    sources: https://github.com/PaddlePaddle/PaddleDetection/issues/9466
    examples: 'ImportError: dynamic module does not define module export function (PyInit_ext_op)'

  no-libpython:
    says: 'libpython3\.\d+m?\.so[.\d]*: cannot open shared'
    cause: The library links to Python's shared library, which this Python does not have, or keeps in a folder that the loader does not search.
    remedy: >-
      Install Python's shared library (libpython3.X in apt), or link $CONDA_PREFIX/lib/libpython3.X.so.1.0 into a
      folder on LD_LIBRARY_PATH.
    sources: https://github.com/PaddlePaddle/PaddleOCR/issues/8385
    examples: 'ImportError: libpython3.8.so.1.0: cannot open shared object file: No such file or directory'

  no-shared-library:
    says: 'cannot open shared object file(?=: (No such|没有))'
    yields_to: [no-libpython, built-for-other-torch, built-for-other-cuda, jit-build-missing, no-libgl, no-libgomp, no-driver,
                openssl-1.1, extension-before-torch, paddle-library-name]
    near: ['(Import|OS|Runtime)Error', 'error while loading shared', 'original error']
    within: 3
    cause: A library needs a shared library that is not installed, or is not in a folder that the loader searches.
    remedy: >-
      Search the environment for the file that the message names. If it is there, add its folder to LD_LIBRARY_PATH. If not,
      add the package that has it to `packages.apt` or `packages.conda`.
    sources: https://github.com/PaddlePaddle/Paddle/issues/14784
    examples: 'ImportError: libmkldnn.so.0: cannot open shared object file: No such file or directory'

  damaged-library:
    says: ['ELF load command (alignment|address/offset) not (page-|properly )aligned', 'invalid ELF header', 'wrong ELF class']
    cause: >-
      This machine cannot load the library. An old patchelf misaligned the file, the file is for another processor,
      or the file is incomplete.
    remedy: >-
      Check the library with `file`. Build it again with patchelf 0.15 or newer, or install the package for this
      processor again.
    sources: https://github.com/PaddlePaddle/Paddle/issues/49565
    examples: 'ImportError: libops.so: ELF load command alignment not page-aligned'

  no-avx:
    says: 'Illegal instruction(?= \(core dumped\)|\.|`)|非法指令'
    cause: The code was compiled for processor instructions, such as AVX or AVX-512, that this processor does not have.
    remedy: Install a build for this processor, such as Paddle's build without AVX, or compile the code on this machine.
    sources: https://github.com/PaddlePaddle/PaddleDetection/issues/9488
    examples: 'Illegal instruction (core dumped)'

  compiler-crashed:
    says: ['internal compiler error: (?!Killed)', 'died due to signal 11']
    yields_to: compiler-killed
    cause: >-
      The compiler itself crashed. Either this version of the compiler has a bug, or the compiler had too little
      memory.
    remedy: >-
      Use another version of the compiler, most often a newer version. If the crash happens in a different file each
      time, lower MAX_JOBS.
    sources: https://github.com/pytorch/pytorch/issues/22662
    examples: 'ops.cpp:2633:1: internal compiler error: Segmentation fault'

  cmake-lacks-library:
    says: ['they are set to NOTFOUND', 'Could NOT find (?!CUDA)\w+ \(missing']
    near: 'CMake Error'
    within: 3
    cause: CMake did not find a library or a header that the project needs. The message names it.
    remedy: >-
      Install the library's development package, or add its folder to CMAKE_PREFIX_PATH. Then delete CMakeCache.txt,
      and build again.
    sources: https://github.com/PaddlePaddle/Paddle/issues/2791
    examples: 'CMake Error: The following variables are used in this project, but they are set to NOTFOUND.'

  setup-lacks-a-module:
    says: "No module named '(packaging|numpy|wheel|Cython|psutil|pybind11|yaml|typing_extensions|setuptools_scm|ninja|cmake|skbuild)'"
    near: ['setup\.py", line \d+', 'build_meta', 'did not run successfully', 'File "<string>"']
    within: 25
    yields_to: extension-lacks-a-module
    cause: >-
      The package's setup.py imports another package that is not declared, and is not installed in the build
      environment.
    remedy: >-
      Add that package to the extension's `requires`. Without envforge, install it first, and build with
      `--no-build-isolation`.
    sources: https://github.com/henry123-boy/SpaTracker/issues/7
    examples: |
      File "/tmp/pip-install/ops/setup.py", line 8, in <module>
      ModuleNotFoundError: No module named 'packaging'

  error-in-frameworks-header:
    says: '(torch/include|paddle/include|paddle/fluid|paddle/phi)/(?=[\w/.+-]+\.(h|cuh)(\(\d+\)|:\d+:\d+): error)'
    yields_to: [old-cxx-standard, compiler-too-old, framework-api-changed, dispatch-on-type, at-check, thc, nvcc-older-than-headers,
                missing-include, cudnn-api-changed, gcc-too-new, architecture-too-old, compiler-crashed]
    cause: >-
      The framework's own header does not compile. The compiler, nvcc or the flags do not suit this release of the framework, or the
      code was written for another release.
    remedy: >-
      Use the release that the project names, with gcc and CUDA versions from the same period. In a spec, `compiler:
      gcc` and `cuda` choose these versions.
    sources: https://github.com/PaddlePaddle/models/issues/5344
    examples: 'paddle/fluid/platform/complex.h(115): error: explicit type is missing'

  driver-older-than-code:
    says:
      - 'CUDA driver version is insufficient for CUDA runtime version'
      - 'The NVIDIA driver on your system is too old'
      - 'provided PTX was compiled with an unsupported toolchain'
    cause: The NVIDIA driver is older than the CUDA that the code was compiled with, or the container has no GPU.
    remedy: >-
      Upgrade the driver, or choose an older `cuda`. `envforge doctor` shows the newest CUDA version that this
      driver supports.
    sources: https://github.com/mit-han-lab/inter-operator-scheduler/issues/4
    examples: 'RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.'

  # Building from source.

  empty-submodule:
    says: ['does not contain a CMakeLists\.txt file', "Did you run 'git submodule update",
           'No download info given for']
    cause: >-
      A folder of the source is empty, most often a submodule. A plain clone does not fetch submodules, and GitHub's
      archives leave them out.
    remedy: >-
      In a clone, run `git submodule sync && git submodule update --init --recursive`. An archive cannot be fixed:
      clone with `--recursive` instead.
    sources: [https://github.com/pytorch/pytorch/issues/25002, https://github.com/pytorch/pytorch/issues/13586]
    examples:
      - "The source directory\n\n  /src/third_party/sleef\n\ndoes not contain a CMakeLists.txt file."
      - "Did you run 'git submodule update --init --recursive'?"

  compiler-killed:
    says: ['Killed signal terminated program', 'internal compiler error: Killed', 'unable to execute command: Killed',
           'Killed (?="\$CICC_PATH|ptxas|cicc)', 'died due to signal 9']
    cause: The compiler was killed, almost always because too many jobs ran at once and memory ran out.
    remedy: &fewer-jobs >-
      For a build, lower the `jobs` of the extension or of `build_from_source`. Without envforge, lower MAX_JOBS.
      One CUDA job can take 8 to 12 GB. Or give the machine or Docker more memory.
    sources: &memory [https://github.com/pytorch/pytorch/issues/108174, https://github.com/Dao-AILab/flash-attention/issues/1549]
    examples: 'c++: fatal error: Killed signal terminated program cc1plus'

  killed-status:
    says: ['exit (code|status):? 137(?!\d)', 'non-zero code: 137', 'FAILED: \[code=137\]', '\] Error 137']
    yields_to: compiler-killed
    cause: Status 137 means that the process was killed, most often because memory ran out.
    remedy: *fewer-jobs
    sources: *memory
    examples: 'ERROR: process "/bin/sh -c python setup.py install" did not complete successfully: exit code: 137'

  killed:
    says: Killed
    alone: true
    yields_to: [compiler-killed, killed-status]
    cause: A process was killed, most often because memory ran out.
    remedy: *fewer-jobs
    sources: *memory
    examples: "FAILED: flash_bwd_hdim128_bf16_sm80.o\nKilled\nninja: build stopped: subcommand failed."

  cmake-4:
    says: 'Compatibility with CMake < 3\.5 has been removed'
    cause: CMake 4 refuses a project, or one of its submodules, that asks for a version before 3.5.
    remedy: Set CMAKE_POLICY_VERSION_MINIMUM to 3.5 under `env` or an extension's `env`, or install "cmake<4".
    sources: https://github.com/pytorch/pytorch/issues/150167
    examples: 'Compatibility with CMake < 3.5 has been removed from CMake.'

  library-too-large:
    says: 'relocation truncated to fit: R_X86_64_(PC32|32|GOTPCREL|REX_GOTPCRELX)'
    cause: Debug symbols and code for many GPUs have made the library larger than the 2 GB that the linker can address.
    remedy: 'Name fewer `cuda.archs`. For a source build, also write `build_type: release`, or name files under `symbols`.'
    sources: https://github.com/pytorch/pytorch/issues/39968
    examples: 'relocation truncated to fit: R_X86_64_PC32 against `.bss'

  cudnn-left-out:
    says: 'Cannot find cuDNN library'
    cause: CMake found no cuDNN, and the build goes on without it.
    remedy: >-
      Install cuDNN with its headers, as the `cudnn` key does, delete CMakeCache.txt, and build again. To build
      without cuDNN, set USE_CUDNN=0 or USE_CUDA=0; the old NO_CUDNN and NO_CUDA are ignored.
    sources: [https://github.com/pytorch/pytorch/issues/150149, https://github.com/pytorch/pytorch/issues/33372]
    examples: 'Caffe2: Cannot find cuDNN library.  Turning the option off'

  no-build-ninja:
    says: 'ninja: error: loading ''(build/)?build(\.global)?\.ninja'': No such file'
    yields_to: [empty-submodule, cmake-4]
    cause: >-
      ninja has no build file. CMake failed before it wrote build.ninja, wrote a Makefile instead, or was run in
      another folder.
    remedy: >-
      Fix the first CMake error, if there is one. Then delete the build folder, because its cache makes the project
      look already configured, and build again.
    sources: [https://github.com/ninja-build/ninja/issues/1463, https://github.com/pytorch/pytorch/issues/10857]
    examples: "ninja: error: loading 'build.ninja': No such file or directory"

  no-protobuf:
    says: 'No module named ''google(\.protobuf)?'''
    cause: Most often the protobuf package is missing. Caffe2 imports it as google.protobuf, and does not install it.
    remedy: Add protobuf to `packages.pip`. Do not install the package named google, which is unrelated.
    sources: https://github.com/pytorch/pytorch/issues/11632
    examples: "ModuleNotFoundError: No module named 'google'"

  # Debugging.

  ptrace-denied:
    says: 'ptrace: Operation not permitted'
    cause: The container, or the host's kernel.yama.ptrace_scope, does not let the debugger trace that process.
    remedy: >-
      Start the container with `--cap-add=SYS_PTRACE`, as envforge does. The container does not need to be
      privileged. If attaching still fails, start the program under the debugger.
    sources: https://github.com/sxs-collaboration/spectre/issues/2349
    examples: 'ptrace: Operation not permitted.'

  gdb-under-emulation:
    says:
      - 'ptrace: Function not implemented'
      - "Couldn't (get registers|get CS register|write debug register): Input/output error"
      - 'Cannot PTRACE_GETREGS: Input/output error'
    cause: The image is for another processor, such as amd64 on Apple silicon. QEMU and Rosetta do not give gdb what it needs.
    remedy: >-
      Write `platforms: [linux/amd64, linux/arm64]` in the spec, build again, and use the variant for your processor.
      A CUDA image needs an x86-64 machine.
    sources:
      - https://github.com/docker/for-mac/issues/6921
      - https://github.com/microsoft/vscode-cpptools/issues/10788
      - https://github.com/orbstack/orbstack/issues/113
    examples:
      - "warning: Could not trace the inferior process.\nwarning: ptrace: Function not implemented\nDuring startup program exited with code 127."
      - "Couldn't get registers: Input/output error."
      - "Couldn't get CS register: Input/output error."
      - "Couldn't write debug register: Input/output error."
      - 'warning: linux_ptrace_test_ret_to_nx: Cannot PTRACE_GETREGS: Input/output error'

  foreign-python:
    says: ["No module named 'encodings'", 'gdb: symbol lookup error', 'Python failed to initialize with PYTHONHOME set']
    cause: PYTHONHOME or LD_LIBRARY_PATH makes gdb, or another program that embeds Python, load the wrong Python.
    remedy: Unset PYTHONHOME. Give LD_LIBRARY_PATH only to the program being debugged, under its launch entry's `env`.
    sources: [https://github.com/amusecode/amuse/issues/289, https://github.com/janelia-flyem/buildem/issues/33]
    examples:
      - "Python Exception <class 'ModuleNotFoundError'>: No module named 'encodings'"
      - 'gdb: symbol lookup error: gdb: undefined symbol: PyUnicodeUCS4_FromEncodedObject'

  breakpoint-never-bound:
    # Until its library loads, every breakpoint in an extension says this.
    says: 'Module containing this breakpoint has not yet loaded'
    near: ['has exited with code 0', 'exited-?normally']
    unless: ['breakpoint-hit', 'Breakpoint [\d.]+,', '"verified": true']
    cause: The program ended without binding the breakpoint. Its code has no symbols, was stripped, or ran in a child process.
    remedy: >-
      Compile with -O0 -g, and link without -s. For a worker, use `launcher` or `attach`. With `break_at` in the
      launch entry, `envforge verify` tells you which cause applies.
    sources: https://github.com/microsoft/vscode-cpptools/issues/4606
    examples: |
      Module containing this breakpoint has not yet loaded or the breakpoint address could not be obtained.
      [Inferior 1 (process 7) exited normally]

  port-taken:
    says: ['server socket has failed to listen', 'name: EADDRINUSE']
    cause: Another job is using the launcher's port. That job may be left over from an earlier run.
    remedy: >-
      End that job, or let torchrun take a free port with `--rdzv_backend=c10d --rdzv_endpoint=localhost:0`, as
      `launcher: torchrun` does.
    sources: https://github.com/bytedance/GR-MG/issues/11
    examples: 'The server socket has failed to listen on any local network address. port: 29500, useIpv6: false, code: -98, name: EADDRINUSE'

  local-rank-argument:
    says: 'unrecognized arguments: --local[-_]rank'
    cause: >-
      torch.distributed.launch passes --local-rank from torch 2.0 on, and --local_rank before. The script does not
      accept the spelling that was passed.
    remedy: >-
      Make the script accept both spellings. Or read LOCAL_RANK from the environment and use torchrun, which passes
      no such argument. If you use torchrun without changing the script, every rank could end up on GPU 0.
    sources: https://github.com/huggingface/pytorch-image-models/issues/1728
    examples: 'train.py: error: unrecognized arguments: --local-rank=0'

  # Containers and CI.

  conda-not-active:
    says:
      - "has not been properly configured to use 'conda activate'"
      - "Run 'conda init' before 'conda activate'"
      - 'conda: (command)? not found'
    cause: Each RUN, task and debug session starts a new shell, which does not read conda's lines in .bashrc.
    remedy: >-
      Put the environment's bin folder on PATH, or source conda's etc/profile.d/conda.sh in the same command.
      In envforge's images the environment is always active, so remove `conda activate`.
    sources: https://github.com/anaconda/docker-images/issues/89
    examples:
      - "CommandNotFoundError: Your shell has not been properly configured to use 'conda activate'."
      - "CondaError: Run 'conda init' before 'conda activate'"
      - 'bash: conda: command not found'

  anaconda-terms:
    says: CondaToSNonInteractiveError
    cause: Anaconda's default channels have terms that a person must accept. An unattended build cannot accept them.
    remedy: Use conda-forge alone, with `--override-channels -c conda-forge` or through `packages.conda`. Or read the terms, and accept them yourself.
    sources: https://github.com/NVlabs/FoundationStereo/issues/181
    examples: 'CondaToSNonInteractiveError: Terms of Service have not been accepted'

  small-shm:
    says:
      - 'killed by signal: Bus error'
      - 'unable to allocate shared memory\(shm\)'
      - 'might be caused by insufficient shared memory \(shm\)'
    cause: DataLoader workers pass batches through /dev/shm, and filled it. Docker's default is 64 MB.
    remedy: Raise `container.shm_size`. Without envforge, use `docker run --shm-size`.
    sources: https://github.com/pytorch/pytorch/issues/5040
    examples:
      - 'RuntimeError: DataLoader worker (pid 4486) is killed by signal: Bus error.'
      - 'RuntimeError: unable to allocate shared memory(shm) for file </torch_23_0>: No space left on device (28)'
      - 'Unexpected BUS error encountered in DataLoader worker. This might be caused by insufficient shared memory (shm)'

  too-many-open-files:
    says: ['Too many open files', '打开的文件过多', 'received 0 items of ancdata']
    cause: >-
      The process reached its limit of open files. A DataLoader opens one file for each tensor that its workers
      send, and Docker 29's limit is 1024.
    remedy: >-
      Raise `ulimits: {nofile: ...}` under `container.compose`. Without envforge, use `docker run --ulimit
      nofile=65536`. If you keep the tensors of many batches, keep copies of them.
    sources: [https://github.com/pytorch/pytorch/issues/11201, https://github.com/pytorch/pytorch/pull/34768]
    examples:
      - 'RuntimeError: Too many open files. Communication with the workers is no longer possible.'
      - 'OSError: [Errno 24] Too many open files'
      - 'RuntimeError: received 0 items of ancdata'

  wrong-processor:
    says: '[Ee]xec format error'
    cause: The program is for another processor, and the engine has no emulator for it. A script with no `#!` line fails in the same way.
    remedy: >-
      Add your engine's platform to the spec, as in `platforms: [linux/amd64, linux/arm64]`. To run the other platform's
      image anyway, install QEMU on the engine's machine; Debian and Ubuntu have it as qemu-user-static.
    sources: [https://github.com/docker/buildx/issues/566, https://github.com/docker-library/python/issues/798]
    examples:
      - 'exec /bin/bash: exec format error'
      - 'standard_init_linux.go:219: exec user process caused: exec format error'

  mounts-denied:
    says: 'Mounts denied'
    cause: Docker Desktop mounts only the folders that are listed in its settings.
    remedy: >-
      Add the folder under Settings, Resources, File sharing, or move it into your home folder.
      The workspace, the state folder and each of `container.mounts` must be shared.
    sources: https://github.com/docker/desktop-linux/issues/177
    examples: "Error response from daemon: Mounts denied: \nThe path /data/project is not shared from the host and is not known to Docker."

  pull-limit:
    says: ['You have reached your (unauthenticated)? pull rate limit', 'toomanyrequests', '429 Too Many Requests']
    near: ['toomanyrequests', '/v2/']
    within: 2
    cause: The registry limits pulls. Docker Hub counts anonymous pulls by IP address, so an office or a CI service shares one limit.
    remedy: Run `docker login`, which raises the limit. Or set `registry_mirror` in your config, or wait a few hours.
    sources: [https://github.com/docker/hub-feedback/issues/2464, https://github.com/radius-project/radius/issues/8021]
    examples:
      - 'Error response from daemon: toomanyrequests: You have reached your unauthenticated pull rate limit.'
      - 'unexpected status code https://registry.example.com/v2/library/debian/manifests/12-slim: 429 Too Many Requests'

  uid-mismatch:
    says: 'EACCES: permission denied'
    near: ['User with UID exists \(\w+=\d', 'denied, \w+ ''/workspaces?/']
    cause: >-
      The container's user and the workspace's owner have different UIDs. The Dev Containers CLI does not change the
      user's UID if the image already has a user with the owner's UID. Ubuntu 24.04 has a user with UID 1000.
    remedy: >-
      In your own Dockerfile, run `userdel ubuntu` before adding a user. envforge's images work with any UID; check
      for a `user` under `container.compose`.
    sources: [https://github.com/devcontainers/images/issues/1056, https://github.com/microsoft/vscode-remote-release/issues/10030]
    examples: "Error: EACCES: permission denied, open '/workspaces/app/server.js'"

  uid-taken:
    says: 'User with UID exists \([a-z_][\w-]*=[1-9]\d*\)'
    yields_to: uid-mismatch
    cause: >-
      The image already has a user with your UID, so the Dev Containers CLI left the container's user with a
      different UID. The container's user may not be able to write to the workspace.
    remedy: >-
      In your own Dockerfile, remove the existing user before adding your user, as with `userdel ubuntu`. envforge's
      images work with any UID.
    sources: https://github.com/microsoft/vscode-remote-release/issues/10030
    examples: 'User with UID exists (ubuntu=1000).'

  image-gone:
    says: 'manifest unknown'
    cause: The registry has no image with that tag. NVIDIA deletes old tags, and its tags have all three parts of the version.
    remedy: >-
      Set `base` to a tag that exists. For CUDA, you can write `from: conda-forge` under `cuda`, which needs no
      NVIDIA image.
    sources: https://github.com/NVIDIA/nvidia-docker/issues/1735
    examples: 'Error response from daemon: manifest for nvidia/cuda:11.0-base not found: manifest unknown'

  driver-too-old:
    says: 'unsatisfied condition: cuda>=\d+(\.\d+)?'
    cause: The host's NVIDIA driver is older than the image's CUDA needs.
    remedy: >-
      Upgrade the driver, or choose an older `cuda`. `envforge doctor` shows the newest CUDA version that this
      driver supports.
    sources: https://github.com/NVIDIA/nvidia-docker/issues/753
    examples: 'nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.9, please update your driver'

  base-too-old:
    says: 'Missing GLIBC >= 2\.28'
    cause: VS Code's server needs glibc 2.28, and the image is older. Ubuntu 18.04 has 2.27.
    remedy: Choose a `base` of Ubuntu 20.04, Debian 11 or newer.
    sources: https://github.com/microsoft/vscode/issues/204186
    examples: 'Warning: Missing GLIBC >= 2.28! from /usr/lib64/libc-2.17.so'

  yaml-version:
    says: ["The version '3\\.1' with architecture", 'Version 3\.1 with arch x64 not found']
    cause: YAML read an unquoted 3.10 as the number 3.1.
    remedy: Put the version in quotes in the workflow. envforge's own spec keeps versions as typed.
    sources: https://github.com/actions/setup-python/issues/662
    examples: ["The version '3.1' with architecture 'x64' was not found", 'Error: Version 3.1 with arch x64 not found']

  # Networks.

  loopback-unreachable:
    says:
      - 'Could not connect to (127\.0\.0\.1|localhost):\d+ \('
      - 'Failed to connect to (127\.0\.0\.1|localhost) port \d+'
      - 'proxyconnect tcp: dial tcp 127\.0\.0\.1:\d+'
      - 'error sending request for url \(https?://(\*\*\*@)?(127\.0\.0\.1|localhost)'
    cause: >-
      Nothing answered on the loopback address. Inside a build or a container, that address refers to the container,
      not to the host.
    remedy: >-
      Check that the proxy or mirror is running. With Docker Engine on Linux, set `network: host` in your config. With Docker
      Desktop, a container reaches the host as host.docker.internal. With rootless Docker, use another address of the host.
    sources: https://github.com/sameersbn/docker-apt-cacher-ng/issues/10
    examples:
      - 'Could not connect to localhost:3142 (127.0.0.1). - connect (111: Connection refused)'
      - "Failed to connect to 127.0.0.1 port 9 after 0 ms: Couldn't connect to server"
      - "cause: Failed to fetch: http://127.0.0.1:9/simple/six/\ncause: error sending request for url (http://127.0.0.1:9/simple/six/)\ncause: client error (Connect)"

  proxy-unreachable:
    says: ['Cannot connect to proxy', 'Unable to connect to proxy', 'tunnel error: failed to create underlying connection']
    yields_to: loopback-unreachable
    cause: >-
      The proxy did not answer. Inside a build, the address 127.0.0.1 refers to the container, so a proxy on the
      host is not reachable there.
    remedy: >-
      Check `http_proxy` and `https_proxy` in your config. A proxy on the host's loopback address needs `network: host` with
      Docker Engine on Linux, host.docker.internal with Docker Desktop, and another address of the host with rootless Docker.
    sources: https://github.com/docker/for-win/issues/1380
    examples:
      - "WARNING: Retrying (Retry(total=0, connect=None)) after connection broken by 'ProxyError('Cannot connect to proxy.'"
      - 'cause: tunnel error: failed to create underlying connection'

  no-dns:
    says:
      - 'Temporary failure resolving'
      - "Could not resolve (host(name)?|proxy|(?='))"
      - 'Temporary failure in name resolution'
      - 'failed to lookup address information'
      - '\[Errno -2\] Name or service not known'
    yields_to: registry-unreachable
    cause: >-
      A host name could not be looked up. Either the name is wrong, or no DNS server is reachable, which is common
      in a container behind a VPN.
    remedy: >-
      Check the name. If it works outside containers, set `dns` in the engine's daemon.json, or with Docker Engine on Linux set
      `network: host` in your config. If this network needs a proxy or mirrors, set them in your config; `envforge doctor` says which.
    sources: [https://github.com/moby/moby/issues/35015, https://github.com/docker/for-win/issues/5486]
    examples:
      - "Err:1 http://mirror.example.com/debian bookworm InRelease\n  Temporary failure resolving 'mirror.example.com'"
      - "W: Failed to fetch http://mirror.example.com/InRelease  Could not resolve 'mirror.example.com'\nE: Unable to locate package less"
      - "WARNING: Retrying (Retry(total=0)) after 'NewConnectionError('Failed to establish a new connection: [Errno -3] Temporary failure in name resolution')"
      - "cause: Failed to fetch: https://mirror.example.com/simple/six/\ncause: error sending request for url (https://mirror.example.com/simple/six/)\ncause: failed to lookup address information: Name or service not known"
      - "error sending request for url (https://mirror.example.com/noarch/six-1-0.conda)\nCaused by: failed to lookup address information: Try again"
      - "fatal: unable to access 'https://git.example.com/a.git/': Could not resolve host: git.example.com"

  registry-unreachable:
    says:
      - 'context deadline exceeded'
      - 'Client\.Timeout exceeded'
      - 'i/o timeout'
      - 'TLS handshake timeout'
      - 'no such host'
      - 'Temporary failure in name resolution'
    near: ['/v2/', 'failed to resolve source metadata']
    within: 3
    yields_to: loopback-unreachable
    cause: >-
      The Docker daemon cannot reach the registry. The daemon pulls the base image itself, so build arguments and
      your shell's proxy do not affect FROM.
    remedy: >-
      Give the daemon a proxy, in its daemon.json. Or set `registry_mirror` in your config, or set `stand_in` to an
      image that you can reach, or run `envforge setup --no-registry`.
    sources: [https://github.com/apitable/apitable/issues/1754, https://github.com/docker/buildx/issues/507]
    examples:
      - 'Error response from daemon: Get "https://registry.example.com/v2/": context deadline exceeded'
      - 'Get https://registry.example.com/v2/: net/http: request canceled while waiting for connection (Client.Timeout exceeded while awaiting headers)'
      - 'Get "https://registry.example.com/v2/": dial tcp: lookup registry.example.com: Temporary failure in name resolution'

  conda-unreachable:
    says: [CondaHTTPError, 'error sending request for url(?=\([^()]*\.(conda|tar\.bz2)\))']
    yields_to: [loopback-unreachable, proxy-unreachable, no-dns]
    cause: The conda channel cannot be reached. A mirror that is quick in one country may time out in another.
    remedy: >-
      In your config, set `conda_mirror` to a mirror that you can reach, or set `https_proxy`. Without envforge, set
      conda's channel_alias.
    sources: https://github.com/1adrianb/face-alignment/issues/64
    examples: 'CondaHTTPError: HTTP 000 CONNECTION FAILED for url <https://mirror.example.com/linux-64/repodata.json>'

  index-unreachable:
    says: ['Read timed out', 'Failed to establish a new connection', 'connect timeout=', 'error sending request for url']
    near: ['pip\._vendor\.urllib3', 'Retrying \(Retry\(total=0', 'Failed to fetch: `? http']
    within: 3
    yields_to: [loopback-unreachable, proxy-unreachable, no-dns]
    cause: >-
      The package index cannot be reached, or is too slow. A mirror that is quick in one country may time out in
      another.
    remedy: >-
      In your config, set `pip_index` to an index that you can reach. For the framework, set `torch_index` or
      `paddle_index`. Or set `https_proxy`.
    sources: https://github.com/opendatalab/MinerU/issues/697
    examples:
      - "pip._vendor.urllib3.exceptions.ReadTimeoutError: HTTPSConnectionPool(host='mirror.example.com', port=443): Read timed out."
      - "cause: Failed to fetch: https://mirror.example.com/simple/six/\ncause: error sending request for url (https://mirror.example.com/simple/six/)"

  apt-unreachable:
    says: ['Could not connect to', 'Unable to connect to']
    near: ['[EW]: Failed to fetch', 'E: Unable to locate package']
    within: 10
    yields_to: [loopback-unreachable, proxy-unreachable]
    cause: apt cannot reach the base's package archive.
    remedy: >-
      Set `http_proxy` in your config, or `network: host` if only containers cannot reach the network. For a mirror,
      set `apt_mirror`.
    sources: https://github.com/moby/moby/issues/20394
    examples: 'E: Failed to fetch http://mirror.example.com/Packages  Unable to connect to mirror.example.com:http:'

  download-timed-out:
    says: ['Read timed out', 'Client\.Timeout exceeded', 'context deadline exceeded']
    yields_to: [loopback-unreachable, proxy-unreachable, registry-unreachable, conda-unreachable, index-unreachable]
    cause: A request timed out. The host cannot be reached from here, or is too slow.
    remedy: Try again. If the problem continues, use a mirror of that host, or set `https_proxy` in your config.
    sources: https://github.com/opendatalab/MinerU/issues/697
    examples: "ReadTimeout: HTTPSConnectionPool(host='models.example.com', port=443): Read timed out. (read timeout=10)"
