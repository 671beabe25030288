find_package(cmocka REQUIRED CONFIG)

foreach(folder compiler driver runtime)
    add_subdirectory(unit/${folder})
endforeach()

# lit needs psutil to time a test out, and the first Python on the PATH may not have it.
function(check_has_psutil result python)
    execute_process(COMMAND "${python}" -c "import psutil" RESULT_VARIABLE status ERROR_QUIET)
    if(NOT status EQUAL 0)
        set(${result} FALSE PARENT_SCOPE)
    endif()
endfunction()
find_program(CLUNK_PYTHON python3 HINTS /usr/bin VALIDATOR check_has_psutil REQUIRED)
find_program(CLUNK_LIT NAMES lit.py lit HINTS "${CLUNK_LLVM_ROOT}/build/utils/lit" REQUIRED)
find_program(CLUNK_FILECHECK FileCheck HINTS "${CLUNK_LLVM_ROOT}/bin" REQUIRED)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
# Runs chosen tests, as in `build/test/lit -v test/driver`.
configure_file(lit.in lit @ONLY FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE)

add_test(NAME lit COMMAND "${CMAKE_CURRENT_BINARY_DIR}/lit" -sv "${CMAKE_CURRENT_SOURCE_DIR}")
set_tests_properties(lit PROPERTIES RUN_SERIAL ON)
