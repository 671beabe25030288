"""Prints judged results as Markdown."""
from .process import Record
from .verdicts import failures, sound

VERDICTS = {True: "holds", False: "MISSED", None: "not measured"}


def number(value: float | None) -> str:
    if value is None:
        return ""
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def time_cell(result: Record, variant: str, key: str = "best_ms") -> str:
    if "error" in result.get(variant, {}):
        return "FAILED" if key == "best_ms" else ""
    record = result.get(variant, {})
    return number(record.get(key)) + ("*" if key in record and "reused_from" in record else "")


def time_cells(name: str, result: Record) -> dict[str, str]:
    return {
        "Benchmark": name,
        "Size": str(result["size"]),
        "Warm": time_cell(result, "cilk"),
        "Kernels": number(result["figures"].get("kernels")),
        "GB/s": number(result["figures"].get("transfers")),
        "Cold": time_cell(result, "cilk", "process_ms"),
        "Serial": time_cell(result, "serial"),
        "Serial, cold": time_cell(result, "serial", "process_ms"),
        "OpenMP": time_cell(result, "openmp"),
        "Cut-off": str(sound(result, "openmp").get("cut_off", "")),
        "OpenCL": time_cell(result, "opencl"),
        "Its kernels": time_cell(result, "opencl", "kernel_ms"),
    }


def answer_cell(result: Record) -> str:
    if not sound(result, "cilk"):
        return "FAILED" if "cilk" in result else "not run"
    if "checked_against" not in result:
        return "UNCHECKED"
    return f"within {result['tolerance']:g}" if result["tolerance"] else "exact"


def ratio_lines(name: str, result: Record) -> list[dict[str, str]]:
    """One line for each target."""
    cilk = sound(result, "cilk")
    place = cilk.get("place", "")
    cold_place = cilk.get("cold_place", place)
    first = {
        "Benchmark": name,
        "Answer": answer_cell(result),
        "Ran on": place if place == cold_place else f"{place}; cold: {cold_place}",
        "Over serial": number(result["figures"].get("over serial")),
        "Over OpenMP": number(result["figures"].get("over OpenMP")),
    }
    targets = [{"Target": each["text"], "Measured": number(each["value"]),
                "Verdict": VERDICTS[each["holds"]]} for each in result["targets"]] or [{}]
    return [first | targets[0], *targets[1:]]


def print_markdown(lines: list[dict[str, str]]) -> None:
    """Leaves out empty columns, and aligns those of numbers to the right."""
    columns = []
    for title in dict.fromkeys(title for line in lines for title in line):
        cells = [line.get(title, "") for line in lines]
        width = max(map(len, [title, *cells]))
        if any(cell[:1].isdigit() for cell in cells):
            columns.append([title.rjust(width), ":".rjust(width, "-"),
                            *(cell.rjust(width) for cell in cells)])
        elif any(cells):
            columns.append([cell.ljust(width) for cell in (title, "-" * width, *cells)])
    for texts in zip(*columns):
        print(f"| {' | '.join(texts)} |")
    print()


def describe_machine(results: Record) -> str:
    return (f"Device: {results['device']}. Host: {results['host']}, {results['cores']} cores. "
            f"Sizes: {results['scale']}.")


def describe_mean(results: Record) -> str:
    mean = results["mean"]
    if not mean["rows"]:
        return "No row has a ratio to serial."
    text = (f"Geometric mean over serial: {number(mean['over serial'])}x, "
            f"of {mean['rows']} rows out of {len(results['rows'])}.")
    if mean["limit"]:
        text += f" Target >= {mean['limit']}x: {VERDICTS[mean['over serial'] >= mean['limit']]}."
    return text


def print_tables(results: Record) -> None:
    rows = results["rows"]
    print(describe_machine(results))
    print("Times are in ms. Warm is the best later call in a process, with transfers. Cold is a\n"
          "whole process that makes its input and calls once, with the kernel in the cache.\n")
    print_markdown([time_cells(*row) for row in rows.items()])
    print_markdown([line for row in rows.items() for line in ratio_lines(*row)])
    print(describe_mean(results))
    if verdicts := [each["holds"] for result in rows.values() for each in result["targets"]]:
        print(f"Targets that hold: {verdicts.count(True)} of {len(verdicts)}.")
    if builds := [each["build_ms"] for each in results["kernels"].values()
                  if each.get("was_cached") is False]:
        print(f"Building a kernel took {number(min(builds))} to {number(max(builds))} ms.")
    for name in sorted({record["reused_from"] for result in rows.values()
                        for record in result.values()
                        if isinstance(record, dict) and "reused_from" in record}):
        print(f"* Not measured in this run, but taken from {name}.")
    for name, value in results["settings"].items():
        print(f"Run with {name}={value}.")
    for failure in failures(results):
        print(f"FAILED: {failure}")
