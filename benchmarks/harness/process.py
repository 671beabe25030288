"""Runs one benchmark process under a time limit, and reads what it prints."""
import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

Record = dict[str, Any]
WITH_DEEP_STACK = ["sh", "-c", 'ulimit -s "$(ulimit -H -s)" && exec "$@"', "sh"]
WARM_BUDGET_MS = 600
LONGEST_PROCESS_S = 600


class Failure(Exception):
    """A measurement has no result."""


class Timeout(Failure):
    """A process has been killed at its own time limit, not at the deadline."""


class Finished(NamedTuple):
    output: str
    errors: str
    process_ms: float  # From start to exit.


class Launcher:
    def __init__(self, deadline_s: float) -> None:
        self.deadline = time.monotonic() + deadline_s
        self.is_stopped = False
        self.running: set[subprocess.Popen[str]] = set()
        self.lock = threading.Lock()
        # These are each measurement's to set. CLUNK_TUNE and the like pass through.
        self.environment = {name: value for name, value in os.environ.items()
                            if name not in ("CLUNK_DEVICE", "CLUNK_STATS", "CLUNK_TRACE")}

    def stop(self) -> None:
        """Ends the processes that are running, and refuses new ones."""
        with self.lock:
            self.is_stopped = True
            for process in self.running:
                process.kill()

    def run(self, program: Path, size: int, warm_runs: int, settings: dict[str, str], *,
            is_deep: bool = False, timeout_s: float | None = None) -> Record:
        """The fields of timing.h's report, and `process_ms`, from start to exit."""
        arguments = [str(size), str(warm_runs), str(WARM_BUDGET_MS)]
        return read_report(self.execute(program, arguments, settings, is_deep, timeout_s))

    def execute(self, program: Path, arguments: list[str], settings: dict[str, str], is_deep: bool,
                timeout_s: float | None) -> Finished:
        """Fails unless the program exits with 0."""
        if not program.exists():
            raise Failure("not built")
        command = [*(WITH_DEEP_STACK if is_deep else []), str(program), *arguments]
        with self.lock:
            start = time.monotonic()
            limit_s = min(timeout_s or LONGEST_PROCESS_S, self.deadline - start)
            if limit_s <= 0 or self.is_stopped:
                raise Failure("not run before the deadline")
            try:
                process = subprocess.Popen(command, env={**self.environment, **settings}, text=True,
                                           stdout=subprocess.PIPE, stderr=subprocess.PIPE)
            except OSError as error:
                raise Failure(str(error)) from error
            self.running.add(process)
        # The time-out of `communicate` polls for the exit, which would blur short times.
        timer = threading.Timer(limit_s, process.kill)
        timer.daemon = True
        timer.start()
        output, errors = process.communicate()
        elapsed_s = time.monotonic() - start
        timer.cancel()
        with self.lock:
            self.running.remove(process)
        if process.returncode and elapsed_s >= limit_s:
            kind = Timeout if limit_s == timeout_s else Failure
            raise kind(f"timed out after {limit_s:.3g} s")
        if status := process.returncode:
            cause = f"exit status {status}" if status > 0 else signal.Signals(-status).name
            raise Failure(f"{cause}: {excerpt(errors)}" if errors.strip() else cause)
        return Finished(output, errors, 1e3 * elapsed_s)


def excerpt(text: str) -> str:
    return " ".join(text.split())[:400]


def read_report(finished: Finished) -> Record:
    output, said = finished.output, excerpt(finished.errors)
    try:
        report = {key: value for line in output.splitlines()
                  for key, value in json.loads(line).items()}
    except ValueError:
        report = {}
    if "answer" not in report:
        raise Failure(f"printed no answer, but {output[:200]!r}")
    report["process_ms"] = finished.process_ms
    return {**report, "warning": said} if said else report


def usable_cores() -> int:
    """Heeds a container's quota, which the affinity mask does not show."""
    cores = len(os.sched_getaffinity(0))
    try:
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        return max(1, min(cores, int(quota) // int(period)))
    except (OSError, ValueError):
        return cores
