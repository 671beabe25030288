"""Runs a Cilk program in each way that must give one answer. Behind lit's substitutions:

  run PROGRAM ARGS...             on the CPU device, with shared and with copied memory
  compare CLUNKCC SOURCE FLAGS... the same, against the serial elision
  expect CLUNKCC SOURCE [copy]    the same and on the host, against SOURCE's .expected file;
                                  `copy` leaves out shared memory

The first two print the program's output, once.
"""
import difflib
import itertools
import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MAX_DIFFERENCE_LINES = 60


class Failure(Exception):
    """The program under test has misbehaved."""


@dataclass
class Output:
    origin: str
    stdout: bytes
    stderr: bytes = b""


def execute(command: list[str], **settings: str) -> Output:
    origin = shlex.join([*(f"{name}={value}" for name, value in settings.items()), *command])
    result = subprocess.run(
        command, env={**os.environ, **settings}, stdin=subprocess.DEVNULL, capture_output=True
    )
    if result.returncode != 0:
        printed = (result.stdout + result.stderr).decode(errors="replace")
        raise Failure(f"{origin}\nended with status {result.returncode}:\n{printed}")
    return Output(origin, result.stdout, result.stderr)


def require_same(expected: Output, actual: Output) -> None:
    if actual.stdout == expected.stdout:
        return
    old, new = (each.stdout.decode(errors="replace").split("\n") for each in (expected, actual))
    difference = difflib.unified_diff(old, new, expected.origin, actual.origin, lineterm="")
    lines = itertools.islice(difference, MAX_DIFFERENCE_LINES)
    raise Failure("the outputs differ:\n" + "\n".join(lines))


def run_with_launches(command: list[str], stats: Path, **settings: str) -> Output:
    output = execute(command, CLUNK_DEVICE="cpu", CLUNK_STATS=str(stats), **settings)
    if not stats.exists() or json.loads(stats.read_text())["launches"] < 1:
        raise Failure(f"{output.origin}\nlaunched no kernel")
    return output


def run_on_device(scratch: Path, command: list[str]) -> Output:
    shared = run_with_launches(command, scratch / "shared.json")
    require_same(shared, run_with_launches(command, scratch / "copy.json", CLUNK_MEMORY="copy"))
    return shared


def build(program: Path, clunkcc: str, *arguments: str) -> list[str]:
    execute([clunkcc, "-O2", "-Werror=host-only", *arguments, "-lm", "-o", str(program)])
    return [str(program)]


def compare_with_serial(scratch: Path, clunkcc: str, *arguments: str) -> Output:
    output = run_on_device(scratch, build(scratch / "parallel", clunkcc, *arguments))
    require_same(execute(build(scratch / "serial", clunkcc, "--serial", *arguments)), output)
    return output


def compare_with_expected(scratch: Path, clunkcc: str, source: str, only_copy: bool) -> None:
    path = Path(source).with_suffix(".expected")
    expected = Output(str(path), path.read_bytes())
    program = build(scratch / "program", clunkcc, source)
    if only_copy:
        require_same(expected, run_with_launches(program, scratch / "s.json", CLUNK_MEMORY="copy"))
    else:
        require_same(expected, run_on_device(scratch, program))
    require_same(expected, execute(program, CLUNK_DEVICE="host"))


def show(output: Output) -> None:
    sys.stderr.buffer.write(output.stderr)
    sys.stderr.flush()
    sys.stdout.buffer.write(output.stdout)


def check(scratch: Path, arguments: list[str]) -> None:
    match arguments:
        case ["run", program, *rest]:
            show(run_on_device(scratch, [program, *rest]))
        case ["compare", clunkcc, source, *flags]:
            show(compare_with_serial(scratch, clunkcc, source, *flags))
        case ["expect", clunkcc, source, *memory]:
            compare_with_expected(scratch, clunkcc, source, memory == ["copy"])
        case _:
            sys.exit(__doc__)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        try:
            check(Path(scratch), sys.argv[1:])
        except (Failure, OSError) as failure:
            sys.exit(f"FAILED: {failure}")


if __name__ == "__main__":
    main()
