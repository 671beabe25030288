"""The pieces that every kind of program is made of."""
from dataclasses import dataclass, field


def indented(lines: list[str]) -> list[str]:
    return ["    " + line for line in lines]


def block(head: str, lines: list[str], tail: str = "") -> list[str]:
    return [f"{head} {{".lstrip(), *indented(lines), "}" + tail]


@dataclass
class Program:
    """Its last function is the driver, which takes nothing and prints the results."""
    functions: list[tuple[str, list[str]]] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)

    def define(self, head: str, body: list[str]) -> None:
        self.functions.append((head, body))


@dataclass(frozen=True)
class Total:
    """A variable that parallel tasks may update. In the texts, @ is its name and # a value."""
    declaration: str
    updating: str
    reading: str = "@"
    name: str = "tally"

    def declare(self) -> str:
        return self.declaration.replace("@", self.name)

    def update(self, value: str) -> str:
        return self.updating.replace("@", self.name).replace("#", value)

    def read(self) -> str:
        return self.reading.replace("@", self.name)


@dataclass(frozen=True)
class Style:
    """What the programs of one kernel share, since one use of a feature changes all its code."""
    is_opencilk: bool
    tally: Total | None
