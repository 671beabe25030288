"""The kinds of memory that an array may lie in."""
from random import Random

from .code import Program, block

# In bytes. Objects under 4 KiB, and objects over 256 KiB, each reach a device in their own way.
SIZES = [0, 1000, 6000, 6000, 40000, 300000]

MALLOCS = ["malloc", "malloc", "calloc", "aligned_alloc", "posix_memalign"]
VARIABLES = ["static", "stack"]
MAPPINGS = ["anonymous mapping", "private file", "shared file", "two mappings"]
FROM_TASK = "task's block"

MAPPING_HELPERS = """\
#include <stdint.h>
#include <sys/mman.h>

static char *map_memory(long size)
{
    return mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static char *map_file(char *address, long size, int flags)
{
    FILE *file = tmpfile();
    if (fseek(file, size - 1, SEEK_SET) || putc(0, file) == EOF || fflush(file))
        abort();
    return mmap(address, size, PROT_READ | PROT_WRITE, flags, fileno(file), 0);
}

/* The seam lies in the middle of the array. */
static char *map_two(long size)
{
    long half = (size / 2 / 4096 + 1) * 4096;
    char *first = map_memory(2 * half);
    return map_file(first + half, half, MAP_PRIVATE | MAP_FIXED) - size / 128 * 64;
}
"""


class Memory:
    """Writes the host code that makes arrays."""

    def __init__(self, random: Random, name: str, program: Program) -> None:
        self.random, self.name, self.program = random, name, program
        self.used: set[str] = set()
        self.arrays = 0

    def allocation(self, kind: str, size: str) -> list[str]:
        """Leaves the address in `block`."""
        header = self.random.choice([0, 64, 64, 1024])
        if kind == "posix_memalign":
            return [f"if (posix_memalign(&block, 128, {size})) abort();"]
        if kind == FROM_TASK:
            return [f"block = spawn {self.allocating_task()}({size}, 1);", "sync;"]
        flags = "MAP_SHARED" if kind == "shared file" else "MAP_PRIVATE"
        calls = {"malloc": f"malloc({size})", "calloc": f"calloc({size}, 1)",
                 "aligned_alloc": f"aligned_alloc(256, ({size} + 255) / 256 * 256)",
                 "anonymous mapping": f"map_memory({size} + {header}) + {header}",
                 "two mappings": f"map_two({size})"}
        in_file = f"map_file(0, {size} + {header}, {flags}) + {header}"
        return [f"block = {calls.get(kind, in_file)};"]

    def allocating_task(self) -> str:
        name = f"{self.name}_allocate"
        if FROM_TASK not in self.used:
            self.program.define(f"cilk void *{name}(long size, int depth)", [
                "void *block;", "if (!depth) return malloc(size);",
                f"block = spawn {name}(size, depth - 1);", "sync;", "return block;"])
        return name

    def array(self, kind: str, element: str, length: int, fill: str, into: str) -> list[str]:
        """Runs `into`, with @ for the array. `fill` assigns to @, the element whose index is i.

        The driver is left with no pointer but those that `into` stores."""
        self.arrays += 1
        name, size = f"{self.name}_array{self.arrays}", f"{length} * sizeof({element})"
        filling = [f"for (long i = 0; i < {length}; i++) {{ {fill.replace('@', 'array[i]')} }}"]
        if kind == "constant":
            member = fill.split()[0].removeprefix("@")
            indices = {length - 1, *self.random.choices(range(length), k=8)}
            values = ", ".join(f"[{i}]{member} = {i % 99 + 1}" for i in sorted(indices))
            self.program.variables.append(f"const {element} {name}[{length}] = {{{values}}}")
            lines, filling = [f"void *block = (void *){name};"], []
        elif kind in VARIABLES:
            lines = [f"void *block = {name};"]
        else:
            lines = ["void *block;", *self.allocation(kind, size)]
        if kind == "static":
            self.program.variables.append(f"{element} {name}[{length}]")
        if kind == "read-only file":
            filling.append("mprotect((void *)((uintptr_t)array & -4096), "
                           f"(uintptr_t)array % 4096 + {size}, PROT_READ);")
        self.used.add(kind)
        return [*[f"{element} {name}[{length}];"] * (kind == "stack"),
                *block("", [*lines, f"{element} *array = block;", *filling,
                            into.replace("@", "array"), "block = array = 0;"])]
