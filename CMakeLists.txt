cmake_minimum_required(VERSION 3.25)
project(OpenCLunk VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Cilk-to-OpenCL compiler and runtime")

option(CLUNK_TESTS "Build the tests, which need cmocka, lit and FileCheck" OFF)
option(CLUNK_WERROR "Treat warnings in OpenCLunk's own code as errors" OFF)
option(CLUNK_INSTALL "Let cmake --install install OpenCLunk" ${PROJECT_IS_TOP_LEVEL})
set(CLUNK_CROSS_COMPILERS "" CACHE STRING "C compilers for whose targets to build the runtime too")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
elseif(NOT PROJECT_IS_TOP_LEVEL)
    include(tools/cmake/Subproject.cmake)
endif()
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${CLUNK_WERROR}>:-Werror>)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/tools/cmake")
# Only the headers: the runtime loads the library when it needs it.
find_path(OpenCL_INCLUDE_DIR CL/cl.h REQUIRED)

add_subdirectory(runtime)
if(CLUNK_RUNTIME_ONLY) # See CrossRuntimes.cmake.
    return()
endif()

find_package(LibClang 18 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LibElf REQUIRED IMPORTED_TARGET libelf)
add_subdirectory(compiler)
include(CrossRuntimes)
include(Packaging)

if(CLUNK_TESTS)
    enable_testing()
    add_subdirectory(test)
endif()
