#!/usr/bin/env python3
"""Runs the seeds that `compare-random --save` has left beside this file, on all processors.

It needs gcc, Python and OpenCL, and nothing else of OpenCLunk's."""
import argparse
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The usual schedule, one that moves frames at every chance, and one that does so between launches.
# With a long queue every child is separated from its parent; with a short one, only some siblings.
RESTLESS = "width=7,burst=0,age=0,window=0,spill=0,pool=4,budget=3000"
PORTABLE = f"{RESTLESS},fence=0,quantum=0,batch=4"
SCHEDULES = ["", f"{RESTLESS},restless=4096", f"{PORTABLE},restless=4096",
             "", f"{RESTLESS},restless=4", f"{PORTABLE},restless=4"]
# Some jobs are patient from the start, and some overrun their first launch.
PATIENCE = ["", "patient=1", "", "overtime=200", ""]
THREAD_SETTINGS = [{"CILK_NWORKERS": "1"}, {"CILK_NWORKERS": "2"}, {"CILK_NWORKERS": "7"},
                   {"CILK_NWORKERS": "7", "CLUNK_STEALS": "forced"}]
# Without it, gcc 12 takes `0.0 - (double)i` for a negation, which is wrong for zero.
EXACT_ZEROS = "-frounding-math"
ELISION = ["-Dcilk=", "-Dspawn=", "-Dsync=", "-Dinlet=", "-Dcilk_spawn=", "-Dcilk_sync=",
           "-Dcilk_scope=", "-Dcilk_for=for", "-Dcilk_reducer(identity,reduce)=",
           "-ffp-contract=off", "-fsanitize=undefined", "-fsanitize-undefined-trap-on-error",
           EXACT_ZEROS, "-w", "-x", "c"]
TIME_LIMIT_SECONDS = 1800
# Of processor time. Some of Csmith's programs never end, and NVIDIA's compiler can take minutes.
SERIAL_SECONDS, PARALLEL_SECONDS = 1, 600

ON_DEVICE, ON_HOST, FAILED = "agreed on the device", "agreed with jobs on the host", "FAILED"
MOVED, SKIPPED = "agreed with jobs that moved from the host to the device", "skipped"
ON_THREADS = "agreed on the host's threads"


class Failure(Exception):
    """A step has failed, or the outputs differ."""


def execute(*command: str | Path, **settings: str) -> str:
    words = [str(word) for word in command]
    origin = shlex.join([*(f"{name}={value}" for name, value in settings.items()), *words])
    try:
        result = subprocess.run(words, env={**os.environ, **settings}, capture_output=True,
                                text=True, errors="replace", timeout=TIME_LIMIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(f"{origin}: {error}") from error
    if result.returncode != 0:
        raise Failure(f"{origin} ended with status {result.returncode}:\n{result.stderr[-1000:]}")
    return result.stdout


def host_flags(seed: int) -> list[str]:
    return ["-w", EXACT_ZEROS, "-O2" if seed % 7 == 0 else "-O0"]


@dataclass
class Trial:
    seed: int
    folder: Path  # Holds the sources, and the executable `parallel` that was made of them.
    device: str  # "host" is the threads, under each of THREAD_SETTINGS.
    cc: str = "gcc"
    optimises: bool = False  # On PoCL, which can take minutes over a kernel of many programs.

    def settings(self) -> dict[str, str]:
        settings = {"CLUNK_DEVICE": self.device}
        tuning = [choices[self.seed % len(choices)] for choices in (SCHEDULES, PATIENCE)]
        if any(tuning):
            settings["CLUNK_TUNE"] = ",".join(filter(None, tuning))
        if self.seed // 2 % 2:
            settings["CLUNK_MEMORY"] = "copy"
        if self.seed % 11 in (4, 9):
            settings["CLUNK_MOVE"] = str(1 + self.seed // 11 % 12)
        if not self.optimises:
            settings["POCL_EXTRA_BUILD_FLAGS"] = "-cl-opt-disable -Dalways_inline=noinline"
        return settings

    def expected(self) -> str | None:
        """None if the program is too slow, or if what it does is undefined."""
        serial = self.folder / "serial"
        execute(self.cc, *ELISION, *sorted(self.folder.glob("part*")), "-o", serial)
        try:
            return execute("prlimit", f"--cpu={SERIAL_SECONDS}", "--core=0", serial)
        except Failure:
            return None

    def compare(self, expected: str, settings: dict[str, str], **files: str) -> None:
        actual = execute("prlimit", f"--cpu={PARALLEL_SECONDS}", self.folder / "parallel",
                         **settings, **files, CLUNK_CACHE="off", CUDA_CACHE_DISABLE="1")
        for wanted, found in zip([*expected.splitlines(), ""], [*actual.splitlines(), ""]):
            if found != wanted:
                raise Failure(f"with {settings} it printed '{found}', not '{wanted}'")

    def run_on_threads(self, expected: str) -> str:
        for settings in THREAD_SETTINGS:
            self.compare(expected, {"CLUNK_DEVICE": "host", **settings})
        return ON_THREADS

    def run_on_device(self, expected: str) -> str:
        stats = self.folder / "stats.json"
        self.compare(expected, self.settings(), CLUNK_STATS=str(stats),
                     POCL_CACHE_DIR=str(self.folder))
        counts = json.loads(stats.read_text())
        if counts["launches"] and "CLUNK_MOVE" in self.settings():
            return MOVED
        return ON_DEVICE if counts["launches"] and not counts["host_jobs"] else ON_HOST

    def run(self) -> str:
        expected = self.expected()
        if expected is None:
            return SKIPPED
        run = self.run_on_threads if self.device == "host" else self.run_on_device
        return run(expected)


def run_campaign(check: Callable[[int, Path], str], seeds: Iterable[int], programs: int,
                 jobs: int) -> int:
    def report(seed: int) -> str:
        cause = ""
        try:
            with tempfile.TemporaryDirectory() as scratch:
                verdict = check(seed, Path(scratch))
        except Failure as failure:
            verdict, cause = FAILED, f": {failure}"
        if verdict:
            sys.stdout.write(f"seed {seed}: {verdict}{cause}\n")
            sys.stdout.flush()
        return verdict

    with ThreadPoolExecutor(jobs) as pool:
        verdicts = Counter(filter(None, pool.map(report, seeds)))
    for verdict, count in sorted(verdicts.items()):
        print(f"{count * programs} programs of {count} seeds: {verdict}")
    return 1 if verdicts[FAILED] else 0


def main(saved: Path) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", nargs="?", default="gpu",
                        help="as CLUNK_DEVICE, so 'host' is the threads (default: gpu)")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="seeds to run at once")
    parser.add_argument("--seconds", type=float, default=float("inf"),
                        help="start no seed after this time")
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds

    def check(seed: int, scratch: Path) -> str:
        if time.monotonic() > deadline:
            return ""
        with tarfile.open(saved / f"{seed}.tar.xz") as archive:
            archive.extractall(scratch)
        execute("gcc", *host_flags(seed), "-ffp-contract=off", "-I", saved / "include",
                *scratch.glob("emitted/*.c"), saved / "libclunk.a", "-l:libOpenCL.so.1", "-lm",
                "-o", scratch / "parallel")
        return Trial(seed, scratch, options.device).run()

    seeds = sorted(int(path.name.split(".")[0]) for path in saved.glob("*.tar.xz"))
    return run_campaign(check, seeds, int((saved / "programs").read_text()), options.jobs)


if __name__ == "__main__":
    sys.exit(main(Path(__file__).resolve().parent))
