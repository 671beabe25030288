# clunk_add_executable, clunk_add_library and clunk_target_sources. See docs/cmake.md.
#
# clunkcc is set as the target's compiler and linker launcher, so that CMake runs
# `clunkcc --host-cc CC FLAGS...` wherever it would have run `CC FLAGS...`. Every flag, usage
# requirement and dependency file therefore works as it does for C.

function(_clunk_adopt_target target)
    if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
        message(FATAL_ERROR "OpenCLunk needs a Ninja or Makefile generator.")
    endif()
    get_property(clunkcc GLOBAL PROPERTY CLUNK_COMPILER)
    set_property(TARGET ${target} PROPERTY CXX_LINKER_LAUNCHER "${clunkcc}" --host-cc)
    if(NOT CMAKE_C_COMPILER MATCHES "/clunkcc$")
        set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER "${clunkcc}" --host-cc)
        set_property(TARGET ${target} PROPERTY C_LINKER_LAUNCHER "${clunkcc}" --host-cc)
    endif()
    add_dependencies(${target} OpenCLunk::clunkcc)

    # target_link_libraries would tie the user's own calls to one of its two signatures.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OpenCLunk::runtime)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC|OBJECT")
        set_property(TARGET ${target} APPEND PROPERTY
                     INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:OpenCLunk::runtime>")
    endif()

    foreach(source IN LISTS ARGN)
        if(source MATCHES "\\.cilk$")
            set_property(SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY LANGUAGE C)
        endif()
        if(source MATCHES "\\.(c|cilk)$")
            set_property(SOURCE "${source}" TARGET_DIRECTORY ${target}
                         APPEND PROPERTY OBJECT_DEPENDS "${clunkcc}")
        endif()
    endforeach()
endfunction()

function(clunk_add_executable target)
    add_executable(${target} ${ARGN})
    _clunk_adopt_target(${target} ${ARGN})
endfunction()

function(clunk_add_library target)
    add_library(${target} ${ARGN})
    _clunk_adopt_target(${target} ${ARGN})
endfunction()

function(clunk_target_sources target)
    list(FILTER ARGN EXCLUDE REGEX "^PRIVATE$")
    target_sources(${target} PRIVATE ${ARGN})
    _clunk_adopt_target(${target} ${ARGN})
endfunction()
