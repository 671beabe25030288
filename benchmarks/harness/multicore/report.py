"""Prints judged results as Markdown."""
from ..process import Record
from ..table import VERDICTS, number, print_markdown
from .cases import PARTS, VARIANTS

HEADINGS = {
    "scaling": "The threads against serial C, in ms",
    "small": "Small jobs, and the whole of a short process, in ms",
    "memory": "Peak memory, in MB",
    "applications": "The applications, in ms",
    "placement": "The benchmarks' placement, in ms",
}


def places(record: Record) -> str:
    return "; ".join(dict.fromkeys(sample["place"] for sample in record.get("samples", [])
                                   if "place" in sample))


def describe_record(record: Record) -> str:
    if "error" in record:
        return f"FAILED: {record['error']}"
    if "cut_off_s" in record:
        return f"cut off after {number(record['cut_off_s'])} s"
    units = {"ms": "ms", "warm_ms": "ms warm", "peak_mb": "MB"}
    figures = [f"{number(record[key])} {unit}" for key, unit in units.items() if key in record]
    return ", ".join(filter(None, [*figures, places(record)]))


def record_cell(record: Record, figure: str) -> str:
    if "error" in record:
        return "FAILED"
    if "cut_off_s" in record:
        return "cut off"
    return number(record.get(figure)) + "*" * (figure in record and "reused_from" in record)


def goal_cell(goal: Record) -> str:
    if goal["value"] is None or goal["limit"] is None:
        return number(goal["value"])
    return (f"{goal['value']:.2f} ({'<=' if goal['is_cost'] else '>='} {goal['limit']:g}) "
            f"{VERDICTS[goal['holds']]}")


def answer_cell(result: Record) -> str:
    if any("error" in result.get(variant, {}) for variant in VARIANTS):
        return "FAILED"
    return f"as {result['checked_against']}" if "checked_against" in result else "UNCHECKED"


def line_of(part: str, name: str, result: Record) -> dict[str, str]:
    line = {"Program": name, "Size": result["arguments"], "Answer": answer_cell(result)}
    for variant in PARTS[part]:
        record = result.get(variant, {})
        line[variant] = record_cell(record, "peak_mb" if part == "memory" else "ms")
        line[f"{variant}, warm"] = "" if "error" in record else number(record.get("warm_ms"))
    line["later ran on"] = places(result.get("later", {}))
    return line | {goal["title"]: goal_cell(goal) for goal in result["goals"]}


def print_part(results: Record, part: str) -> None:
    lines = [line_of(part, name.removeprefix(f"{part}/"), result)
             for name, result in results["cases"].items() if name.startswith(f"{part}/")]
    if not lines:
        return
    print(f"## {HEADINGS[part]}\n")
    print_markdown(lines)
    if part == "applications" and results["mean"]["value"]:
        print(f"Geometric mean of first / twin: {goal_cell(results['mean'])}\n")


def failures(results: Record) -> list[str]:
    return [f"{name}, {variant}: {result[variant]['error']}"
            for name, result in results["cases"].items() for variant in VARIANTS
            if "error" in result.get(variant, {})]


def print_summary(results: Record) -> None:
    cases = results["cases"].values()
    print(f"Device: {results['device']}. Host: {results['host']}, {results['cores']} cores. "
          f"Sizes: {results['scale']}.")
    print(f"Medians of {results['runs']} or more processes. Up to {results['lanes']} of the long "
          "runs on one core shared the machine.")
    goals = [goal for result in cases for goal in result["goals"]]
    if any(name.startswith("applications/") for name in results["cases"]):
        goals.append(results["mean"])
    if verdicts := [goal["holds"] for goal in goals if goal["limit"] is not None]:
        print(f"Goals: {verdicts.count(True)} hold, {verdicts.count(False)} missed, "
              f"{verdicts.count(None)} not measured.")
    for name in sorted({result[variant]["reused_from"] for result in cases for variant in VARIANTS
                        if "reused_from" in result.get(variant, {})}):
        print(f"* Not measured in this run, but taken from {name}.")
    for name, value in results["settings"].items():
        print(f"Run with {name}={value}.")
    for failure in failures(results):
        print(f"FAILED: {failure}")
