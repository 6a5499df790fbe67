# Like Paddle, this looks for NCCL and CUPTI only where it is told to, and goes on without CUPTI.
find_path(NCCL_INCLUDE_DIR nccl.h PATHS "${NCCL_ROOT}/include" NO_DEFAULT_PATH REQUIRED)
find_path(CUPTI_INCLUDE_DIR cupti.h PATHS "${CUPTI_ROOT}/include" NO_DEFAULT_PATH)
find_library(CUPTI_LIBRARY libcupti.so PATHS "${CUPTI_ROOT}/lib64" "${CUPTI_ROOT}/lib" NO_DEFAULT_PATH)
message(STATUS "CUPTI: ${CUPTI_INCLUDE_DIR} ${CUPTI_LIBRARY}")

set(CMAKE_CUDA_ARCHITECTURES OFF)
enable_language(CUDA)
add_executable(host_code host_code.cu)

include(ExternalProject)
ExternalProject_Add(flashattn
  SOURCE_DIR "${PROJECT_SOURCE_DIR}/third_party/flashattn"
  CMAKE_ARGS -DCMAKE_CUDA_COMPILER_LAUNCHER=${CMAKE_CUDA_COMPILER_LAUNCHER} "-DARCHS=${CUDA_ARCH_BIN}"
  INSTALL_COMMAND "")
