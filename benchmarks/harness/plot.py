"""Draws judged results: each variant's speed over serial, and how far each target is met."""
from pathlib import Path
from typing import Any

from .process import Record
from .table import describe_machine, describe_mean, number
from .verdicts import FIGURES, sound

SERIES = {  # The variant and its time, then the label, colour and marker.
    ("cilk", "best_ms"): ("OpenCLunk, warm", "#0072b2", "o"),
    ("cilk", "process_ms"): ("OpenCLunk, whole process", "#56b4e9", "x"),
    ("openmp", "best_ms"): ("OpenMP", "#e69f00", "s"),
    ("opencl", "best_ms"): ("Hand-written OpenCL", "#cc79a7", "D"),
}
HELD, MISSED = "#009e73", "#d55e00"


def lay_out(axes: Any, labels: list[str], title: str) -> None:
    axes.set_xscale("log")
    low, high = axes.get_xlim()
    axes.set_xlim(min(low, 0.45), max(high, 2.2))
    axes.xaxis.set_major_formatter("{x:g}")
    if high / low < 100:
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels, fontsize=8)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    axes.set_xlabel(title)
    axes.grid(color="#e4e4e4")
    axes.set_axisbelow(True)


def draw_ratios(axes: Any, rows: Record) -> None:
    for (variant, key), (label, colour, marker) in SERIES.items():
        points = [(sound(result, "serial")[key] / sound(result, variant)[key], line)
                  for line, result in enumerate(rows.values())
                  if key in sound(result, "serial") and key in sound(result, variant)]
        if points:
            axes.scatter(*zip(*points), label=label, color=colour, marker=marker, alpha=0.85)
    labels = [name + ("" if sound(result, "cilk") else " (failed)")
              for name, result in rows.items()]
    lay_out(axes, labels, "Times faster than the serial elision")
    if axes.collections:
        axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2, frameon=False)


def draw_targets(axes: Any, targets: list[tuple[str, Record]]) -> None:
    for line, (_, target) in enumerate(targets):
        if target["value"] is not None:
            share = target["value"] / target["limit"]
            margin = 1 / share if FIGURES[target["figure"]].is_cost else share
            axes.barh(line, margin - 1, left=1, color=HELD if target["holds"] else MISSED)
    labels = [f"{name} {target['text']}: {number(target['value']) or 'not measured'}"
              for name, target in targets]
    axes.use_sticky_edges = False
    lay_out(axes, labels, "Times better than the target")


def draw(results: Record, path: Path) -> None:
    # Imported late, because the machine that measures need not have it.
    from matplotlib.figure import Figure  # type: ignore

    rows = results["rows"]
    targets = [(name, each) for name, result in rows.items() for each in result["targets"]]
    height = 2 + 0.24 * max(len(rows), len(targets))
    figure = Figure(figsize=(14 if targets else 9, height), layout="constrained")
    panels = figure.subplots(1, 2 if targets else 1, squeeze=False)[0]
    draw_ratios(panels[0], rows)
    if targets:
        draw_targets(panels[1], targets)
    figure.suptitle(f"{describe_machine(results)}\n{describe_mean(results)}", fontsize=9)
    figure.savefig(path, dpi=110)
