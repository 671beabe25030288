"""Reads Oclgrind's reports, and fails on any but a race with the read of the idle hint."""
import re
import sys

IDLE_HINT = "round->gone"


def is_expected(report: str) -> bool:
    is_from_compiler = re.fullmatch(r"(\d+ warnings? generated\.)?", report) is not None
    return is_from_compiler or (report.startswith("Read-write data race") and IDLE_HINT in report)


def main() -> None:
    reports = re.split(r"^(?=\S)", sys.stdin.read(), flags=re.MULTILINE)
    others = [report for report in reports if not is_expected(report.strip())]
    if others:
        sys.exit("".join(others[:10]))


if __name__ == "__main__":
    main()
