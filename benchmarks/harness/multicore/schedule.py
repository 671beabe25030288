"""Orders the measurements so that they take little time in all.

1. The long runs on one core, and the builds of the GPU's kernels, share some lanes. The cases that
   are bound by memory take turns in a single lane.
2. Everything else has the machine to itself, one case after another.
"""
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from ..process import Record
from ..schedule import attempt
from .cases import PARTS, Case
from .meter import Meter
from .report import describe_record

ONE_CORE = ("serial", "one")


@dataclass
class Schedule:
    meter: Meter
    cases: list[Case]
    variants: list[str]
    lanes: int
    results: Record  # Its "cases" have their sizes and any reused records, and gain the rest.
    save: Callable[[], None]  # Called after each measurement, so that a killed run loses little.
    finish_part: Callable[[str], None]
    lock: threading.Lock = field(default_factory=threading.Lock)

    def pending(self, case: Case) -> list[str]:
        return [variant for variant in PARTS[case.part]
                if variant in self.variants and variant not in self.results["cases"][case.name]]

    def keep(self, case: Case, variant: str, record: Record) -> None:
        if self.meter.launcher.is_stopped:
            return
        with self.lock:
            self.results["cases"][case.name][variant] = record
            self.save()
            print(f"{case.name}, {variant}: {describe_record(record)}", file=sys.stderr, flush=True)

    def measure(self, case: Case, variant: str) -> None:
        method: Callable[[Case], Record] = getattr(self.meter, variant)
        if variant == "gpu":
            host = self.results["cases"][case.name].get("host", {})
            method = partial(self.meter.gpu, host_process_ms=host.get("process_ms"))
        self.keep(case, variant, attempt(lambda: method(case)))

    def measure_in_turn(self, runs: list[tuple[Case, str]]) -> None:
        for case, variant in runs:
            self.measure(case, variant)

    def build_kernel(self, case: Case) -> None:
        record = attempt(lambda: self.meter.build_kernel(case))
        if "error" in record:
            self.keep(case, "gpu", record)
        else:
            with self.lock:
                self.results["device"] = record["stats"]["device"]

    def share_lanes(self) -> None:
        # A small case is a close race, so its serial run comes straight before its others.
        runs = [(case, variant) for case in self.cases if case.part != "small"
                for variant in self.pending(case) if variant in ONE_CORE]
        queues = [[run for run in runs if run[0].is_memory_bound],
                  *([run] for run in runs if not run[0].is_memory_bound)]
        builds = [case for case in self.cases if "gpu" in self.pending(case)]
        pool = ThreadPoolExecutor(self.lanes)
        try:
            for task in [*(pool.submit(self.measure_in_turn, queue) for queue in queues),
                         *(pool.submit(self.build_kernel, case) for case in builds)]:
                task.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def run(self) -> None:
        try:
            self.share_lanes()
            for part in dict.fromkeys(case.part for case in self.cases):
                self.measure_in_turn([(case, variant) for case in self.cases if case.part == part
                                      for variant in self.pending(case)])
                self.finish_part(part)
        finally:
            self.meter.launcher.stop()
