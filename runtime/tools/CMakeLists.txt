# Each folder is the library of one tool, which defines the hooks of <clunk/tool.h>. Only programs
# that ask for the tool link it, and they do not link the runtime.
set(tools span)

# libbacktrace comes with most builds of gcc, in its own folders.
find_path(Backtrace_HEADER_DIR backtrace.h
          HINTS ${CMAKE_C_IMPLICIT_LINK_DIRECTORIES} PATH_SUFFIXES include)
if(Backtrace_HEADER_DIR)
    list(APPEND tools races)
else()
    message(WARNING "Without libbacktrace's backtrace.h, clunkcc will refuse -fsanitize=cilk.")
endif()

foreach(tool IN LISTS tools)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${tool}/*.c")
    add_library(clunk-${tool} STATIC ${sources})
    target_include_directories(clunk-${tool} PRIVATE .. "${PROJECT_SOURCE_DIR}/include")
    set_target_properties(clunk-${tool} PROPERTIES
        POSITION_INDEPENDENT_CODE ON ARCHIVE_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/lib>")
    # These are linked into the user's programs, however OpenCLunk itself is built.
    target_compile_options(clunk-${tool} PRIVATE -O2 -fno-sanitize=all -fno-semantic-interposition)
    add_dependencies(clunk clunk-${tool})
    if(CLUNK_INSTALL)
        install(TARGETS clunk-${tool} ARCHIVE DESTINATION lib)
    endif()
endforeach()

if(TARGET clunk-races)
    add_subdirectory(races)
endif()
