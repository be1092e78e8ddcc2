# Tests that compare the programs with other libraries. They report a skip where theirs is missing.

find_program(VOXFILT_TEST_PYTHON python3 NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH
             DOC "A Python with the packages of test/requirements.txt")

# The script gets the command line's path and any further arguments, and exits with 77 to skip.
function(voxfilt_python_test name script)
  if(VOXFILT_TEST_PYTHON)
    add_test(NAME ${name}
             COMMAND ${VOXFILT_TEST_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:voxfilt_cli> ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endfunction()
