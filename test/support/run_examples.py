"""Runs the examples of a Markdown page, in the working folder: run_examples.py PAGE

A `c` block whose first line is `// NAME` is saved under that name. In a `console` block, each line
that starts with `$ ` is run, and must succeed and print what follows it. There `...` stands for any
text.
"""
import doctest
import re
import subprocess
import sys
from pathlib import Path


def run_session(session: str) -> int:
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)
    for command, expected in steps:
        result = subprocess.run(
            ["sh", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        pattern = expected.replace("\n...\n", "...")
        matches = doctest.OutputChecker().check_output(pattern, result.stdout, doctest.ELLIPSIS)
        if result.returncode != 0 or not matches:
            sys.exit(f"$ {command}\nended with {result.returncode} and printed:\n{result.stdout}")
    return len(steps)


def main() -> None:
    page = Path(sys.argv[1]).read_text()
    commands = 0
    for language, text in re.findall(r"^```(\w+)\n(.*?)^```$", page, re.MULTILINE | re.DOTALL):
        if language == "console":
            commands += run_session(text)
        elif language == "c":
            name = re.match(r"// (\S+)\n", text)
            if not name:
                sys.exit(f"this example has no name:\n{text}")
            Path(name[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(name[1]).write_text(text)
    print(f"ran {commands} commands")


if __name__ == "__main__":
    main()
