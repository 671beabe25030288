find_package(cmocka REQUIRED CONFIG)

foreach(folder compiler driver runtime)
    if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/unit/${folder}/CMakeLists.txt")
        add_subdirectory(unit/${folder})
    endif()
endforeach()
