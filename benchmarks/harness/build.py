"""Compiles each program in each of its variants, all at -O3 and without fused multiply-adds."""
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .suite import Program

SOURCES = Path(__file__).resolve().parents[1]


def executable(folder: Path, program: Program, variant: str) -> Path:
    return folder / f"{program.name}-{variant}"


def command_for(program: Program, variant: str, clunkcc: Path) -> list[str]:
    cilk = [str(clunkcc), str(SOURCES / program.folder / program.source)]
    plain = [os.environ.get("CLUNK_CC", "cc"), "-ffp-contract=off"]
    kernels = SOURCES / "opencl"
    return {
        "cilk": [*cilk, "-Werror=host-only", *["-fapprox-func"] * program.calls_libm],
        "serial": [*cilk, "--serial"],
        "openmp": [*plain, "-fopenmp", f"-I{SOURCES.parent / 'include'}",
                   str(SOURCES / "openmp" / f"{program.openmp}.c")],
        "opencl": [*plain, f"-Wa,-I{kernels}", str(kernels / f"{program.opencl}.c"), "-lOpenCL"],
    }[variant] + ["-O3", "-s", "-lm", *program.flags]


def build_all(programs: list[Program], clunkcc: Path, folder: Path, cores: int) -> bool:
    """Whether everything was built. What fails leaves no executable, and does not stop the rest."""
    def build(program: Program, variant: str) -> bool:
        output = executable(folder, program, variant)
        output.unlink(missing_ok=True)
        if subprocess.run([*command_for(program, variant, clunkcc), "-o", output]).returncode:
            print(f"{output.name} does not build", file=sys.stderr)
        return output.exists()

    folder.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(cores) as pool:
        builds = [pool.submit(build, each, variant)
                  for each in programs for variant in each.variants]
    return all(finished.result() for finished in builds)
