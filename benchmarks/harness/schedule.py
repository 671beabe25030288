"""Orders the measurements so that they take little time in all, yet do not disturb each other.

1. Every kernel is built, in parallel.
2. The device's rows run one at a time. Beside a GPU, the serial baselines run from the start on
   half of the cores; otherwise they follow. A row that chooses its device is a close race with
   its serial baseline, so that runs straight after it.
3. OpenMP has the machine to itself.
"""
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from .measure import Meter
from .process import Failure, Record
from .suite import Program, Row, programs_of

SPARE_CORES_FROM = 4


def attempt(measure: Callable[[], Record]) -> Record:
    try:
        return measure()
    except Failure as failure:
        return {"error": str(failure)}


@dataclass
class Schedule:
    meter: Meter
    rows: list[Row]
    results: Record  # Its "rows" have their sizes and any reused baselines, and gain the rest.
    skipped: list[str]
    save: Callable[[], None]  # Called after each measurement, so that a killed run loses little.
    lock: threading.Lock = field(default_factory=threading.Lock)

    def pending(self, variant: str, rows: list[Row]) -> list[list[Row]]:
        """The rows that lack the variant, in groups that one measurement serves."""
        groups: dict[object, list[Row]] = {}
        for row in rows:
            result, program = self.results["rows"][row.name], row.program
            if variant in program.variants and variant not in (*self.skipped, *result):
                source = {"cilk": row.name, "openmp": program.openmp}.get(variant, program.source)
                groups.setdefault((source, program.flags, result["size"]), []).append(row)
        return list(groups.values())

    def measure(self, variant: str, group: list[Row]) -> None:
        row = group[0]
        method: Callable[[Row, int], Record] = getattr(self.meter, variant)
        record = attempt(lambda: method(row, self.results["rows"][row.name]["size"]))
        if self.meter.launcher.is_stopped:
            return
        with self.lock:
            for each in group:
                self.results["rows"][each.name][variant] = dict(record)
            self.save()
            outcome = record.get("error") or f"{record['best_ms']:.2f} ms"
            print(f"{row.name}, {variant}: {outcome}", file=sys.stderr, flush=True)

    def measure_in_turn(self, variant: str, rows: list[Row]) -> None:
        for group in self.pending(variant, rows):
            self.measure(variant, group)

    def build_kernels(self, cores: int) -> None:
        def build(program: Program) -> Record:
            return attempt(lambda: self.meter.build_kernel(program))

        programs = programs_of(self.rows)
        with ThreadPoolExecutor(cores) as pool:
            builds = dict(zip((each.name for each in programs), pool.map(build, programs)))
        if not self.meter.device_name:
            raise Failure(f"nothing runs on '{self.meter.device}': "
                          f"{builds[programs[0].name]['error']}")
        with self.lock:
            self.results |= {"device": self.meter.device_name, "kernels": builds}

    def run(self) -> None:
        cores = self.meter.cores
        named = [row for row in self.rows if not row.chooses_device]
        overlaps = self.meter.device == "gpu" and cores >= SPARE_CORES_FROM
        spare = ThreadPoolExecutor(max(1, cores // 2))

        def start_serial() -> list[Future[None]]:
            groups = self.pending("serial", sorted(named, key=lambda row: not row.is_slowest))
            return [spare.submit(self.measure, "serial", group) for group in groups]

        try:
            serial = start_serial() if overlaps else []
            self.build_kernels(cores - min(len(serial), cores // 2))
            for row in self.rows:
                for variant in ("cilk", "serial") if row.chooses_device else ("cilk", "opencl"):
                    self.measure_in_turn(variant, [row])
            for each in serial if overlaps else start_serial():
                each.result()
            self.measure_in_turn("openmp", self.rows)
        finally:
            spare.shutdown(wait=False, cancel_futures=True)
            self.meter.launcher.stop()
            spare.shutdown()
