"""Runs a Cilk program in each way that must give one answer. Behind lit's substitutions:

  run PROGRAM ARGS...             on the CPU device, with shared and with copied memory
  run-threads PROGRAM ARGS...     on the host's threads: 1, 2 and 7, and 7 with forced steals
  compare CLUNKCC SOURCE FLAGS... on the device and the threads, against the serial elision
  threads CLUNKCC SOURCE FLAGS... on the threads alone, against the serial elision
  expect CLUNKCC SOURCE           on the device and the threads, against SOURCE's .expected file

All but the last print the program's output, once. These options may stand anywhere:

  --allow-host-jobs     in a run on the device, some jobs are meant to run on the host
  --any-line-order      several workers may print the lines in any order
  --schedule-dependent  several workers may print anything, but must exit with 0
  --copy-only           leaves out the run with shared memory, which costs a build of its own
  --no-device           the threads stand in for the device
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
SEVERAL_WORKERS = [{"CILK_NWORKERS": "2"}, {"CILK_NWORKERS": "7"},
                   {"CILK_NWORKERS": "7", "CLUNK_STEALS": "forced"}]
ALLOW_HOST_JOBS = "--allow-host-jobs"
ANY_LINE_ORDER = "--any-line-order"
SCHEDULE_DEPENDENT = "--schedule-dependent"
COPY_ONLY = "--copy-only"
NO_DEVICE = "--no-device"
OPTIONS = {ALLOW_HOST_JOBS, ANY_LINE_ORDER, SCHEDULE_DEPENDENT, COPY_ONLY, NO_DEVICE}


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


def with_sorted_lines(output: Output) -> Output:
    return Output(output.origin, b"\n".join(sorted(output.stdout.split(b"\n"))))


@dataclass
class Checker:
    scratch: Path
    options: set[str]

    def build(self, name: str, clunkcc: str, *arguments: str) -> list[str]:
        program = str(self.scratch / name)
        execute([clunkcc, "-O2", *arguments, "-lm", "-o", program])
        return [program]

    def run_once_on_device(self, command: list[str], **settings: str) -> Output:
        if NO_DEVICE in self.options:
            return execute(command, CLUNK_DEVICE="host", CILK_NWORKERS="1")
        stats = self.scratch / "stats.json"
        stats.unlink(missing_ok=True)
        output = execute(command, CLUNK_DEVICE="cpu", CLUNK_STATS=str(stats), **settings)
        counts = json.loads(stats.read_text()) if stats.exists() else {}
        if not counts.get("launches"):
            raise Failure(f"{output.origin}\nlaunched no kernel")
        if counts["host_jobs"] and ALLOW_HOST_JOBS not in self.options:
            raise Failure(f"{output.origin}\nran {counts['host_jobs']} of {counts['jobs']} jobs "
                          f"on the host:\n{output.stderr.decode(errors='replace')}")
        return output

    def run_on_device(self, command: list[str]) -> Output:
        if COPY_ONLY in self.options:
            return self.run_once_on_device(command, CLUNK_MEMORY="copy")
        shared = self.run_once_on_device(command)
        require_same(shared, self.run_once_on_device(command, CLUNK_MEMORY="copy"))
        return shared

    def run_on_threads(self, command: list[str]) -> Output:
        """Returns what one worker prints, which is in the serial order."""
        alone = execute(command, CLUNK_DEVICE="host", CILK_NWORKERS="1")
        for settings in SEVERAL_WORKERS:
            output = execute(command, CLUNK_DEVICE="host", **settings)
            if ANY_LINE_ORDER in self.options:
                require_same(with_sorted_lines(alone), with_sorted_lines(output))
            elif SCHEDULE_DEPENDENT not in self.options:
                require_same(alone, output)
        return alone

    def run_serial(self, clunkcc: str, *arguments: str) -> Output:
        return execute(self.build("serial", clunkcc, "--serial", *arguments))

    def compare_everywhere(self, clunkcc: str, *arguments: str) -> Output:
        program = self.build("parallel", clunkcc, "-Werror=host-only", *arguments)
        expected, output = self.run_serial(clunkcc, *arguments), self.run_on_device(program)
        require_same(expected, output)
        require_same(expected, self.run_on_threads(program))
        return output

    def compare_on_threads(self, clunkcc: str, *arguments: str) -> Output:
        program = self.build("parallel", clunkcc, "-Werror=serial-spawns", *arguments)
        output = self.run_on_threads(program)
        require_same(self.run_serial(clunkcc, *arguments), output)
        return output

    def compare_with_expected(self, clunkcc: str, source: str) -> None:
        path = Path(source).with_suffix(".expected")
        expected = Output(str(path), path.read_bytes())
        program = self.build("parallel", clunkcc, "-Werror=host-only", source)
        require_same(expected, self.run_on_device(program))
        require_same(expected, self.run_on_threads(program))


def show(output: Output) -> None:
    sys.stderr.buffer.write(output.stderr)
    sys.stderr.flush()
    sys.stdout.buffer.write(output.stdout)


def check(scratch: Path, arguments: list[str]) -> None:
    checker = Checker(scratch, OPTIONS.intersection(arguments))
    match [word for word in arguments if word not in OPTIONS]:
        case ["run", program, *rest]:
            show(checker.run_on_device([program, *rest]))
        case ["run-threads", program, *rest]:
            show(checker.run_on_threads([program, *rest]))
        case ["compare", clunkcc, source, *flags]:
            show(checker.compare_everywhere(clunkcc, source, *flags))
        case ["threads", clunkcc, source, *flags]:
            show(checker.compare_on_threads(clunkcc, source, *flags))
        case ["expect", clunkcc, source]:
            checker.compare_with_expected(clunkcc, source)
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
