"""Measures one variant of one case, as the medians of its processes."""
import os
import re
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..build import executable
from ..measure import place_of, read_if_written
from ..process import Failure, Finished, Launcher, Record, Timeout, excerpt, read_report
from .cases import Case
from .orphans import wait_for_orphans

MEDIAN_FIGURES = ("ms", "warm_ms", "process_ms", "start_mb", "peak_mb", "background_ms")
# Short processes are repeated beyond the number asked for, within both of these.
MOST_EXTRA_RUNS, EXTRA_RUNS_S = 20, 0.3
SERIAL_PATIENCE = 6  # How many times longer than the others a run on one core may take.
GPU_GRACE_S = 2
BUILD_S = 40
UNLIMITED_BUDGET_MS = "1e9"
TIME_LINE = re.compile(r"^ms: ([0-9.]+)$", re.MULTILINE)


def read_application(finished: Finished) -> Record:
    times = [float(each) for each in TIME_LINE.findall(finished.errors)]
    if not times or not finished.output:
        raise Failure(f"printed no time or no answer: {excerpt(finished.errors)}")
    sample = {"answer": finished.output.strip(), "ms": times[0], "process_ms": finished.process_ms}
    if said := excerpt(TIME_LINE.sub("", finished.errors)):
        sample["warning"] = said
    return sample | ({"warm_ms": min(times[1:])} if times[1:] else {})


def read_benchmark(finished: Finished) -> Record:
    sample = read_report(finished)
    sample["ms"], best_ms = sample.pop("first_ms"), sample.pop("best_ms")
    return sample | ({"warm_ms": best_ms} if sample["runs"] > 1 else {})


def summarise(samples: list[Record]) -> Record:
    medians = {figure: statistics.median(each[figure] for each in samples)
               for figure in MEDIAN_FIGURES if figure in samples[0]}
    return {**medians, "samples": samples}


def in_cache(folder: Path) -> dict[str, str]:
    """The drivers have caches of their own, which would hide the cost of a first build."""
    return {"CLUNK_CACHE": str(folder / "clunk"), "CUDA_CACHE_PATH": str(folder / "cuda"),
            "POCL_CACHE_DIR": str(folder / "pocl")}


@dataclass
class Meter:
    launcher: Launcher
    folder: Path  # Of the executables.
    caches: Path
    scale: str
    device: str  # For CLUNK_DEVICE in the variant "gpu".
    cores: int
    runs: int
    calls: int  # In each process that has all cores or the GPU.
    timeout_s: float

    def run(self, case: Case, build: str, settings: dict[str, str], timeout_s: float, *,
            calls: int = 1, scale: str | None = None) -> Record:
        arguments = case.arguments(scale or self.scale).split()
        if case.is_application:
            settings = settings | {"REPEATS": str(calls)}
        else:
            arguments += [str(calls - 1), UNLIMITED_BUDGET_MS]
        finished = self.launcher.execute(executable(self.folder, case.program, build), arguments,
                                         settings, case.is_deep, timeout_s)
        sample = read_application(finished) if case.is_application else read_benchmark(finished)
        return sample | ({"ms": finished.process_ms} if case.times_process else {})

    def run_with_stats(self, case: Case, settings: dict[str, str], timeout_s: float, *,
                       calls: int = 1, scale: str | None = None) -> Record:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "stats.json")
            sample = self.run(case, "cilk", settings | {"CLUNK_STATS": str(path)}, timeout_s,
                              calls=calls, scale=scale)
            stats = read_if_written(path)
        return sample | {"stats": stats, "place": place_of(stats)}

    def repeat(self, run: Callable[[], Record]) -> Record:
        start = time.monotonic()
        samples = [run() for _ in range(self.runs)]
        while len(samples) <= MOST_EXTRA_RUNS and time.monotonic() - start < EXTRA_RUNS_S:
            samples.append(run())
        return summarise(samples)

    def calls_of(self, case: Case) -> int:
        return self.calls if case.part in ("applications", "placement") else 1

    def on_one_core(self, case: Case, build: str, settings: dict[str, str]) -> Record:
        timeout_s = SERIAL_PATIENCE * self.timeout_s
        return self.repeat(lambda: self.run(case, build, settings, timeout_s))

    def on_all_cores(self, case: Case, build: str, settings: dict[str, str]) -> Record:
        calls = self.calls_of(case)
        return self.repeat(lambda: self.run(case, build, settings, self.timeout_s, calls=calls))

    def serial(self, case: Case) -> Record:
        return self.on_one_core(case, "serial", {})

    def one(self, case: Case) -> Record:
        return self.on_one_core(case, "cilk", {"CLUNK_DEVICE": "host", "CILK_NWORKERS": "1"})

    def twin(self, case: Case) -> Record:
        # Two threads that spin on one core lose milliseconds. Bind them, if the cores are ours.
        is_bound = self.cores == len(os.sched_getaffinity(0))
        return self.on_all_cores(case, "openmp", {"OMP_NUM_THREADS": str(self.cores),
                                                  "OMP_PROC_BIND": str(is_bound).lower()})

    def host(self, case: Case) -> Record:
        return self.on_all_cores(case, "cilk", {"CLUNK_DEVICE": "host"})

    def run_with_nothing_set(self, case: Case) -> Record:
        """Every such process of a case is the same command, and so shares its history. Also waits
        for its background builds, which would disturb the next process."""
        settings = in_cache(self.caches / case.name)
        try:
            if case.part == "small":  # Keeping statistics could cost more than these jobs do.
                sample = self.run(case, "cilk", settings, self.timeout_s)
            else:
                sample = self.run_with_stats(case, settings, self.timeout_s,
                                             calls=self.calls_of(case))
        finally:
            start = time.monotonic()
            is_settled = wait_for_orphans(min(BUILD_S, self.launcher.deadline - start))
        if not is_settled:
            raise Failure("a background build did not end in time")
        return sample | {"background_ms": 1e3 * (time.monotonic() - start)}

    def run_on_empty_cache(self, case: Case) -> Record:
        cache = self.caches / case.name
        shutil.rmtree(cache, ignore_errors=True)
        cache.mkdir(parents=True)
        return self.run_with_nothing_set(case)

    def first(self, case: Case) -> Record:
        return self.repeat(lambda: self.run_on_empty_cache(case))

    def later(self, case: Case) -> Record:
        if not (self.caches / case.name).exists():
            self.run_on_empty_cache(case)
        return self.repeat(lambda: self.run_with_nothing_set(case))

    def run_on_gpu(self, case: Case, timeout_s: float, calls: int, scale: str) -> Record:
        settings = in_cache(self.caches / "gpu") | {"CLUNK_DEVICE": self.device}
        sample = self.run_with_stats(case, settings, timeout_s, calls=calls, scale=scale)
        if sample["place"] != "device":
            raise Failure(f"ran on the {sample['place']}. {sample.get('warning', '')}".strip())
        return sample

    def build_kernel(self, case: Case) -> Record:
        """Fills the cache of the variant "gpu", by a tiny run."""
        return self.run_on_gpu(case, BUILD_S, 1, "tiny")

    def gpu(self, case: Case, host_process_ms: float | None) -> Record:
        """Calls twice at least, since the first call also opens the GPU. It is cut off once it has
        lost to the threads, if their time is known."""
        calls, limit_s = max(2, self.calls), self.timeout_s
        if host_process_ms:
            limit_s = min(limit_s, calls / self.calls * host_process_ms / 1e3 + GPU_GRACE_S)
        try:
            return self.repeat(lambda: self.run_on_gpu(case, limit_s, calls, self.scale))
        except Timeout:
            if limit_s == self.timeout_s:
                raise
            return {"cut_off_s": limit_s}
