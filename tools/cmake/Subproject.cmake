# An outer project's settings are for its own code. This undoes, beneath our folder, those that
# would slow the runtime, hide its malloc, change the compiler's arithmetic or move our files.

add_compile_options(-O2 -fno-fast-math -fno-lto -fvisibility=default)
add_link_options(-O2 -fno-fast-math)
if(NOT CLUNK_WERROR)
    add_compile_options(-w)
endif()

# Empty, since unsetting one would uncover the cache's.
foreach(name C_CLANG_TIDY INTERPROCEDURAL_OPTIMIZATION UNITY_BUILD)
    set(CMAKE_${name} "")
endforeach()
foreach(configuration IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${configuration}" configuration)
    set(CMAKE_${configuration}_POSTFIX "")
    set(CMAKE_INTERPROCEDURAL_OPTIMIZATION_${configuration} OFF)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY_${configuration} "${PROJECT_BINARY_DIR}/bin")
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY_${configuration} "${PROJECT_BINARY_DIR}/lib")
endforeach()
