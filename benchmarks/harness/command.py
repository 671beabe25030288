"""What the commands share: their results file, and saving themselves for another machine."""
import json
import platform
import re
import shutil
from pathlib import Path

from .build import build_all
from .process import Failure, Record
from .suite import Program

HERE = Path(__file__).resolve().parents[1]  # The command's folder.
IS_SAVED = not (HERE / "timing.h").exists()


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def host_name() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return model[1] if model else platform.machine()


def store(results: Record, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results, indent=1) + "\n")


def save(command: Path, programs: list[Program], clunkcc: Path, folder: Path, cores: int) -> bool:
    """Fills a folder with the executables and a copy of the command. Whether all were built."""
    if (folder / "timing.h").exists():
        raise Failure(f"{folder} holds the sources; save to another folder")
    is_built = build_all(programs, clunkcc, folder / "bin", cores)
    # Here the system's Python has matplotlib; there, Python may be anywhere.
    script = Path(shutil.copy(command, folder))
    script.write_text(script.read_text().replace("/usr/bin/python3", "/usr/bin/env python3", 1))
    shutil.copytree(HERE / "harness", folder / "harness", dirs_exist_ok=True,
                    ignore=shutil.ignore_patterns("__pycache__"))
    return is_built
