#!/usr/bin/env python3
"""Measures Table 1 of the OpenCLunk paper anew: serial C, --schedule=levels and --schedule=rounds.

  table.py build/bin/clunkcc             build, run and print the table
  table.py build/bin/clunkcc --save DIR  only build; DIR/run prints it, and needs no compiler

The device is the one that CLUNK_DEVICE names; otherwise a GPU, or failing that a CPU.
"""
import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
IS_SAVED = Path(__file__).name == "run"
VARIANTS = {"serial": "--serial", "levels": "--schedule=levels", "rounds": "--schedule=rounds"}
TIME_LIMIT_S = 120


@dataclass
class Row:
    program: str
    size: int
    title: str


ROWS = [
    Row("bucketfill", 16, "bucketfill 16x18"),
    Row("fib", 10, "fib 10"),
    Row("fib", 19, "fib 19"),
    Row("heat", 4096, "heat 4096x512, 40 steps"),
    Row("knapsack", 11, "knapsack, 11 items"),
    Row("matmul", 64, "matmul 64"),
    Row("matmul", 256, "matmul 256"),
    Row("queens", 4, "queens 4"),
    Row("queens", 6, "queens 6"),
    Row("quicksort", 1000, "quicksort 1000"),
    Row("quicksort", 9000, "quicksort 9000"),
]


class Failure(Exception):
    """A benchmark has not built, not finished or given a wrong answer."""


def execute(command: list[str], **settings: str) -> str:
    try:
        result = subprocess.run(command, env={**os.environ, **settings}, capture_output=True,
                                text=True, timeout=TIME_LIMIT_S)
    except (subprocess.TimeoutExpired, OSError) as error:
        raise Failure(str(error)) from error
    if result.returncode != 0:
        raise Failure(f"{' '.join(command)}: status {result.returncode}\n{result.stderr}")
    return result.stdout


def build(clunkcc: str, folder: Path, programs: set[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for program in sorted(programs):
        for variant, flag in VARIANTS.items():
            execute([clunkcc, "-O2", "-Werror=host-only", flag, str(HERE / f"{program}.cilk"),
                     "-o", str(folder / f"{program}-{variant}")])


def run_reporting(command: list[str], device: str, variable: str) -> tuple[Any, Any]:
    """What the benchmark prints, and the file that it writes where `variable` says."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        printed = execute(command, CLUNK_DEVICE=device, **{variable: str(report)})
        return json.loads(printed), json.loads(report.read_text())


def choose_device(probe: Path) -> tuple[str, str]:
    """The value for CLUNK_DEVICE, and the device's own name."""
    named = os.environ.get("CLUNK_DEVICE")
    reasons = []
    for device in [named] if named else ["gpu", "cpu"]:
        try:
            _, stats = run_reporting([str(probe), "3", "0"], device, "CLUNK_STATS")
            return device, stats["device"]
        except Failure as failure:
            reasons.append(str(failure))
    raise Failure("\n".join(reasons))


def measure(folder: Path, row: Row, device: str, runs: int) -> list[float]:
    results = [
        json.loads(execute([str(folder / f"{row.program}-{variant}"), str(row.size), str(runs)],
                           CLUNK_DEVICE=device))
        for variant in VARIANTS
    ]
    answers = [result["answer"] for result in results]
    if len(set(answers)) > 1:
        raise Failure(f"{row.title}: the answers differ: {dict(zip(VARIANTS, answers))}")
    return [result["best_ms"] for result in results]


def format_ms(time: float) -> str:
    return f"{time:.0f}" if time >= 100 else f"{time:.3g}"


def print_table(folder: Path, rows: list[Row], device: str, runs: int) -> None:
    print(f"Milliseconds, the best of {runs} warm runs, copies included.\n")
    print(f"| {'':23} |" + "".join(f" {variant:>9} |" for variant in VARIANTS))
    print(f"|{'-' * 25}|" + f"{'-' * 10}:|" * len(VARIANTS))
    for row in rows:
        cells = "".join(f" {format_ms(time):>9} |" for time in measure(folder, row, device, runs))
        print(f"| {row.title:23} |{cells}", flush=True)


def print_fill_levels(folder: Path, width: int, device: str) -> None:
    command = [str(folder / "bucketfill-levels"), str(width), "0"]
    printed, trace = run_reporting(command, device, "CLUNK_TRACE")
    sizes = [int(event["args"]["value"]) for event in trace["traceEvents"]
             if event["name"] == "busy work-items" and event["args"]["value"]]
    print(f"bucketfill {width}x{width * 9 // 8}: {sum(sizes)} tasks where "
          f"{4 * printed['answer'] + 1} would do, in {len(sizes)} launches of at most {max(sizes)}")
    print("The first launches:", *sizes[:40])


def report(folder: Path, rows: list[Row], options: argparse.Namespace) -> None:
    probe = "bucketfill" if options.fill_levels else rows[0].program
    device, name = choose_device(folder / f"{probe}-levels")
    print(f"Device: {name}")
    for width in options.fill_levels or []:
        print_fill_levels(folder, width, device)
    if not options.fill_levels:
        print_table(folder, rows, device, options.runs)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    if not IS_SAVED:
        parser.add_argument("clunkcc")
        parser.add_argument("--save", metavar="DIR", type=Path)
    parser.add_argument("--runs", type=int, default=5, help="warm runs of each (default: 5)")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", choices=sorted({row.program for row in ROWS}))
    choice.add_argument("--fill-levels", metavar="WIDTH", type=int, nargs="+",
                        help="print the sizes of bucketfill's levels instead of the table")
    return parser.parse_args()


def main() -> None:
    options = parse_options()
    only = "bucketfill" if options.fill_levels else options.only
    rows = [row for row in ROWS if only in (None, row.program)]
    programs = {row.program for row in rows}
    if IS_SAVED:
        report(HERE, rows, options)
    elif options.save:
        build(options.clunkcc, options.save, programs)
        shutil.copy(__file__, options.save / "run")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            build(options.clunkcc, Path(scratch), programs)
            report(Path(scratch), rows, options)


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(f"error: {failure}")
