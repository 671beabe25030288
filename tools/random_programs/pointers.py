"""What the programs about pointers share: a structure, a few jobs on it, and host code between.

Every step leaves the structure valid, so steps may come in any order. A job has `width` strands,
and strand i writes only what no other strand reads or writes."""
import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from random import Random

from .code import Program, Style, block
from .links import Link, link_forms
from .memory import FROM_TASK, MALLOCS, MAPPINGS, SIZES, VARIABLES, Memory

Step = Callable[[], list[str]]
SCALARS = {"unsigned char": 1, "unsigned": 4, "double": 8}
STRUCT_SIZES = [24, 152, 152, 1000]


class PointerProgram(ABC):
    structure: str

    def __init__(self, random: Random, name: str, style: Style) -> None:
        self.random, self.name, self.style = random, name, style
        self.program = Program(variables=[f"long {name}_anchor[2]"])
        self.memory = Memory(random, name, self.program)
        self.numbers = count()
        self.width = random.choice([4, 8, 20, 64])
        # Nothing in a quiet program keeps its data from staying on the device between jobs.
        self.is_quiet = random.random() < 0.4
        self.allocates = not self.is_quiet and random.random() < 0.4
        self.memories = MALLOCS + VARIABLES * 2
        self.memories += [*MAPPINGS, *[FROM_TASK] * 2 * self.allocates] * (not self.is_quiet)
        # Roots are the variables through which jobs find the structure. Only the host sets them.
        self.roots: dict[str, str] = {}
        self.home = random.choice(["locals", "locals", "globals", "heap", "stack"])
        self.features = [*["quiet"] * self.is_quiet, *["allocating"] * self.allocates]

    @abstractmethod
    def set_up(self) -> list[str]:
        """Defines the types and the roots, and builds the structure."""

    @abstractmethod
    def jobs(self) -> list[Step]:
        """The first only reads the structure, and every program has it."""

    @abstractmethod
    def host_steps(self) -> list[list[str]]:
        """Serial code, which must see what the jobs wrote, as they must see what it writes."""

    @abstractmethod
    def check(self) -> list[str]:
        """Mixes the structure into `hash`."""

    def fresh(self, stem: str) -> str:
        return f"{self.name}_{stem}{next(self.numbers)}"

    def define_type(self, stem: str, definition: str) -> str:
        name = self.fresh(stem)
        self.program.types.append(f"typedef {definition} {name};")
        return name

    def choose_cell(self) -> tuple[str, int, str]:
        """An element's type and size, and what selects the number in it."""
        if self.random.random() < 0.5:
            scalar, size = self.random.choice(list(SCALARS.items()))
            return self.define_type("Cell", scalar), size, ""
        size = self.random.choice(STRUCT_SIZES)
        definition = f"struct {{ long first; char spare[{size - 16}]; long value; }}"
        return self.define_type("Cell", definition), size, ".value"

    def choose_link(self, target: str, size: int) -> Link:
        form = self.random.choice(link_forms(self.random, f"{self.name}_anchor", size >= 4))
        return self.define_link(form, target)

    def define_link(self, form: Link, target: str) -> Link:
        link = replace(form, own_type=self.fresh("Link"), target=target)
        self.program.types.append(link.typedef())
        self.features.append(f"{link.name} links")
        return link

    def choose_share(self, size: int) -> int:
        """How many elements of this size an array has for each strand."""
        return self.random.choice(SIZES) // size // self.width + 1

    def read_only_memories(self) -> list[str]:
        return ["constant"] * 2 + ["read-only file"] * (not self.is_quiet)

    def place(self, element: str, length: int, fill: str, into: str,
              memories: list[str] | None = None) -> list[str]:
        kind = self.random.choice(memories or self.memories)
        return self.memory.array(kind, element, length, fill, into)

    def place_sums(self, root: str) -> list[str]:
        """A result for each strand, at the start of an array of any size."""
        return self.place("unsigned long", self.width * self.choose_share(8), "@ = i;",
                          f"{root} = @;")

    def root(self, name: str, kind: str) -> str:
        self.roots[name] = kind
        prefix = {"locals": "", "globals": f"{self.name}_"}.get(self.home, "roots->")
        return prefix + name

    def handed_over(self, lines: list[str]) -> tuple[str, str]:
        """The parameters and arguments that the lines need. So jobs differ in what they reach."""
        variables = {**self.roots, "roots": f"{self.name}_Roots *", "hash": "unsigned long"}
        words = {"hash", *re.findall(r"(?<!->)\b\w+", " ".join(lines))}
        names = [name for name in variables if name in words]
        return ", ".join(f"{variables[name]} {name}" for name in names), ", ".join(names)

    def declare_roots(self) -> list[str]:
        members = [f"{kind} {name};" for name, kind in self.roots.items()]
        if self.home == "locals":
            return members
        if self.home == "globals":
            self.program.variables += [f"{kind} {self.name}_{name}"
                                       for name, kind in self.roots.items()]
            return []
        holder = f"{self.name}_Roots"
        self.program.types.append(f"typedef struct {{ {' '.join(members)} }} {holder};")
        if self.home == "heap":
            return [f"{holder} *roots = malloc(sizeof *roots);"]
        return [f"{holder} holder, *roots = &holder;"]

    def recursion(self, kind: str, call: str, use: str) -> list[str]:
        """Starts a job, and runs `use` on its `result`."""
        return block("", [f"{kind} result;", f"result = spawn {call};", "sync;", use])

    def halving(self, strand: list[str]) -> list[str]:
        """Most have work after their sync, since a job without joins needs a build of its own."""
        name, (parameters, arguments) = self.fresh("halves"), self.handed_over(strand)
        ending = self.random.choice(["mix(left, right)"] * 9 + ["left + right"])
        self.program.define(f"cilk unsigned long {name}({parameters}, long i, long end)", [
            "unsigned long left, right;", *block("if (end - i == 1)", [*strand, "return i;"]),
            f"left = spawn {name}({arguments}, i, (i + end) / 2);",
            f"right = spawn {name}({arguments}, (i + end) / 2, end);", "sync;",
            f"return {ending};"])
        return self.recursion("unsigned long", f"{name}({arguments}, 0, {self.width})",
                              "hash += result;")

    def loop(self, strand: list[str]) -> list[str]:
        return block(f"cilk_for (long i = 0; i < {self.width}; i++)", strand)

    def nest(self, strand: list[str]) -> list[str]:
        return block(f"cilk_for (int row = 0; row < {self.width // 4}; row++)", block(
            "cilk_for (int column = 0; column < 4; column++)",
            ["long i = row * 4 + column;", *strand]))

    def job(self, strand: list[str]) -> list[str]:
        """Runs the lines for each i below the width."""
        shapes = [self.halving] * 2 + [self.loop, self.loop, self.nest] * self.style.is_opencilk
        lines = self.random.choice(shapes)(strand)
        if self.random.random() < 0.6:
            return lines
        name, (parameters, arguments) = self.fresh("step"), self.handed_over(lines)
        self.program.define(f"cilk void {name}({parameters})", lines)
        call = f"{name}({arguments});"
        return [call] if self.style.is_opencilk else [f"spawn {call}", "sync;"]

    def host_step(self) -> list[str]:
        steps = [*self.host_steps(), ["hash = mix(hash, 77);"], ['printf("%lx\\n", hash);']]
        if not self.is_quiet:  # Later blocks get the addresses of earlier ones, or new neighbours.
            size = self.random.choice(SIZES) + 24
            steps.append([f"free({self.name}_scrap);", f"{self.name}_scrap = calloc({size}, 1);"])
        return block("", [f"long i = (hash >> 20) % {self.width};", *self.random.choice(steps)])

    def write(self) -> Program:
        """Each job is written once and runs in several turns, since its kernel is the main cost."""
        self.program.variables.append(f"void *{self.name}_scrap")
        set_up = self.set_up()
        reader, *others = self.jobs()
        turn: list[str] = []
        for job in [*self.random.sample(others, self.random.randint(1, 2)), reader]:
            condition = self.random.choice(["", "", "", "if (turn != 1)", "if (turn)"])
            turn += block(condition, job())
            for _ in range(self.random.randrange(3)):
                turn += block(self.random.choice(["", "if (turn % 2)"]), self.host_step())
        features = ", ".join([*dict.fromkeys(self.features), *sorted(self.memory.used)])
        self.program.define(f"cilk void {self.name}(void)", [
            f'puts("{self.structure}: {features}");',
            f"unsigned long hash = {self.random.getrandbits(31)};",
            *self.declare_roots(), *set_up,
            *block("for (int turn = 0; turn < 4; turn++)", [*turn, "hash = mix(hash, turn);"]),
            *self.check(), 'printf("%lx\\n", hash);'])
        return self.program


def stir(place: str, value: str) -> str:
    """A statement whose effect depends on the number that it replaces."""
    return f"{place} = (unsigned)(mix({place}, {value}) >> 40);"
