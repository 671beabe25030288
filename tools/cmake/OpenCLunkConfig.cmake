# Read by find_package(OpenCLunk), from a build tree or an installation. See docs/cmake.md.

if(CMAKE_VERSION VERSION_LESS 3.25)
    set(OpenCLunk_FOUND FALSE)
    set(OpenCLunk_NOT_FOUND_MESSAGE "OpenCLunk needs CMake 3.25 or later.")
    return()
endif()

if(NOT TARGET OpenCLunk::runtime)
    block()
        # Real, because /lib may be a link to /usr/lib.
        get_filename_component(package "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
        get_filename_component(prefix "${package}/../../.." ABSOLUTE)

        add_executable(OpenCLunk::clunkcc IMPORTED)
        set_target_properties(OpenCLunk::clunkcc PROPERTIES
            IMPORTED_LOCATION "${prefix}/bin/clunkcc")
        set_property(GLOBAL PROPERTY CLUNK_COMPILER "${prefix}/bin/clunkcc")

        set(libraries "${prefix}/lib")
        if(EXISTS "${libraries}/clunk-${CMAKE_SYSTEM_PROCESSOR}")
            string(APPEND libraries "/clunk-${CMAKE_SYSTEM_PROCESSOR}")
        endif()

        # Not SYSTEM, because clunkcc does not translate system headers.
        add_library(OpenCLunk::runtime STATIC IMPORTED)
        set_target_properties(OpenCLunk::runtime PROPERTIES
            IMPORTED_LOCATION "${libraries}/libclunk.a"
            INTERFACE_INCLUDE_DIRECTORIES "${prefix}/include/openclunk"
            INTERFACE_LINK_LIBRARIES "m;pthread;dl"
            SYSTEM OFF)
    endblock()
endif()

include("${CMAKE_CURRENT_LIST_DIR}/OpenCLunkFunctions.cmake")
