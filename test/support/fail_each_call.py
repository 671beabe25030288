"""Fails a program's OpenCL calls in turn, through test/faults/Inputs/faulty-opencl.c.

Each run has to give the right answer, with a warning if the host took over, or else end with an
error that names the call and its cause. By default one call from each place in the code fails.
With --all every call does, with and without a demand for the device, once and for good."""
import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CAUSE = "CL_OUT_OF_RESOURCES"
LAUNCH = "clEnqueueNDRangeKernel"
SECONDS = 100
MEMORIES: list[dict[str, str]] = [{}, {"CLUNK_MEMORY": "copy"}]
MANNERS: list[dict[str, str]] = [
    {}, {"CLUNK_DEVICE": "cpu", "FAULT_LASTS": "1"}, {"FAULT_LASTS": "1"}, {"CLUNK_DEVICE": "cpu"}]


class Misbehaviour(Exception):
    """The program has not coped."""


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    calls: list[list[str]]  # The shim's log.
    host_jobs: int | None


def run(command: list[str], settings: dict[str, str]) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        log, stats = Path(scratch, "log"), Path(scratch, "stats")
        log.touch()
        result = subprocess.run(
            command, capture_output=True, text=True, timeout=SECONDS,
            env={**os.environ, **settings, "FAULT_LOG": str(log), "CLUNK_STATS": str(stats)})
        return Run(result.returncode, result.stdout, result.stderr,
                   [line.split() for line in log.read_text().splitlines()],
                   json.loads(stats.read_text())["host_jobs"] if stats.exists() else None)


def is_still_running(calls: list[list[str]]) -> bool:
    waits = ("clFinish", "clEnqueueReadBuffer")
    made = [call[0] for call in calls if call[-1] != "failed"]
    # The first launch asks whether memory is shared, and has a page to itself.
    return made.count(LAUNCH) > 1 and LAUNCH in itertools.takewhile(
        lambda name: name not in waits, reversed(made))


def judge(faulty: Run, right: Run, settings: dict[str, str]) -> str:
    is_demanded = "CLUNK_DEVICE" in settings
    failed = [call[0] for call in faulty.calls if call[-1] == "failed"]
    reports = [line for line in faulty.stderr.splitlines()
               if CAUSE in line and any(name in line for name in failed)]
    if faulty.status == 0 and faulty.stdout != right.stdout:
        raise Misbehaviour(f"it printed\n{faulty.stdout}")
    if faulty.status == 0 and faulty.host_jobs == right.host_jobs:
        return "went on with the device" if failed else "made fewer calls"
    if faulty.status == 0 and not is_demanded and any("warning" in line for line in reports):
        if "CLUNK_MEMORY" not in settings and is_still_running(faulty.calls):
            raise Misbehaviour("it went on while a kernel could still write to its memory")
        return "finished on the host"
    if faulty.status != 1 or not any("clunk: error" in line for line in reports):
        raise Misbehaviour(f"it ended with status {faulty.status} and\n{faulty.stderr}")
    if not right.stdout.startswith(faulty.stdout):
        raise Misbehaviour(f"before its error it printed\n{faulty.stdout}")
    earlier = itertools.takewhile(lambda call: call[-1] != "failed", faulty.calls)
    if not is_demanded and not any(call[0] == LAUNCH for call in earlier):
        raise Misbehaviour(f"it gave up before any launch:\n{faulty.stderr}")
    return "ended with an error"


def choose_faults(calls: list[list[str]], is_all: bool,
                  seen: set[str]) -> Iterator[dict[str, str]]:
    manners = itertools.cycle(MANNERS)
    for number, (_, place) in enumerate(calls, 1):
        if is_all or place not in seen:
            for manner in MANNERS if is_all else [next(manners)]:
                yield {**manner, "FAULT_AT": str(number)}
        seen.add(place)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true")
    parser.add_argument("shim")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    verdicts: Counter[str] = Counter()
    seen: set[str] = set()
    for memory in MEMORIES:
        common = {**memory, "LD_PRELOAD": options.shim}
        run(options.command, common)  # Fills the caches, after which the calls repeat.
        right = run(options.command, common)
        if right.status or right.host_jobs:
            sys.exit(f"with no fault, it did not run on the device:\n{right.stderr}")
        for fault in choose_faults(right.calls, options.all, seen):
            try:
                faulty = run(options.command, common | fault)
                verdicts[judge(faulty, right, common | fault)] += 1
            except (Misbehaviour, subprocess.TimeoutExpired) as problem:
                verdicts["MISBEHAVED"] += 1
                name = right.calls[int(fault["FAULT_AT"]) - 1][0]
                print(f"at {name}, with {memory | fault}: {problem}")
    for verdict, count in sorted(verdicts.items()):
        print(f"{count} {verdict}")
    return 1 if verdicts["MISBEHAVED"] else 0


if __name__ == "__main__":
    sys.exit(main())
