"""Waits for what a program leaves running, since its kernel builds may outlast it."""
import contextlib
import ctypes
import os
import signal
import time
from pathlib import Path

from ..process import Failure

PR_SET_CHILD_SUBREAPER = 36
POLL_S = 0.01


def adopt_orphans() -> None:
    """From now on, a descendant whose parent has ended becomes a child of this process."""
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.prctl(PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise Failure(f"cannot wait for background builds: {os.strerror(ctypes.get_errno())}")


def kill_children() -> None:
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{os.getpid()}\n" in status.read_text(errors="replace"):
                os.kill(int(status.parent.name), signal.SIGKILL)


def wait_for_orphans(limit_s: float) -> bool:
    """Whether all ended in time; the rest are killed. No other child may be running."""
    deadline, is_in_time = time.monotonic() + limit_s, True
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return is_in_time
        if time.monotonic() > deadline:
            is_in_time = False
            kill_children()
        time.sleep(POLL_S)
