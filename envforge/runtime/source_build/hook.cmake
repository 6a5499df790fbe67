# A toolchain file that sets no toolchain. It gives chosen files their symbols, and notes what became of each switch.

# CMake reads it several times, and for nested projects too.
get_property(envforge_is_hooked GLOBAL PROPERTY ENVFORGE_IS_HOOKED)
if(envforge_is_hooked OR NOT CMAKE_SOURCE_DIR STREQUAL "/opt/source")
  return()
endif()
set_property(GLOBAL PROPERTY ENVFORGE_IS_HOOKED TRUE)

function(envforge_recipe result operation)
  file(READ "/opt/envforge/source/recipe.json" recipe)
  string(JSON value ${operation} "${recipe}" ${ARGN})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# A source file's properties hold only in the folder that they are set for.
function(envforge_add_symbols folder files)
  set_property(SOURCE ${files} DIRECTORY "${folder}" APPEND PROPERTY COMPILE_OPTIONS -g -O0 -U_FORTIFY_SOURCE)
  get_property(inner DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(next IN LISTS inner)
    envforge_add_symbols("${next}" "${files}")
  endforeach()
endfunction()

function(envforge_choose_symbols count)
  set(files "")
  foreach(number RANGE 1 ${count})
    math(EXPR index "${number} - 1")
    envforge_recipe(file GET symbols ${index})
    # torch compiles a CPU kernel through one generated file for each instruction set.
    file(GLOB copies "${CMAKE_BINARY_DIR}/${file}.*.cpp")
    list(APPEND files "${CMAKE_SOURCE_DIR}/${file}" ${copies})
  endforeach()
  envforge_add_symbols("${CMAKE_SOURCE_DIR}" "${files}")
endfunction()

# The cache will not do, as a switch is often turned off by a plain variable of its name.
function(envforge_note_switches)
  set(lines "")
  envforge_recipe(count LENGTH read_back)
  foreach(number RANGE 1 ${count})
    math(EXPR index "${number} - 1")
    envforge_recipe(switch MEMBER read_back ${index})
    envforge_recipe(variable GET read_back ${switch})
    if(NOT DEFINED ${variable})
      set(variable ${switch})
    endif()
    get_property(type CACHE ${switch} PROPERTY TYPE)
    # Newer torch caches every USE_ variable with this help, which only an option() of that name replaces.
    get_property(help CACHE ${switch} PROPERTY HELPSTRING)
    if(DEFINED ${variable} AND NOT type STREQUAL "UNINITIALIZED" AND NOT help STREQUAL "From environment")
      string(APPEND lines "${switch}=${${variable}}\n")
    endif()
  endforeach()
  file(WRITE "/opt/envforge/source/configured.txt" "${lines}")
endfunction()

envforge_recipe(envforge_chosen LENGTH symbols)
if(envforge_chosen)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-g0>")
  cmake_language(DEFER CALL envforge_choose_symbols ${envforge_chosen})
endif()
cmake_language(DEFER CALL envforge_note_switches)
