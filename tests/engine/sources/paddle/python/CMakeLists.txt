set(Python_EXECUTABLE ${PYTHON_EXECUTABLE})
find_package(Python ${PY_VERSION} REQUIRED COMPONENTS Interpreter)
find_program(PATCHELF_EXECUTABLE patchelf)
if(NOT PATCHELF_EXECUTABLE)
  message(FATAL_ERROR "patchelf not found, please install it.")
endif()

configure_file(setup.py.in setup.py @ONLY)
configure_file(version.py.in paddle/version.py @ONLY)
# Other builds keep the paths of the build folder.
if(CMAKE_BUILD_TYPE STREQUAL "Release")
  set(relocate COMMAND "${PATCHELF_EXECUTABLE}" --set-rpath $ORIGIN/../libs/ paddle/base/libpaddle.so)
endif()
add_custom_command(
  OUTPUT .timestamp
  COMMAND mkdir -p paddle/base paddle/libs
  COMMAND cp "${CMAKE_CURRENT_SOURCE_DIR}/paddle/__init__.py" paddle
  COMMAND cp $<TARGET_FILE:paddle> paddle/base
  COMMAND cp $<TARGET_FILE:phi> paddle/libs
  ${relocate}
  COMMAND rm -rf build
  COMMAND "${Python_EXECUTABLE}" setup.py --quiet bdist_wheel
  COMMAND touch .timestamp
  DEPENDS paddle phi "${CMAKE_CURRENT_SOURCE_DIR}/paddle/__init__.py"
          "${CMAKE_CURRENT_BINARY_DIR}/setup.py" "${CMAKE_CURRENT_BINARY_DIR}/paddle/version.py"
  COMMENT "Packing the wheel"
  VERBATIM)
add_custom_target(paddle_python ALL DEPENDS .timestamp)
