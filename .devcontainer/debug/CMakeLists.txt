# Builds the one file that SOURCE names, against libtorch where the image has it.
cmake_minimum_required(VERSION 3.24)
project(program C CXX)
set(CMAKE_CXX_STANDARD 17)
if(SOURCE MATCHES "\\.cu$")
  enable_language(CUDA)
endif()

add_executable(program "${SOURCE}")
if(DEFINED ENV{Torch_DIR} AND NOT SOURCE MATCHES "\\.c$")
  find_package(Torch REQUIRED)
  target_link_libraries(program PRIVATE ${TORCH_LIBRARIES})
  # Its headers need its own standard, which it does not hand on.
  get_target_property(standard torch CXX_STANDARD)
  if(standard GREATER CMAKE_CXX_STANDARD)
    set_target_properties(program PROPERTIES CXX_STANDARD ${standard} CUDA_STANDARD ${standard})
  endif()
endif()
