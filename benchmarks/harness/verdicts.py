"""Checks the answers in the results, and works out their ratios and which targets hold."""
import math
import statistics
import struct
from typing import NamedTuple

from .process import Record
from .suite import BASELINES, CPU_MEAN_TARGET, ROWS, Row, Target, size_of

LEAST_BYTES_FOR_A_RATE = 4e6  # Below this, the time goes on latency.


class Figure(NamedTuple):
    unit: str
    is_cost: bool  # Less is better.


FIGURES = {
    "warm": Figure(" ms", True),
    "kernels": Figure(" ms in kernels", True),
    "transfers": Figure(" GB/s", False),
    "each way": Figure(" MB each way", True),
    "over serial": Figure("x faster than serial", False),
    "over OpenMP": Figure("x faster than OpenMP", False),
    "of OpenCL": Figure("x OpenCL's time", True),
    "of OpenCL kernels": Figure("x OpenCL's kernel time", True),
    "of serial process": Figure("x the serial process's time", True),
}


def sound(result: Record, variant: str) -> Record:
    """The variant's record, or an empty one if it is absent or has failed."""
    record: Record = result.get(variant, {})
    return {} if "error" in record else record


def as_double(answer: int) -> float:
    return float(struct.unpack("d", struct.pack("Q", answer))[0])


def mismatch(answer: int, expected: int, tolerance: float) -> str:
    if not tolerance:
        return "" if answer == expected else f"{answer}, not {expected}"
    value, wanted = as_double(answer), as_double(expected)
    return "" if math.isclose(value, wanted, rel_tol=tolerance) else f"{value}, not {wanted}"


def check_answers(row: Row, result: Record) -> None:
    """Compares with the known answer, or else with the first baseline that has one."""
    references = {each: sound(result, each).get("answer") for each in BASELINES}
    known = row.known_answer if result["size"] == row.size else None
    for name, expected in {"known answer": known, **references}.items():
        if expected is None:
            continue
        result |= {"checked_against": name, "tolerance": row.program.tolerance}
        for record in filter(None, (sound(result, each) for each in row.program.variants)):
            if difference := mismatch(record["answer"], expected, row.program.tolerance):
                record["error"] = f"wrong answer: {difference} ({name})"
        return


def figures_of(result: Record) -> dict[str, float]:
    cilk, serial, openmp, opencl = (sound(result, each) for each in ("cilk", *BASELINES))
    moved = [cilk.get("bytes_to_device", 0), cilk.get("bytes_to_host", 0)]
    megabytes = sum(moved) / 1e6 if sum(moved) >= LEAST_BYTES_FOR_A_RATE else None
    quotients = {
        "warm": (cilk.get("best_ms"), 1),
        "kernels": (cilk.get("kernel_ms"), 1),
        "transfers": (megabytes, cilk.get("transfer_ms")),
        "each way": (max(moved), 1e6),
        "over serial": (serial.get("best_ms"), cilk.get("best_ms")),
        "over OpenMP": (openmp.get("best_ms"), cilk.get("best_ms")),
        "of OpenCL": (cilk.get("best_ms"), opencl.get("best_ms")),
        "of OpenCL kernels": (cilk.get("kernel_ms"), opencl.get("kernel_ms")),
        "of serial process": (cilk.get("process_ms"), serial.get("process_ms")),
    }
    return {name: above / below for name, (above, below) in quotients.items() if above and below}


def judge_target(target: Target, figures: dict[str, float]) -> Record:
    figure, value = FIGURES[target.figure], figures.get(target.figure)
    holds = None
    if value is not None:
        holds = value <= target.limit if figure.is_cost else value >= target.limit
    return {"figure": target.figure, "limit": target.limit, "value": value, "holds": holds,
            "text": f"{'<=' if figure.is_cost else '>='} {target.limit:g}{figure.unit}"}


def judge(results: Record) -> None:
    is_for_gpu = results["scale"] == "full" and results["device_setting"] != "cpu"
    is_for_cpu = results["scale"] != "tiny" and results["device_setting"] == "cpu"
    ratios = []
    for row in (each for each in ROWS if each.name in results["rows"]):
        result = results["rows"][row.name]
        check_answers(row, result)
        result["figures"] = figures = figures_of(result)
        has_targets = is_for_gpu or (row.chooses_device and results["scale"] != "tiny")
        result["targets"] = [judge_target(each, figures) for each in row.targets if has_targets]
        if "over serial" in figures:
            ratios.append(figures["over serial"])
    is_complete = len(ratios) == sum(1 for row in ROWS if size_of(row, results["scale"]))
    results["mean"] = {
        "over serial": statistics.geometric_mean(ratios) if ratios else None,
        "rows": len(ratios),
        "limit": CPU_MEAN_TARGET if is_for_cpu and is_complete else None,
    }


def failures(results: Record) -> list[str]:
    return [f"{name}, {variant}: {result[variant]['error']}"
            for name, result in results["rows"].items() for variant in ("cilk", *BASELINES)
            if "error" in result.get(variant, {})]
