cmake_minimum_required(VERSION 3.25)
project(Outside C)

if(CHECKOUT)
    add_subdirectory("${CHECKOUT}" openclunk)
elseif(REPOSITORY)
    include(FetchContent)
    FetchContent_Declare(OpenCLunk GIT_REPOSITORY "${REPOSITORY}" GIT_TAG main)
    FetchContent_MakeAvailable(OpenCLunk)
else()
    find_package(OpenCLunk REQUIRED)
endif()

add_library(settings INTERFACE)
target_include_directories(settings INTERFACE include)
target_compile_definitions(settings INTERFACE "LABEL=\"the leaves\"")

clunk_add_library(tree STATIC tree.c leaf.c)
target_link_libraries(tree PUBLIC settings)
target_compile_options(tree PRIVATE -Werror=host-only)

# An ordinary target gets the runtime through the library, and is linked by clunkcc.
add_executable(count count.c)
target_link_libraries(count tree)

clunk_add_executable(fib fib.cilk)

add_executable(added)
clunk_target_sources(added PRIVATE fib.cilk)
