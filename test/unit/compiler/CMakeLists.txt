add_library(compiler_fixture STATIC fixture.c)
target_link_libraries(compiler_fixture PUBLIC clunk_source cmocka)

foreach(name diagnostics graph process rewriter tokens)
    add_executable(compiler_${name}_test ${name}_test.c)
    target_link_libraries(compiler_${name}_test PRIVATE compiler_fixture)
    add_test(NAME compiler/${name} COMMAND compiler_${name}_test)
endforeach()

# For the lit tests that run passes on the IR's text.
add_executable(clunk-opt clunk_opt.c)
target_link_libraries(clunk-opt PRIVATE clunk_pipeline)
set_target_properties(clunk-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/test")
