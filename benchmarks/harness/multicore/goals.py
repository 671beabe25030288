"""Checks the answers in the results, and works out each case's ratios and which goals hold."""
import statistics
from typing import NamedTuple

from ..process import Record
from ..verdicts import mismatch, sound
from .cases import CASES, PARTS, Case

OF_TWIN, MEAN_OF_TWIN, OF_BETTER, OF_SERIAL_WHEN_SMALL = 1.15, 1.0, 1.15, 1.5
SPEEDUP_CORES = 16


class Goal(NamedTuple):
    title: str
    value: float | None  # None if it has not been measured.
    limit: float | None = None  # None if the figure is only for information.
    is_cost: bool = True  # Less is better.


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above and below else None


def difference(case: Case, answer: int | str, expected: int | str) -> str:
    if isinstance(answer, int) and isinstance(expected, int):
        return mismatch(answer, expected, case.program.tolerance)
    return "" if answer == expected else f"'{answer}', not '{expected}'"


def check_answers(case: Case, result: Record, scale: str) -> None:
    """Compares every process with the known answer, or else with the first variant that has one."""
    records = {variant: result[variant] for variant in PARTS[case.part]
               if "samples" in result.get(variant, {})}
    if case.known_answer is not None and scale == "large":
        source, expected = "known", case.known_answer
    elif len(records) > 1:
        source = next(iter(records))
        expected = records[source]["samples"][0]["answer"]
    else:
        return
    result["checked_against"] = source
    for record in records.values():
        for sample in record["samples"]:
            if wrong := difference(case, sample["answer"], expected):
                record["error"] = f"wrong answer: {wrong} ({source})"


def better_time(result: Record, figure: str) -> float | None:
    """Of the threads and the GPU."""
    host, gpu = sound(result, "host"), sound(result, "gpu")
    if figure in host and "cut_off_s" in gpu:
        return float(host[figure])
    return float(min(host[figure], gpu[figure])) if figure in host and figure in gpu else None


def memory_limit(case: Case, result: Record, cores: int) -> float | None:
    serial = sound(result, "serial")
    if case.most_mb or not serial:
        return case.most_mb
    return float(serial["peak_mb"] + cores * (serial["peak_mb"] - serial["start_mb"]))


def goals_of(case: Case, result: Record, scale: str, cores: int) -> list[Goal]:
    ms = {variant: sound(result, variant).get("ms") for variant in PARTS[case.part]}

    def quotient(above: str, below: str, limit: float | None, is_cost: bool = True) -> Goal:
        return Goal(f"{above} / {below}", ratio(ms[above], ms[below]), limit, is_cost)

    # A first call on the GPU includes opening it, so that cost is not held against "later".
    placement = [Goal("later / better", ratio(ms.get("later"), better_time(result, "ms")),
                      OF_BETTER)]
    if warm_ms := sound(result, "later").get("warm_ms"):
        placement.append(Goal("the same, warm", ratio(warm_ms, better_time(result, "warm_ms"))))
    match case.part:
        case "scaling":
            least = case.least_speedup if scale == "large" and cores >= SPEEDUP_CORES else None
            return [quotient("serial", "host", least, is_cost=False),
                    quotient("one", "serial", case.one_worker_limit)]
        case "small":
            return [quotient(each, "serial", OF_SERIAL_WHEN_SMALL) for each in ("first", "later")]
        case "memory":
            limit = memory_limit(case, result, cores)
            return [Goal(f"{each} / allowed", ratio(sound(result, each).get("peak_mb"), limit), 1)
                    for each in ("host", "first")]
        case "applications":
            return [quotient("first", "twin", OF_TWIN), *placement,
                    quotient("one", "serial", case.one_worker_limit)]
        case _:
            return placement


def mean_goal(results: Record) -> Goal:
    """Has a value only if every application has its ratio."""
    applications = [results["cases"].get(case.name, {}) for case in CASES if case.is_application]
    ratios = [ratio(sound(each, "first").get("ms"), sound(each, "twin").get("ms"))
              for each in applications]
    mean = statistics.geometric_mean(filter(None, ratios)) if all(ratios) else None
    return Goal("first / twin", mean, MEAN_OF_TWIN)


def verdict(goal: Goal, scale: str) -> Record:
    limit, holds = None if scale == "tiny" else goal.limit, None
    if goal.value is not None and limit is not None:
        holds = goal.value <= limit if goal.is_cost else goal.value >= limit
    return {**goal._asdict(), "limit": limit, "holds": holds}


def judge(results: Record) -> None:
    scale = results["scale"]
    for case in (each for each in CASES if each.name in results["cases"]):
        result = results["cases"][case.name]
        check_answers(case, result, scale)
        result["goals"] = [verdict(goal, scale)
                           for goal in goals_of(case, result, scale, results["cores"])]
    results["mean"] = verdict(mean_goal(results), scale)
