add_library(phi SHARED phi/core/dense_tensor.cc phi/kernels/cpu/elementwise_add_kernel.cc)
target_link_libraries(phi PRIVATE glog)

if(WITH_PYTHON)
  add_library(paddle SHARED fluid/pybind/pybind.cc)
  target_link_libraries(paddle PRIVATE phi)
  target_compile_definitions(paddle PRIVATE
    HAS_CUDA=$<BOOL:${WITH_GPU}> HAS_DISTRIBUTE=$<BOOL:${WITH_DISTRIBUTE}>)
endif()

if(ON_INFER)
  add_library(paddle_inference SHARED fluid/inference/api/api.cc)
  target_link_libraries(paddle_inference PRIVATE phi)
  target_compile_definitions(paddle_inference PRIVATE
    VERSION="${PADDLE_VERSION}" COMMIT="${PADDLE_GIT_COMMIT}")

  set(out "${PROJECT_BINARY_DIR}/paddle_inference_install_dir")
  file(WRITE "${out}/version.txt"
    "Paddle version: ${PADDLE_VERSION}\nGIT COMMIT ID: ${PADDLE_GIT_COMMIT}\n"
    "WITH_MKL: ${WITH_MKL}\nWITH_GPU: ${WITH_GPU}\n")
  if(WITH_GPU)
    string(REGEX MATCH "^[0-9]+\\.[0-9]+" cudnn "${CUDNN_VERSION}")
    file(APPEND "${out}/version.txt" "CUDA version: ${CUDA_VERSION}\nCUDNN version: v${cudnn}\n")
  endif()
  add_custom_target(inference_lib_dist ALL
    COMMAND mkdir -p "${out}/paddle/include" "${out}/paddle/lib" "${out}/third_party/install/glog/lib"
    COMMAND cp "${CMAKE_CURRENT_SOURCE_DIR}/fluid/inference/api/paddle_inference_api.h" "${out}/paddle/include"
    COMMAND cp $<TARGET_FILE:paddle_inference> $<TARGET_FILE:phi> "${out}/paddle/lib"
    COMMAND cp $<TARGET_FILE:glog> "${out}/third_party/install/glog/lib"
    COMMAND cp "${PROJECT_BINARY_DIR}/CMakeCache.txt" "${out}"
    VERBATIM)
  if(WITH_GPU)
    add_dependencies(inference_lib_dist flashattn host_code)
  endif()
endif()
