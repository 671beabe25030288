"""Reads LLVM's IR, and says of each function whether its control flow is reducible."""
import re
import sys


def read_successors(body: str) -> dict[str, set[str]]:
    parts = ["(entry)", *re.split(r"^([-\w.]+):", body, flags=re.MULTILINE)]
    return {name: set(re.findall(r"label %([-\w.]+)", text))
            for name, text in zip(parts[::2], parts[1::2])}


def is_reducible(successors: dict[str, set[str]]) -> bool:
    """Merges each block into its only predecessor, ignoring self-loops, until none has just one."""
    while True:
        for block in list(successors)[1:]:
            sources = [name for name in successors if name != block and block in successors[name]]
            if len(sources) <= 1:
                targets = successors.pop(block)
                for source in sources:
                    successors[source] |= targets
                break
        else:
            return len(successors) == 1


if __name__ == "__main__":
    for name, body in re.findall(r"^define [^@]*@(\S+?)\([^\n]*\n(.*?)^}", sys.stdin.read(),
                                 flags=re.MULTILINE | re.DOTALL):
        print(name, "is reducible" if is_reducible(read_successors(body)) else "is irreducible")
