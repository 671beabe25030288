"""The statements of one function. A scope keeps them away from what running children use."""
from dataclasses import dataclass, replace
from itertools import count
from random import Random

from .code import Style, block, indented
from .expressions import (FLOATS, INTEGERS, NUMBERS, RECORD, ROW, ROW_LENGTH, Expressions, Scope,
                          Variable, hash_of)

HASH = Variable("hash", "unsigned long")


@dataclass(frozen=True)
class Signature:
    """Every function first takes a depth, which falls with each call."""
    name: str
    result: str
    values: tuple[str, ...]
    is_task: bool
    has_pointers: bool = False  # `seen`, which it only reads, and `owned`, which is its alone.

    def text(self) -> str:
        parameters = ["int depth", *(f"{kind} p{i}" for i, kind in enumerate(self.values))]
        parameters += ["const Record *seen", "long *owned"] * self.has_pointers
        return f"{'cilk ' * self.is_task}{self.result} {self.name}({', '.join(parameters)})"


class Statements(Expressions):
    """Writes Cilk-5's keywords in both dialects; program.py respells them."""

    def __init__(self, random: Random, function: Signature, callees: list[Signature],
                 style: Style) -> None:
        super().__init__(random)
        self.is_opencilk = style.is_opencilk
        self.tally = style.tally
        self.function = function
        self.tasks = [each for each in callees if each.is_task and function.is_task]
        self.helpers = [each for each in callees if not each.is_task]
        # Executions of calls and of spawns, which bound the program's running time.
        self.calls_left = 2
        self.spawns_left = 9
        self.may_return = True
        self.numbers = count()

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def mix(self, value: str) -> str:
        return f"hash = mix(hash, {value});"

    def finish(self, scope: Scope) -> list[str]:
        kind = self.function.result
        lines = [self.mix(hash_of(v)) for v in scope.readable if self.random.random() < 0.7]
        if self.function.has_pointers and Variable("owned", ROW) in scope.writable:
            lines.append("owned[hash & 3] ^= hash;")
        record = " (Record){hash, hash % 999 / 8.0, .word = {hash >> 9}, .link = &table[hash % 3]}"
        results = {"void": "", RECORD: record,
                   "float": " hash % 9999 / 7.0f", "double": " hash % 9999 / 7.0"}
        return [*lines, f"return{results.get(kind, ' hash >> 7')};"]

    def call(self, scope: Scope, callee: Signature, seen: str = "", owned: str = "") -> str:
        depth = "depth - 1" if callee.is_task == self.function.is_task else "2"
        arguments = [depth, *(self.value(scope, kind) for kind in callee.values)]
        arguments += [seen, owned] * callee.has_pointers
        return f"{callee.name}({', '.join(arguments)})"

    def some(self, variables: tuple[Variable, ...], *kinds: str) -> Variable | None:
        fitting = [v for v in variables if v.type in kinds]
        return self.random.choice(fitting) if fitting else None

    def assignment(self, scope: Scope) -> list[str]:
        if not scope.writable:
            return self.observation(scope)
        variable = self.random.choice(scope.writable)
        if variable.type == RECORD and self.random.random() < 0.3:
            return [f"{variable.name} = {self.value(scope, RECORD)};"]
        if variable.type == ROW and self.random.random() < 0.3:
            return [f"rotate({variable.name}, {self.integer(scope)});"]
        place = self.scalar_in(scope, variable)
        value = self.value(scope, place.type)
        forms = [f"{place.name} = {value};"]
        if place.type in INTEGERS:
            forms += [f"{place.name} {self.random.choice('+-*^|')}= (unsigned long){value};",
                      f"{place.name} {self.random.choice('/%')}= ({value} & 7) + 1;"]
        if place.type not in [*FLOATS, "int", "long"]:
            forms.append(self.mix(self.random.choice([f"{place.name}++", f"--{place.name}"])))
        if variable.type in NUMBERS:
            forms.append(f"{{ {place.type} *alias = &{place.name}; *alias = {value}; }}")
        return [self.random.choice(forms)]

    def observation(self, scope: Scope) -> list[str]:
        return [self.mix(self.integer(scope, 3))]

    def contribution(self, scope: Scope) -> list[str]:
        if not self.tally:
            return self.assignment(scope)
        return [self.tally.update(f"mix(hash, {self.integer(scope, 1)})")]

    def helper_call(self, scope: Scope) -> list[str]:
        callee = self.random.choice(self.helpers)
        seen, owned = self.some(scope.readable, RECORD), self.some(scope.writable, ROW)
        if self.calls_left < scope.repeats or (callee.has_pointers and not (seen and owned)):
            return self.assignment(scope)
        self.calls_left -= scope.repeats
        call = self.call(scope, callee, f"&{seen.name}" if seen else "",
                         owned.name if owned else "")
        if callee.result == "void":
            return [f"{call};"]
        result = Variable(self.fresh("result"), callee.result)
        return block("", [f"{result.type} {result.name} = {call};", self.mix(hash_of(result))])

    def branch(self, scope: Scope, depth: int) -> list[str]:
        lines = block(f"if ({self.condition(scope)})", self.sequence(scope, depth))
        if self.random.random() < 0.5:
            lines += block("else", self.sequence(scope, depth))
        return lines

    def loop(self, scope: Scope, depth: int) -> list[str]:
        i, label = self.fresh("i"), self.fresh("again")
        inner = replace(scope.reading(Variable(i, "int")), repeats=2 * scope.repeats)
        shape = self.random.randrange(3)
        if shape:
            inner = replace(inner, jumps=(*inner.jumps, "break", "continue"))
        body = self.sequence(inner, depth)
        if shape == 1:
            return block(f"for (int {i} = 0; {i} < 2; {i}++)", body)
        if shape == 2:
            return block("", [f"int {i} = 2;", *block("do", body, f" while (--{i});")])
        # Two ways in make the loop irreducible.
        return block("", [f"int {i} = 0;", f"if ({self.condition(scope)}) goto {label}_middle;",
                          f"{label}:;", *body, f"{label}_middle:;", *self.assignment(inner),
                          f"if (++{i} < 3 - ({self.leaf(scope)} & 1) && {i} < 2) goto {label};"])

    def switch(self, scope: Scope, depth: int) -> list[str]:
        inner = replace(scope, jumps=(*scope.jumps, "break"))
        lines: list[str] = []
        for label in self.random.sample(["case 0", "case 1", "case 2", "case 4", "default"], 3):
            lines += [f"{label}:;", *indented(self.statement(inner, depth))]
            lines += ["    break;"] * self.random.randrange(2)
        return block(f"switch ((unsigned){self.integer(scope)} % 5)", lines)

    def skip(self, scope: Scope, depth: int) -> list[str]:
        label = self.fresh("past")
        return [*self.sequence(replace(scope, jumps=(*scope.jumps, f"goto {label}")), depth),
                f"{label}:;"]

    def jump(self, scope: Scope) -> list[str]:
        if scope.jumps:
            return [f"if ({self.condition(scope)}) {self.random.choice(scope.jumps)};"]
        if not self.may_return:
            return self.observation(scope)
        return block("if (hash % 5 == 0)", self.finish(replace(scope, readable=())))

    def spawn(self, scope: Scope, callee: Signature,
              is_certain: bool = False) -> tuple[list[str], Scope]:
        """Returns the statement, and what the code from there to the sync may still touch."""
        pick = self.random.choice
        seen = self.some(scope.readable, RECORD) if callee.has_pointers else None
        owned = self.some(scope.writable, ROW) if callee.has_pointers else None
        if callee.has_pointers and not (seen and owned):
            return [], scope
        kinds: dict[str, list[str]] = {"void": [], RECORD: [RECORD], "float": FLOATS,
                                       "double": FLOATS}
        target = self.some(scope.writable, *kinds.get(callee.result, [*INTEGERS, ROW, RECORD]))
        # The child may read the variable that its result will replace.
        if seen and target and target.type == RECORD and self.random.random() < 0.5:
            seen = target
        used = [v for v in (target, owned) if v]
        after = scope.hiding(*used).freezing(*([seen] if seen else []))
        pointers = [f"&{seen.name}", owned.name] if seen and owned else []

        is_integral = target and callee.result in INTEGERS and target.type in [*INTEGERS[1:], ROW]
        may_loop = not pointers and not is_certain and self.spawns_left >= 3 * scope.repeats
        if target and is_integral and may_loop:
            self.spawns_left -= 3 * scope.repeats
            i = self.fresh("i")
            inner = after.reading(Variable(i, "int"))
            operator = pick("+-*^|") if callee.result == "unsigned long" else "^"
            store = f"{target.name}[{i}] =" if target.type == ROW else f"{target.name} {operator}="
            body = [f"if ({self.condition(inner)}) continue;"] * self.random.randrange(2)
            body += [f"{store} spawn {self.call(inner, callee)};", *self.assignment(after)]
            body += [f"if ({self.condition(inner)}) sync;"] * self.random.randrange(2)
            return block(f"for (int {i} = 1; {i} < {ROW_LENGTH}; {i}++)", body), after

        self.spawns_left -= scope.repeats
        place = target
        if target and callee.result in INTEGERS:
            place = self.scalar_in(after, target)
        if place and place.type in FLOATS and callee.result in INTEGERS:
            place = None
        line = f"{f'{place.name} = ' if place else ''}spawn {self.call(scope, callee, *pointers)};"
        if not is_certain and self.random.random() < 0.3:
            line = f"if ({self.condition(scope)}) {line}"
        return [line], after

    def outlined(self, scope: Scope, result: str) -> list[str]:
        """Code that runs beside its neighbours, so it has a hash of its own and cannot return."""
        may_return, self.may_return = self.may_return, False
        own = Variable(self.fresh("own"), self.random.choice(NUMBERS))
        lines = [f"unsigned long hash = {self.integer(scope)};",
                 f"{own.type} {own.name} = {self.value(scope, own.type)};"]
        scope = replace(scope.reading(own), writable=(own,), jumps=())
        lines += self.phase(scope, 0) if self.random.random() < 0.5 else self.sequence(scope, 1)
        self.may_return = may_return
        return [*lines, f"{result} = hash >> 5;"]

    def spawned_block(self, scope: Scope) -> tuple[list[str], Scope]:
        target = self.some(scope.writable, *INTEGERS)
        if not target:
            return [], scope
        others = scope.hiding(target)
        seen = self.random.sample(others.readable, min(3, len(others.readable)))
        # A loop's counter changes before the sync, and cannot be frozen.
        seen = [v for v in seen if v in scope.writable]
        body = self.outlined(replace(scope, readable=tuple(seen)), target.name)
        return block("spawn", body), others.freezing(*seen)

    def parallel_loop(self, scope: Scope, depth: int) -> list[str]:
        row, i = self.some(scope.writable, ROW), self.fresh("i")
        if not row:
            return self.statement(scope, depth)
        inner = replace(scope.hiding(row).reading(Variable(i, "int")), repeats=3 * scope.repeats)
        head = self.random.choice([f"{i} = 0; {i} < 3; {i}++", f"{i} = 3; {i} >= 0; {i} -= 2"])
        return block(f"cilk_for (int {head})", self.outlined(inner, f"{row.name}[{i}]"))

    def spawns(self, scope: Scope, depth: int) -> tuple[list[str], Scope]:
        lines: list[str] = []
        scope = replace(scope, jumps=())
        for _ in range(self.random.randint(1, 4)):
            if self.is_opencilk and self.random.random() < 0.2:
                spawn, scope = self.spawned_block(scope)
                lines += spawn
            elif self.spawns_left >= scope.repeats:
                spawn, scope = self.spawn(scope, self.random.choice(self.tasks))
                lines += spawn
            if self.random.random() < 0.5:
                lines += self.statement(scope, depth)
        return lines, scope

    def phase(self, scope: Scope, depth: int) -> list[str]:
        lines, during = self.spawns(scope, depth)
        results = [self.mix(hash_of(v)) for v in scope.readable if v not in during.readable]
        if self.is_opencilk and self.random.random() < 0.3:
            return block("cilk_scope", lines) + results
        return [*lines, "sync;", *results]

    def inlet_phase(self, scope: Scope, depth: int) -> list[str]:
        """The updates commute, and the parent makes its own between the spawns."""
        callee = self.random.choice(self.tasks)
        if callee.has_pointers or self.spawns_left < 3 * scope.repeats:
            return self.phase(scope, depth)
        self.spawns_left -= 3 * scope.repeats
        total, inlet, i = self.fresh("total"), self.fresh("take"), self.fresh("i")
        inner, result = scope.reading(Variable(i, "int")), Variable("result", callee.result)
        operator = self.random.choice("+^")
        body = [f"if ({self.condition(inner)}) {total} {operator}= {self.integer(inner)};",
                f"else {inlet}(spawn {self.call(inner, callee)}, {self.integer(inner)});",
                *self.assignment(scope)]
        return block("", [
            f"unsigned long {total} = 1;",
            *block(f"inlet void {inlet}({result.type} result, short weight)",
                   [f"{total} {operator}= mix(weight, {hash_of(result)});"]),
            *block(f"for (int {i} = 0; {i} < 3; {i}++)", body), "sync;", self.mix(total)])

    def statement(self, scope: Scope, depth: int) -> list[str]:
        if depth > 0 and self.random.random() < 0.6:
            compound = [self.branch, self.loop, self.switch, self.skip]
            compound += [self.phase] * 3 * (bool(self.tasks) and self.spawns_left > 0)
            if self.tasks:
                compound.append(self.parallel_loop if self.is_opencilk else self.inlet_phase)
            return self.random.choice(compound)(scope, depth - 1)
        simple = [self.assignment, self.contribution, self.observation, self.helper_call, self.jump]
        return self.random.choice(simple)(scope)

    def sequence(self, scope: Scope, depth: int) -> list[str]:
        return [line for _ in range(self.random.randint(1, 3))
                for line in self.statement(scope, depth)]
