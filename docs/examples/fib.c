// Fibonacci numbers through the spec API.
//
//     clunkcc fib.c -o fib && ./fib 25
#include <clunk/spec.h>
#include <stdio.h>
#include <stdlib.h>

static const char *const source =
    "kernel void fib(uint max_tid, global const int *n, global long *result,\n"
    "                global int *spawn, global int *child_n)\n"
    "{\n"
    "    size_t tid = get_global_id(0);\n"
    "    if (tid >= max_tid)\n"
    "        return;\n"
    "    if (n[tid] < 2) {\n"
    "        result[tid] = n[tid];\n"
    "        return;\n"
    "    }\n"
    "    spawn[tid] = 1;\n"
    "    child_n[2 * tid] = n[tid] - 1;\n"
    "    child_n[2 * tid + 1] = n[tid] - 2;\n"
    "}\n";

static void add(void *result, const void *children, unsigned count, void *data)
{
    (void)data;
    for (unsigned i = 0; i < count; i++)
        *(long *)result += ((const long *)children)[i];
}

static ClunkCode fib(ClunkContext *context, int n, long *result)
{
    ClunkSpec *spec = clunk_spec_create(context);
    clunk_spec_set_kernel(spec, "fib", 2, sizeof *result, add);
    clunk_spec_add_argument(spec, &n, sizeof n);
    ClunkCode code = clunk_spec_run(spec, result);
    clunk_spec_destroy(spec);
    return code;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 19;
    long result = 0;
    ClunkContext *context;
    ClunkCode code = clunk_context_open(&context);
    if (code == CLUNK_OK)
        code = clunk_context_build(context, &source, 1, NULL);
    if (code == CLUNK_OK)
        code = fib(context, n, &result);
    if (code == CLUNK_OK)
        printf("fib(%d) = %ld\n", n, result);
    else
        fprintf(stderr, "fib: %s\n", clunk_context_message(context));
    clunk_context_close(context);
    return code != CLUNK_OK;
}
