// A matrix product through the spec API. The matrices are parameters, and each task's argument is
// a square block of the product, which it splits in four until one element is left.
//
//     clunkcc matmul.c -o matmul && ./matmul
#include <clunk/spec.h>
#include <stdio.h>

enum { N = 64 }; // A power of two.

typedef struct {
    int row, column, size;
} Block;

static const char *const source =
    "typedef struct { int row, column, size; } Block;\n"
    "\n"
    "kernel void matmul(int n, global const float *a, global const float *b, global float *c,\n"
    "                   uint max_tid, global const Block *blocks, global char *no_result,\n"
    "                   global int *spawn, global Block *children)\n"
    "{\n"
    "    size_t tid = get_global_id(0);\n"
    "    if (tid >= max_tid)\n"
    "        return;\n"
    "    Block block = blocks[tid];\n"
    "    if (block.size == 1) {\n"
    "        float dot = 0;\n"
    "        for (int k = 0; k < n; k++)\n"
    "            dot += a[block.row * n + k] * b[k * n + block.column];\n"
    "        c[block.row * n + block.column] = dot;\n"
    "        return;\n"
    "    }\n"
    "    spawn[tid] = 1;\n"
    "    int size = block.size / 2;\n"
    "    for (int i = 0; i < 4; i++)\n"
    "        children[4 * tid + i] =\n"
    "            (Block){block.row + i / 2 * size, block.column + i % 2 * size, size};\n"
    "}\n";

static float a[N][N], b[N][N], c[N][N];

static ClunkCode multiply(ClunkContext *context)
{
    int n = N;
    Block whole = {0, 0, N};
    ClunkSpec *spec = clunk_spec_create(context);
    clunk_spec_set_kernel(spec, "matmul", 4, 0, NULL);
    clunk_spec_add_value(spec, &n, sizeof n);
    clunk_spec_add_read_buffer(spec, a, sizeof a);
    clunk_spec_add_read_buffer(spec, b, sizeof b);
    clunk_spec_add_write_buffer(spec, c, sizeof c);
    clunk_spec_add_argument(spec, &whole, sizeof whole);
    ClunkCode code = clunk_spec_run(spec, NULL);
    clunk_spec_destroy(spec);
    return code;
}

// The entries are small integers, so the products are exact.
static int count_correct(void)
{
    int correct = 0;
    for (int i = 0; i < N * N; i++) {
        float dot = 0;
        for (int k = 0; k < N; k++)
            dot += a[i / N][k] * b[k][i % N];
        correct += c[i / N][i % N] == dot;
    }
    return correct;
}

int main(void)
{
    for (int i = 0; i < N * N; i++) {
        a[i / N][i % N] = (float)(i * 37 % 101);
        b[i / N][i % N] = (float)(i * 53 % 89);
    }
    ClunkContext *context;
    ClunkCode code = clunk_context_open(&context);
    if (code == CLUNK_OK)
        code = clunk_context_build(context, &source, 1, NULL);
    if (code == CLUNK_OK)
        code = multiply(context);
    if (code == CLUNK_OK)
        printf("%d of %d elements are correct\n", count_correct(), N * N);
    else
        fprintf(stderr, "matmul: %s\n", clunk_context_message(context));
    clunk_context_close(context);
    return code != CLUNK_OK;
}
