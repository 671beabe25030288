"""Wraps a program of Csmith's as one task, which gives the lifter C that nobody here thought of."""
import re
import subprocess
import tempfile

OPTIONS = ["--no-argc", "--max-funcs", "4", "--max-block-depth", "3", "--max-array-dim", "2",
           "--max-array-len-per-dim", "5", "--max-expr-complexity", "6"]

PREAMBLE = """\
#ifndef cilk_spawn
#include <cilk/cilk.h>
#endif
static void nothing(void) {}
#define SUSPEND cilk_spawn nothing(); nothing(); cilk_sync;
"""
# The recursion makes everything beneath it device code.
WRAPPER = """
static void task(int depth)
{
    if (depth)
        cilk_spawn task(depth - 1);
    else
        csmith_main();
}

int main(void)
{
    task(1);
    return 0;
}
"""


def generate_with_csmith(seed: int) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as scratch:  # Csmith leaves a file where it runs.
        text = subprocess.run(["csmith", "--seed", str(seed), *OPTIONS], cwd=scratch, check=True,
                              capture_output=True, text=True).stdout
    text = text.replace('"csmith.h"', "<csmith/csmith.h>").replace("int main (", "int csmith_main(")
    if seed % 2:  # Its functions become frame machines.
        text = re.sub(r"/\* block id: \d+ \*/", "SUSPEND", text)
    return {"part0.c": PREAMBLE + text + WRAPPER}
