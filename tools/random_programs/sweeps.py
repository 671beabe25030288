"""Parallel loops over arrays, with host code between them that reads, writes and moves the arrays.

A sweep writes each element of one array at most once, and reads no other element of that array."""
from dataclasses import replace
from itertools import count
from random import Random

from .code import Program, Style, Total, block
from .expressions import NUMBERS, Expressions, Scope, Variable, hash_of
from .totals import REDUCERS

ARRAYS = "abc"
ARGUMENTS = "a, b, c, rows, columns, hash"
SIDES = [1, 2, 3, 7, 16, 33, 70]


class Sweeps(Expressions):
    def __init__(self, random: Random, name: str, style: Style) -> None:
        super().__init__(random)
        self.name, self.style = name, style
        self.program = Program()
        self.numbers = count()
        # The first two have one type, so that they can trade places.
        self.types = dict(zip(ARRAYS, [random.choice(NUMBERS)] * 2 + [random.choice(NUMBERS)]))
        self.parameters = ", ".join([*(f"{kind} *{array}" for array, kind in self.types.items()),
                                     "int rows, int columns, unsigned long hash"])
        self.is_on_device = random.random() < 0.25
        self.is_c_on_heap = random.random() < 0.4

    def fresh(self, stem: str) -> str:
        return f"{self.name}_{stem}{next(self.numbers)}"

    def element(self, array: str, index: str) -> Variable:
        return Variable(f"{array}[{index}]", self.types[array])

    def head(self, counter: str, limit: str) -> str:
        kind = self.random.choice(["int", "int", "long", "short", "unsigned", "unsigned long"])
        return self.random.choice([
            *[f"{kind} {counter} = 0; {counter} < {limit}; {counter}++"] * 5,
            f"int {counter} = 1; {counter} <= {limit} - 2; ++{counter}",
            f"{kind} {counter} = 0; {counter} != {limit}; {counter} += 1",
            f"{kind} {counter} = hash & 1; {limit} > {counter}; {counter} += 3",
            f"long {counter} = {limit} - 1; {counter} >= 0; {counter} -= 1 + (hash & 1)"])

    def cell(self, target: str, totals: list[Total], *extra: Variable) -> list[str]:
        """The work for row i and column j."""
        pick = self.random.choice
        own = self.element(target, "i * columns + j")
        indices = ["i * columns + j", "j * rows + i", "i", "(i * 5 + j + 1) % (rows * columns)"]
        others = [self.element(array, pick(indices)) for array in ARRAYS if array != target]
        names = [Variable("i", "int"), Variable("j", "int"), Variable("hash", "unsigned long")]
        scope = Scope((*others, *others, *[own] * self.random.randrange(2), *names, *extra), ())
        value = f"mix({hash_of(pick(others))} + j, {self.integer(scope)})"
        store = f"{own.name} = {pick([self.value(scope, own.type), f'(short)({value} >> 9)'])};"
        lines = [f"if ({self.condition(scope)}) continue;"] * (self.random.random() < 0.2)
        lines += pick([[store], [store], [f"if ({self.condition(scope)}) {store}"],
                       block("for (int k = 0; k < j % 4; k++)", [store])])
        return lines + [total.update(f"mix(i, {self.integer(scope, 1)})") for total in totals]

    def parallel_loops(self, target: str, totals: list[Total]) -> list[str]:
        pick = self.random.choice
        if self.random.random() < 0.25:
            return block(f"cilk_for ({self.head('n', 'rows * columns')})",
                         ["int i = n / columns, j = n % columns;", *self.cell(target, totals)])
        limit = pick(["columns", "columns", "columns", "(int)(i % columns)"])
        outer, inner = pick([("cilk_for", "cilk_for")] * 3 + [("cilk_for", "for"),
                                                              ("for", "cilk_for")])
        extra = [Variable("start", "int")] * (self.random.random() < 0.3)
        row = [f"int start = {hash_of(self.element(pick(ARRAYS), 'i * columns'))};"] * len(extra)
        row += block(f"{inner} ({self.head('j', limit)})", self.cell(target, totals, *extra))
        row += [total.update("i") for total in totals if self.random.random() < 0.2]
        return block(f"{outer} ({self.head('i', 'rows')})", row)

    def row_task(self, target: str, totals: list[Total]) -> str:
        name = self.fresh("row")
        self.program.define(f"cilk unsigned {name}({self.parameters}, int i)", [
            *block(f"for ({self.head('j', 'columns')})", self.cell(target, totals)),
            f"return mix(hash + i, {hash_of(self.element(target, 'i * columns'))}) >> 8;"])
        return name

    def spawn_loop(self, target: str, totals: list[Total]) -> list[str]:
        """Some loops carry a value from turn to turn or leave early, and so cannot be split."""
        pick = self.random.choice
        call = f"spawn {self.row_task(target, totals)}(a, b, c, rows, columns, carried, i);"
        body = [pick([call, f"sum += {call}", f"sum ^= {call}", f"parts[i] = {call}"])]
        body.insert(self.random.randrange(2), pick([
            ";", ";", ";", "carried = carried * 3 + i;", "carried += 2;", "if (i == 5) break;",
            "if (i % 3 == 1) continue;", "if (i % 8 == 2) sync;"]))
        return block("", [f"unsigned sum = 0, carried = hash, parts[{max(SIDES)}] = {{0}};",
                          *block(f"for ({self.head('i', 'rows')})", body), "sync;",
                          "for (int i = 0; i < rows; i++) sum += parts[i] * i;",
                          "hash = mix(hash + carried, sum);"])

    def halving(self, target: str, totals: list[Total]) -> list[str]:
        row, name = self.row_task(target, totals), self.fresh("halves")
        self.program.define(f"cilk void {name}({self.parameters}, int low, int high)", [
            f"if (high - low == 1) {{ spawn {row}({ARGUMENTS}, low); return; }}",
            f"spawn {name}({ARGUMENTS}, low, (low + high) / 2);",
            f"spawn {name}({ARGUMENTS}, (low + high) / 2, high);"])
        return [f"spawn {name}({ARGUMENTS}, 0, rows);", "sync;"]

    def with_local_reducers(self, target: str, totals: list[Total]) -> list[str]:
        own = [replace(total, name=f"view{i}")
               for i, total in enumerate(self.random.sample(REDUCERS, self.random.randint(1, 2)))]
        return block("", [*(f"{total.declare()};" for total in own), own[0].update("hash"),
                          *self.parallel_loops(target, totals + own),
                          *(f"hash = mix(hash, {total.read()});" for total in own)])

    def sweep(self) -> list[str]:
        shapes = [self.spawn_loop, self.halving]
        shapes += [self.parallel_loops, self.with_local_reducers] * 3 * self.style.is_opencilk
        tally = self.style.tally
        totals = [tally] if tally and self.random.random() < 0.5 else []
        lines = self.random.choice(shapes)(self.random.choice(ARRAYS), totals)
        if self.random.random() < 0.6:
            return lines
        name = self.fresh("step")
        self.program.define(f"cilk unsigned long {name}({self.parameters})",
                            [*lines, "return hash;"])
        if self.style.is_opencilk:
            return [f"hash = {name}({ARGUMENTS});"]
        return [f"hash = spawn {name}({ARGUMENTS});", "sync;"]

    def touch(self) -> list[str]:
        """Serial code, which must see what the sweeps wrote, as they must see what it writes."""
        array, index = self.random.choice(ARRAYS), "(hash >> 8) % (rows * columns)"
        kind, element = self.types[array], self.element(array, index)
        read, write = f"hash = mix(hash, {hash_of(element)});", f"{element.name} = hash % 101;"
        if self.random.random() < 0.2:
            name = self.fresh("touch")
            self.program.define(f"unsigned long {name}({self.parameters})",
                                [self.random.choice([read, write, ";"]), "return hash;"])
            return [f"hash = {name}({ARGUMENTS});"]
        forms = [
            read, write, f"if (hash & 16) {write}", f"if (hash & 32) {read}", "hash += 77;",
            f"{{ {self.types['a']} *old = a; a = b; b = old; }}",
            f"{{ {self.types['a']} *old = a; a = b; b = old; }}",
            "memcpy(a, b, columns * sizeof *a);",
            f"memset({array}, 0, rows * sizeof *{array});",
            f"(({kind} *)address_{array})[{index}] = hash & 1;",
            f"hash += ((unsigned char *){self.name}_kept)[{index}];",
            f"{self.name}_kept = {array};" if array != "c" else "salt = hash;",
        ]
        forms += ["address_c = (unsigned long)(c = realloc(c, (rows * columns + hash % 5000) * "
                  "sizeof *c));"] * self.is_c_on_heap
        return [self.random.choice(forms)]

    def edge(self) -> list[str]:
        """Serial code that moves only a part of an array that is resident on the device."""
        pick = self.random.choice
        array, other = pick(ARRAYS), pick(ARRAYS)
        row = pick(["0", "(rows - 1) * columns", "(hash >> 9) % rows * columns"])
        index = pick(["n", f"{row} + n", "n % rows * columns", "columns - 1 - n"])
        copied = f"(short){hash_of(self.element(other, pick(['n', 'n % rows * columns'])))}"
        loop = f"for ({self.head('n', 'columns')})"
        lines = pick([
            block(loop, [f"{array}[{index}] = {copied};"]),
            block(loop, [f"hash = mix(hash, {hash_of(self.element(array, index))});"]),
            [f"{array}[rows - 1] = {array}[columns - 1];"],
            [f"memmove({array} + {row}, {array} + rows / 2 * columns, columns * sizeof *{array});"],
            [f"memset(&{array}[{row}], 0, columns * sizeof *{array});"]])
        if self.random.random() < 0.7:
            return lines
        name = self.fresh("edge")
        self.program.define(f"unsigned long {name}({self.parameters})", [*lines, "return hash;"])
        return [f"hash = {name}({ARGUMENTS});"]

    def scratch(self) -> list[str]:
        """A job uses a new block. If its address is disguised, the jobs before it run again."""
        pick = self.random.choice
        name, size = self.fresh("scratch"), pick([3, 900, 1100, 70000])
        disguise = pick(["", "", "~"])
        parameters = f"{self.parameters}, unsigned long address, int depth"
        self.program.define(f"cilk int {name}({parameters})", [
            f"if (depth) {{ int deeper = spawn {name}({ARGUMENTS}, address, depth - 1); sync;",
            "    return deeper; }",
            f"int *block = (int *){disguise}address;",
            f"block[{size - 1}] = (short){hash_of(self.element('a', '0'))};",
            "b[columns - 1] = block[1];", "return block[1] + 1;"])
        call = f"{name}({ARGUMENTS}, address, 1)"
        target = pick(["result", "c[rows - 1]", "((int *)(" + disguise + "address))[0]"])
        is_plain = self.style.is_opencilk and self.random.random() < 0.7
        allocation = pick([f"malloc({size} * sizeof(int))", f"calloc({size}, sizeof(int))"])
        block_text = f"((int *){disguise}address)"
        return block("", [
            f"unsigned long address = {disguise}(unsigned long){allocation};", "int result = 0;",
            f"{block_text}[1] = hash % 99;",
            f"{target} = {call};" if is_plain else f"{target} = spawn {call}; sync;",
            f"hash = mix(hash + result, {block_text}[{size - 1}]);", f"free({block_text});"])

    def between(self) -> list[str]:
        return self.random.choice([self.touch] * 4 + [self.edge] * 4 + [self.scratch])()

    def steps(self, how_many: int) -> list[str]:
        lines: list[str] = []
        for _ in range(how_many):
            lines += self.sweep()
            lines += [line for _ in range(self.random.randrange(4)) for line in self.between()]
        return lines

    def allocate(self, array: str, size: int, is_on_heap: bool) -> list[str]:
        kind, storage = self.types[array], f"{self.name}_{array}"
        if is_on_heap:
            lines = [f"{kind} *{array} = malloc({size} * sizeof *{array});"]
        elif self.random.random() < 0.5:
            lines = [f"{kind} {storage}[{size}], *{array} = {storage};"]
        else:
            self.program.variables.append(f"{kind} {storage}[{size}]")
            lines = [f"{kind} *{array} = {storage};"]
        return [*lines, f"unsigned long address_{array} = (unsigned long){array};",
                f"for (int i = 0; i < {size}; i++) {array}[i] = (short)(mix(hash, i) >> 40);"]

    def body(self) -> list[str]:
        rows, columns = self.random.choices(SIDES, k=2)
        heaps = {"a": self.random.random() < 0.5, "b": self.random.random() < 0.5,
                 "c": self.is_c_on_heap}
        lines = [f"unsigned long hash = {self.random.getrandbits(31)};",
                 f"int rows = {rows}, columns = {columns};"]
        for array, is_on_heap in heaps.items():
            lines += self.allocate(array, rows * columns, is_on_heap)
        self.program.variables.append(f"void *{self.name}_kept")
        exits = [";", "if (hash % 5 == 0) break;", "if (hash % 3 == 0) continue;"]
        lines += [f"{self.name}_kept = a;", *self.halving("a", []), *self.steps(1),
                  *block("for (int turn = 0; turn < 3; turn++)",
                         [*self.steps(1), self.random.choice(exits), *self.steps(1)])]
        for array in ARRAYS:
            lines.append("for (int i = 0; i < rows * columns; i++) "
                         f"hash = mix(hash, {hash_of(self.element(array, 'i'))});")
        lines += [f"free((void *)address_{array});" for array in ARRAYS if heaps[array]]
        return [*lines, f'printf("{self.name} %lx\\n", hash);']


def sweep_program(random: Random, name: str, style: Style) -> Program:
    writer = Sweeps(random, name, style)
    program, body = writer.program, writer.body()
    if writer.is_on_device:
        program.define(f"cilk void {name}_below(int depth)",
                       [f"if (depth) {{ spawn {name}_below(depth - 1); return; }}", *body])
        body = [f"spawn {name}_below(1);"]
    program.define(f"cilk void {name}(void)", body)
    return program
