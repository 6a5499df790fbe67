# A stand-in for Paddle: the same ways to build it, and a few seconds of compiling.
cmake_minimum_required(VERSION 3.18)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The type of build" FORCE)
endif()
project(paddle CXX C)

option(ON_INFER "Build the inference library" ON)
option(WITH_DISTRIBUTE "Build distributed training" OFF)
option(WITH_GPU "Use CUDA" OFF)
option(WITH_MKL "Use MKL" ON)
option(WITH_PYTHON "Build the Python package" ON)
option(WITH_TESTING "Build the tests" OFF)
set(PY_VERSION 3.8 CACHE STRING "The Python to build for")

find_package(Git REQUIRED)
# So a tree that is no git checkout does not build.
foreach(step sync "update;--init")
  execute_process(
    COMMAND git submodule ${step} --recursive WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" RESULT_VARIABLE failed)
  if(failed)
    list(GET step 0 verb)
    message(FATAL_ERROR "Failed to ${verb} submodule, please check your network !")
  endif()
endforeach()
execute_process(
  COMMAND git rev-parse HEAD WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
  OUTPUT_VARIABLE PADDLE_GIT_COMMIT OUTPUT_STRIP_TRAILING_WHITESPACE)

# The environment alone sets this: -DPADDLE_VERSION is ignored.
set(PADDLE_VERSION "$ENV{PADDLE_VERSION}")
if(NOT PADDLE_VERSION)
  set(PADDLE_VERSION 0.0.0)
endif()
message(STATUS "Paddle version is ${PADDLE_VERSION}")

# As Paddle 2 does it. Paddle 3 replaces the compiler launchers instead.
find_program(CCACHE_PATH ccache)
if(CCACHE_PATH)
  set_property(GLOBAL PROPERTY RULE_LAUNCH_COMPILE "${CCACHE_PATH}")
endif()

set(PACKAGE_NAME paddlepaddle)
set(CUDA_VERSION False)
set(CUDNN_VERSION False)
if(WITH_GPU)
  set(PACKAGE_NAME paddlepaddle-gpu)
  find_program(NVCC nvcc HINTS "$ENV{CUDA_HOME}/bin" REQUIRED)
  execute_process(COMMAND "${NVCC}" --version OUTPUT_VARIABLE banner)
  string(REGEX MATCH "release ([0-9]+\\.[0-9]+)" banner "${banner}")
  set(CUDA_VERSION ${CMAKE_MATCH_1})
  find_file(CUDNN_HEADER cudnn_version.h HINTS "${CUDNN_ROOT}/include" "$ENV{CUDA_HOME}/include" REQUIRED)
  file(STRINGS "${CUDNN_HEADER}" parts REGEX "define CUDNN_(MAJOR|MINOR|PATCHLEVEL) ")
  string(REGEX MATCHALL "[0-9]+" parts "${parts}")
  list(JOIN parts . CUDNN_VERSION)
  add_subdirectory(paddle/phi/kernels/gpu)
endif()

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_FLAGS_RELWITHDEBINFO "-O3 -g -DNDEBUG")
string(APPEND CMAKE_CXX_FLAGS " -Wall -Wextra -Werror")
include_directories("${PROJECT_SOURCE_DIR}")

add_subdirectory(third_party/glog)
add_subdirectory(paddle)
if(WITH_PYTHON)
  add_subdirectory(python)
endif()
