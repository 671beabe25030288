# Each layer is an object library, so that it can be linked and tested without those above it.
set(objects "")
foreach(layer support os heap threads device residency levels exec builder jobs policy abi)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*.c")
    list(FILTER sources EXCLUDE REGEX "/(builder/main|builder/launch|device/list)\\.c$")
    if(NOT sources)
        continue()
    endif()
    add_library(runtime_${layer} OBJECT ${sources})
    set_target_properties(runtime_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    target_include_directories(runtime_${layer}
        PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
    # A program cannot replace the runtime's own functions, so they may be inlined into malloc.
    target_compile_options(runtime_${layer} PRIVATE -fno-semantic-interposition)
    target_include_directories(runtime_${layer} SYSTEM PUBLIC "${OpenCL_INCLUDE_DIR}")
    target_link_libraries(runtime_${layer} PUBLIC ${CMAKE_DL_LIBS})
    list(APPEND objects $<TARGET_OBJECTS:runtime_${layer}>)
endforeach()

# These run inside malloc, which a sanitizer calls before instrumented code can work.
set_source_files_properties(
    heap/adopted.c heap/allocator.c heap/block_map.c heap/blocks.c heap/filter.c
    heap/heap.c os/in_runtime.c os/interpose/threads.c threads/owned_locks.c
    PROPERTIES COMPILE_OPTIONS -fno-sanitize=address,thread)

# Each shared library with Cilk has a copy of the runtime. Programs use the first, but its malloc
# passes calls on to the next copy's, which must not come back to the first through these.
set_property(SOURCE heap/adopted.c heap/allocator.c heap/blocks.c
             APPEND PROPERTY COMPILE_OPTIONS -fvisibility=hidden)

# The builder is a program of its own, which the runtime carries as data. It takes from the layers
# only what it calls. The C library goes first, or that would include their malloc.
add_library(clunk_builder_parts STATIC ${objects})
add_executable(clunk_builder builder/main.c)
target_include_directories(clunk_builder PRIVATE
    $<TARGET_PROPERTY:runtime_builder,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(clunk_builder PRIVATE c clunk_builder_parts m ${CMAKE_DL_LIBS})
target_link_options(clunk_builder PRIVATE -s)
set(builder_file "${CMAKE_CURRENT_BINARY_DIR}/builder.bin")
add_custom_command(OUTPUT "${builder_file}"
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:clunk_builder> "${builder_file}"
    DEPENDS clunk_builder
    VERBATIM)
set_source_files_properties(builder/launch.c PROPERTIES
    OBJECT_DEPENDS "${builder_file}" COMPILE_DEFINITIONS "CLUNK_BUILDER_FILE=\"${builder_file}\"")

add_library(clunk STATIC ${objects} builder/launch.c "${builder_file}")
set_target_properties(clunk PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(clunk PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
set_target_properties(clunk PROPERTIES ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
target_include_directories(clunk PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(clunk PUBLIC ${CMAKE_DL_LIBS})

# For clunkcc --list-devices, linked as the builder is.
add_executable(clunk-devices device/list.c)
target_include_directories(clunk-devices PRIVATE
    $<TARGET_PROPERTY:runtime_device,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(clunk-devices PRIVATE c clunk_builder_parts m ${CMAKE_DL_LIBS})

add_subdirectory(tools)
