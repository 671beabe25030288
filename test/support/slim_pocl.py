"""Makes a view of the installed PoCL that lacks the built-in functions that no kernel here calls.

Each process that builds a kernel reads all 20,000 of them, which takes longer than the build.
PoCL finds its data by the place of its shared library, so a folder of links can stand in for it.
What is left is unchanged, and a kernel that calls what is missing fails to build.

usage: slim_pocl.py CLUNKCC FOLDER    then put FOLDER/lib/slim on LD_LIBRARY_PATH
"""
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROBE = Path(__file__).parents[1] / "driver" / "Inputs" / "fib.cilk"
# Forms for vectors, images and SPIR, OpenCL 2's atomics, and the insides of the math library.
UNUSED_DEFINITION = re.compile(
    r"spir_func|Dv\d|v2(float|double)|ocl_image|_pixel|_Atomic|_cl_v(load|store)|@Sleef_")
VECTOR_DECLARATION = re.compile(
    r"^\w+ __ovld (?=.*\b(u?(char|short|int|long)|half|float|double)(2|3|4|8|16)\b).*\);\n", re.M)
DEFINITION = re.compile(r"^(define [^@\n]*(@[\w.]+).*\n)(?:.*\n)*?}\n", re.M)


def output_of(*command: str | Path, given: str = "", **settings: str) -> str:
    return subprocess.run(command, input=given, env=os.environ | settings, check=True, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout


def find(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    if not match:
        sys.exit(f"slim_pocl.py: nothing matches '{pattern}' in:\n{text}")
    return match[1]


def ask_for_bitcode(clunkcc: str) -> Path:
    """PoCL has a file of built-in functions for each kind of processor, and logs its choice."""
    with tempfile.TemporaryDirectory() as scratch:
        output_of(clunkcc, PROBE, "-o", f"{scratch}/probe")
        log = output_of(f"{scratch}/probe", CLUNK_DEVICE="cpu", CLUNK_CACHE="off",
                        POCL_CACHE_DIR=scratch, POCL_DEBUG="llvm",
                        POCL_EXTRA_BUILD_FLAGS="-cl-opt-disable")
    return Path(find(r"Using (\S+) as the built-in lib", log)).resolve()


def without_unused(module: str) -> str:
    definitions = {match[2]: match for match in DEFINITION.finditer(module)}
    pending = [name for name, each in definitions.items() if not UNUSED_DEFINITION.search(each[1])]
    kept = set(pending)
    while pending:
        called = definitions.keys() & re.findall(r"@[\w.]+", definitions[pending.pop()][0])
        pending += called - kept
        kept |= called
    return DEFINITION.sub(lambda each: each[0] if each[2] in kept else "", module)


def make_view(bitcode: Path, folder: Path) -> None:
    data, libraries = folder / "share" / "pocl", folder / "lib" / "slim"
    installed = next(bitcode.parents[2].glob("lib/*/libpocl.so.2"))
    libraries.mkdir(parents=True)
    for path in installed.parent.glob("*pocl*"):
        (libraries / path.name).symlink_to(path)
    shutil.copytree(bitcode.parent, data, copy_function=os.symlink)

    header = data / "include" / "opencl-c.h"
    declarations = VECTOR_DECLARATION.sub("", header.read_text())
    header.unlink()
    header.write_text(declarations)

    # Only PoCL's own release of LLVM writes bitcode that it can read.
    release = find(r"libclang-cpp\.so\.(\d+)", output_of("ldd", installed))
    convert = [f"clang-{release}", "-w", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]
    module = without_unused(output_of(*convert, "-S", bitcode, "-o", "-"))
    (data / bitcode.name).unlink()
    output_of(*convert, "-c", "-xir", "-", "-o", data / bitcode.name, given=module)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    folder = Path(sys.argv[2])
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        make_view(ask_for_bitcode(sys.argv[1]), Path(scratch, "view"))
        Path(scratch, "view").rename(folder)


if __name__ == "__main__":
    main()
