# Too late for whatever project() reads, such as CMAKE_PROJECT_TOP_LEVEL_INCLUDES.
execute_process(
  COMMAND "${Python_EXECUTABLE}" -c "import os; print(*os.environ, sep=';', end='')" OUTPUT_VARIABLE names)
list(FILTER names INCLUDE REGEX "^(USE|BUILD|CMAKE)_")
foreach(name IN LISTS names)
  # Until 2.14 the environment loses to anything that is set already.
  if(NOT DEFINED ${name} OR release VERSION_GREATER_EQUAL 2.14)
    set(${name} "$ENV{${name}}" CACHE STRING "From environment" FORCE)
  endif()
endforeach()
