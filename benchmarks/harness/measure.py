"""Measures one variant of one row. Each method returns its record for the JSON, or fails."""
import json
import math
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from .build import executable
from .process import Failure, Launcher, Record
from .suite import Program, Row
from .timeline import split_best_run

LONG_RUN_MS = 400  # A baseline that takes longer gains nothing from a warm run.
SHORT_PROCESS_MS = 30  # A shorter process is timed several times.
SHORT_PROCESS_TRIES = 10


def place_of(stats: Record) -> str:
    if not stats.get("launches"):
        return "host"
    return "host and device" if stats["host_jobs"] else "device"


def read_if_written(path: Path) -> Record:
    return dict(json.loads(path.read_text())) if path.exists() else {}


def run_cold(run: Callable[[int], Record]) -> list[Record]:
    """The reports of processes that have no warm runs."""
    first = run(0)
    tries = SHORT_PROCESS_TRIES if first["process_ms"] < SHORT_PROCESS_MS else 1
    return [first, *(run(0) for _ in range(tries - 1))]


@dataclass
class Meter:
    launcher: Launcher
    folder: Path
    device: str  # For CLUNK_DEVICE.
    cores: int
    warm_runs: int
    times_cold: bool
    fixed_cut_off: int | None
    timeout_s: int  # For the Cilk programs, once their kernels are built.
    device_name: str = ""  # Known once a kernel has been built.
    cut_offs: dict[tuple[str, int], int] = field(default_factory=dict)

    def run_cilk(self, program: Program, size: int, warm_runs: int, settings: dict[str, str],
                 is_deep: bool = False, timeout_s: int | None = None) -> Record:
        with tempfile.TemporaryDirectory() as scratch:
            stats, trace = Path(scratch, "stats.json"), Path(scratch, "trace.json")
            files = {"CLUNK_STATS": str(stats)} | ({"CLUNK_TRACE": str(trace)} if warm_runs else {})
            report = self.launcher.run(executable(self.folder, program, "cilk"), size, warm_runs,
                                       settings | files, is_deep=is_deep, timeout_s=timeout_s)
            report["stats"] = read_if_written(stats)
            if trace.exists():
                report |= split_best_run(read_if_written(trace), report)
        place = place_of(report["stats"])
        if "CLUNK_DEVICE" in settings and place != "device":
            raise Failure(f"ran on the {place}. {report.get('warning', '')}".strip())
        return report

    def build_kernel(self, program: Program) -> Record:
        """Fills the kernel cache, by a tiny run."""
        stats = self.run_cilk(program, program.tiny_size, 0, {"CLUNK_DEVICE": self.device})["stats"]
        self.device_name = stats["device"]
        return {"build_ms": stats["build_ms"], "was_cached": stats["cache_hits"] > 0}

    def cilk(self, row: Row, size: int) -> Record:
        settings = row.settings | ({} if row.chooses_device else {"CLUNK_DEVICE": self.device})

        def run(runs: int) -> Record:
            return self.run_cilk(row.program, size, runs, settings, row.is_deep, self.timeout_s)

        warm = run(self.warm_runs)
        stats = warm.pop("stats")
        del warm["process_ms"]
        warm |= {"place": place_of(stats), "device": stats.get("device", "host")}
        for total in ("launches", "bytes_to_device", "bytes_to_host"):
            warm[total] = stats.get(total, 0) / warm["runs"]
        if not self.times_cold:
            return warm
        cold = run_cold(run)
        if any(each["answer"] != warm["answer"] for each in cold):
            raise Failure("the answer differs from one process to the next")
        return warm | {"process_ms": min(each["process_ms"] for each in cold),
                       "cold_place": place_of(cold[0]["stats"])}

    def on_host(self, row: Row, variant: str, size: int, settings: dict[str, str]) -> Record:
        def run(warm_runs: int) -> Record:
            return self.launcher.run(executable(self.folder, row.program, variant), size, warm_runs,
                                     settings, is_deep=row.is_deep)

        cold = run_cold(run)
        # A close race needs both sides timed alike.
        is_close = row.chooses_device and variant == "serial"
        report = run(self.warm_runs) if is_close or cold[0]["best_ms"] < LONG_RUN_MS else cold[0]
        return report | {"process_ms": min(each["process_ms"] for each in cold)}

    def serial(self, row: Row, size: int) -> Record:
        return self.on_host(row, "serial", size, {})

    def openmp_settings(self, row: Row, cut_off: int) -> dict[str, str]:
        # Two threads that spin on one core lose milliseconds. Bind them, if the cores are ours.
        is_bound = self.cores == len(os.sched_getaffinity(0))
        return {"CUT_OFF": str(cut_off), "OMP_NUM_THREADS": str(self.cores),
                "OMP_PROC_BIND": str(is_bound).lower(),
                "OMP_STACKSIZE": "4G" if row.is_deep else "64M"}

    def search_cut_off(self, row: Row, size: int) -> int:
        """Tries each candidate once. One that is far behind is not waited for."""
        program = executable(self.folder, row.program, "openmp")
        best, best_ms, patience_s = row.program.cut_offs[0], math.inf, None
        for cut_off in row.program.cut_offs:
            try:
                report = self.launcher.run(program, size, 1, self.openmp_settings(row, cut_off),
                                           is_deep=row.is_deep, timeout_s=patience_s)
            except Failure:
                continue
            if report["best_ms"] < best_ms:
                best, best_ms = cut_off, report["best_ms"]
                patience_s = 0.05 + 1.5 * report["process_ms"] / 1e3
        return best

    def openmp(self, row: Row, size: int) -> Record:
        if not row.program.cut_offs:
            return self.on_host(row, "openmp", size, self.openmp_settings(row, 0))
        probe = row.program.openmp, min(size, row.probe_size or row.small_size or size)
        if probe not in self.cut_offs:
            self.cut_offs[probe] = self.fixed_cut_off or self.search_cut_off(row, probe[1])
        cut_off = self.cut_offs[probe]
        settings = self.openmp_settings(row, cut_off)
        return self.on_host(row, "openmp", size, settings) | {"cut_off": cut_off}

    def opencl(self, row: Row, size: int) -> Record:
        report = self.launcher.run(executable(self.folder, row.program, "opencl"), size,
                                   self.warm_runs, {"DEVICE_NAME": self.device_name})
        del report["process_ms"]
        return report
