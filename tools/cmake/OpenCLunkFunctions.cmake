# clunk_add_executable, clunk_add_library and clunk_target_sources. See docs/cmake.md.
#
# clunkcc is set as the target's compiler and linker launcher, so that CMake runs
# `clunkcc --host-cc CC FLAGS...` wherever it would have run `CC FLAGS...`. Every flag, usage
# requirement and dependency file therefore works as it does for C.

# The link finishes the kernels whose tasks need several files.
function(_clunk_adopt_link target)
    get_property(clunkcc GLOBAL PROPERTY CLUNK_COMPILER)
    if(NOT CMAKE_CXX_COMPILER MATCHES "/clunk\\+\\+$")
        set_property(TARGET ${target} PROPERTY CXX_LINKER_LAUNCHER "${clunkcc}" --host-cc)
    endif()
    if(NOT CMAKE_C_COMPILER MATCHES "/clunkcc$")
        set_property(TARGET ${target} PROPERTY C_LINKER_LAUNCHER "${clunkcc}" --host-cc)
    endif()
    # An imported one is visible only beneath its find_package, and needs no building.
    if(TARGET OpenCLunk::clunkcc)
        add_dependencies(${target} OpenCLunk::clunkcc)
    endif()
endfunction()

# Whether a static or object library with Cilk in it goes into the target, however indirectly.
function(_clunk_takes_in_cilk target result)
    set(seen "")
    get_property(waiting TARGET ${target} PROPERTY LINK_LIBRARIES)
    while(NOT "${waiting}" STREQUAL "")
        list(POP_FRONT waiting library)
        string(REGEX REPLACE "^\\$<(LINK_ONLY|BUILD_INTERFACE):(.*)>$" "\\2" library "${library}")
        if(library STREQUAL "OpenCLunk::runtime")
            set(${result} TRUE PARENT_SCOPE)
            return()
        elseif(TARGET "${library}" AND NOT library IN_LIST seen)
            list(APPEND seen "${library}")
            get_property(more TARGET "${library}" PROPERTY INTERFACE_LINK_LIBRARIES)
            list(APPEND waiting ${more})
        endif()
    endwhile()
    set(${result} FALSE PARENT_SCOPE)
endfunction()

function(_clunk_adopt_links_beneath folder)
    get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
    foreach(target IN LISTS targets)
        get_property(launcher TARGET ${target} PROPERTY C_LINKER_LAUNCHER)
        _clunk_takes_in_cilk(${target} has_cilk)
        if(has_cilk AND NOT launcher)
            _clunk_adopt_link(${target})
        endif()
    endforeach()
    get_property(folders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(inner IN LISTS folders)
        _clunk_adopt_links_beneath("${inner}")
    endforeach()
endfunction()

function(_clunk_adopt_target target)
    if(NOT CMAKE_GENERATOR MATCHES "Ninja|Makefiles")
        message(FATAL_ERROR "OpenCLunk needs a Ninja or Makefile generator.")
    endif()
    get_property(clunkcc GLOBAL PROPERTY CLUNK_COMPILER)
    if(NOT CMAKE_C_COMPILER MATCHES "/clunkcc$")
        set_property(TARGET ${target} PROPERTY C_COMPILER_LAUNCHER "${clunkcc}" --host-cc)
    endif()
    # C++ keeps its own launcher, so <cilk/cilk.h> is told directly.
    set_property(TARGET ${target} APPEND PROPERTY COMPILE_DEFINITIONS
                 "$<$<COMPILE_LANGUAGE:CXX>:CLUNK_REFUSES_KEYWORDS>")
    _clunk_adopt_link(${target})

    # target_link_libraries would tie the user's own calls to one of its two signatures.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES OpenCLunk::runtime)
    get_target_property(type ${target} TYPE)
    if(type MATCHES "STATIC|OBJECT")
        set_property(TARGET ${target} APPEND PROPERTY
                     INTERFACE_LINK_LIBRARIES "$<LINK_ONLY:OpenCLunk::runtime>")
        # Only at the end is it known which ordinary targets link this one.
        cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CANCEL_CALL clunk_links)
        cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" ID clunk_links
                       CALL _clunk_adopt_links_beneath "${CMAKE_SOURCE_DIR}")
    endif()

    foreach(source IN LISTS ARGN)
        if(source MATCHES "\\.(cilk|CILK)$")
            # A unity build would include it in a .c file.
            set_source_files_properties("${source}" TARGET_DIRECTORY ${target}
                                        PROPERTIES LANGUAGE C SKIP_UNITY_BUILD_INCLUSION ON)
        endif()
        if(source MATCHES "\\.(c|cilk|CILK)$")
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
