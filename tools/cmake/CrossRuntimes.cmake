# Builds the runtime and the tools' libraries with each of CLUNK_CROSS_COMPILERS. They go into
# lib/clunk-ARCHITECTURE, where clunkcc looks if its host compiler is for that architecture.

function(ask_for_architecture result)
    execute_process(COMMAND ${ARGN} -dumpmachine OUTPUT_VARIABLE target ERROR_QUIET)
    if(NOT target MATCHES "^([^-]+)-")
        message(FATAL_ERROR "The C compiler '${ARGN}' is missing, or does not answer -dumpmachine.")
    endif()
    set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

separate_arguments(first_words UNIX_COMMAND "${CMAKE_C_COMPILER_ARG1}")
ask_for_architecture(own_architecture "${CMAKE_C_COMPILER}" ${first_words})
set_property(SOURCE compiler/driver/toolchain.c DIRECTORY compiler
             PROPERTY COMPILE_DEFINITIONS CLUNK_ARCHITECTURE="${own_architecture}")

include(ExternalProject)
foreach(compiler IN LISTS CLUNK_CROSS_COMPILERS)
    ask_for_architecture(architecture "${compiler}")
    set(name clunk-${architecture})
    set(folder "${PROJECT_BINARY_DIR}/cross/${architecture}")
    ExternalProject_Add(${name}
        SOURCE_DIR "${PROJECT_SOURCE_DIR}" PREFIX "${folder}" BINARY_DIR "${folder}"
        CMAKE_ARGS -DCLUNK_RUNTIME_ONLY=ON -DCLUNK_WERROR=${CLUNK_WERROR}
                   -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=${architecture}
                   "-DCMAKE_C_COMPILER=${compiler}" "-DOpenCL_INCLUDE_DIR=${OpenCL_INCLUDE_DIR}"
        BUILD_ALWAYS ON INSTALL_COMMAND "")
    add_dependencies(clunkcc ${name})
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    file(CREATE_LINK "../cross/${architecture}/lib" "${PROJECT_BINARY_DIR}/lib/${name}" SYMBOLIC)
    if(CLUNK_INSTALL)
        install(DIRECTORY "${folder}/lib/" DESTINATION lib/${name})
    endif()
endforeach()
