"""Usage: resave.py CLUNKCC SOURCE. Saves the source as various editors would, and checks that
the kernel and the output on the host stay the same."""
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

BOM = "\N{BYTE ORDER MARK}".encode()
FORMS: dict[str, Callable[[bytes], bytes]] = {
    "as it is": lambda text: text,
    "CRLF": lambda text: text.replace(b"\n", b"\r\n"),
    "CR": lambda text: text.replace(b"\n", b"\r"),
    "a byte order mark": lambda text: BOM + text,
    "a Latin-1 comment": lambda text: text.replace("café".encode(), "café".encode("latin-1")),
    "tabs": lambda text: text.replace(b"    ", b"\t"),
    "no final newline": lambda text: text.rstrip(),
    "null bytes": lambda text: text.replace(b"*/\n", b"\0*/\0\n") + bytes(100),
    "Notepad's": lambda text: BOM + text.replace(b"\n", b" \r\n").rstrip(),
}


def translate(clunkcc: str, name: str, text: bytes) -> tuple[bytes, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, name)
        source.write_bytes(text)
        subprocess.run([clunkcc, "-w", name, "--emit=.", "-o", "program"], cwd=scratch, check=True)
        output = subprocess.check_output([Path(scratch, "program")],
                                         env={**os.environ, "CLUNK_DEVICE": "host"})
        return source.with_suffix(".cl").read_bytes(), output


def main(clunkcc: str, source: Path) -> None:
    results = {name: translate(clunkcc, source.name, resave(source.read_bytes()))
               for name, resave in FORMS.items()}
    different = [name for name, result in results.items() if result != results["as it is"]]
    if different:
        sys.exit(f"these give another program: {', '.join(different)}")
    print(f"{len(results)} forms give one kernel and one output")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
