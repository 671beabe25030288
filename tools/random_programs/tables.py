"""Two tables of rows, each row a length and a link to that many groups of `width` elements.

Strand i owns the i-th share of each table, and the i-th element of each group. So rows may overlap,
unless the table is ragged: then each row has a heap block of its own."""
from .code import block
from .pointers import PointerProgram, Step, stir

LARGEST_NEW_ROW = 50000  # In bytes, roughly. A program may make hundreds of rows.


class Tables(PointerProgram):
    structure = "tables"

    def set_up(self) -> list[str]:
        self.cell, size, self.value = self.choose_cell()
        self.link = self.choose_link(self.cell, size)
        self.row = self.define_type("Row", f"struct {{ int length; {self.link.own_type} cells; }}")
        self.is_ragged = self.random.random() < 0.3
        self.is_constant = not self.is_ragged and self.random.random() < 0.3
        self.share = max(self.choose_share(16), self.choose_share(16))
        if self.is_ragged:
            self.share = self.random.randint(1, 2)
        self.rows = self.share * self.width
        self.t, self.u, self.model = (self.root(name, f"{self.row} *")
                                      for name in ("t", "u", "model"))
        self.sums = self.root("sums", "unsigned long *")
        self.features += ["ragged"] * self.is_ragged
        self.define_maker(size)
        empty = f"@ = ({self.row}){{0}};"
        lines = [*self.place(self.row, self.rows, empty, f"{self.t} = @;"),
                 *self.place(self.row, self.rows, empty, f"{self.u} = @;"),
                 *self.place_sums(self.sums)]
        if self.is_quiet:  # The host names the model, since a write through a pointer may settle.
            self.host_model = self.fresh("model")
            self.program.variables.append(f"{self.row} {self.host_model}")
            lines.append(f"{self.model} = &{self.host_model};")
        else:
            self.host_model = f"{self.model}[0]"
            lines += self.place(self.row, 1, empty, f"{self.model} = @;")
        if self.is_ragged:
            return [*lines, *block(f"for (long r = 0; r < {self.rows}; r++)", [
                f"{table}[r] = {self.maker}(hash++);" for table in (self.t, self.u)])]
        return lines + self.overlapping_rows(size)

    def define_maker(self, size: int) -> None:
        self.maker = self.fresh("make")
        longest = self.random.choice([1, 3] if self.is_ragged else [3, 100, 100])
        longest = min(longest, 1 + LARGEST_NEW_ROW // (self.width * size))
        self.program.define(f"{self.row} {self.maker}(unsigned long hash)", [
            f"int length = 1 + hash % {longest};",
            f"{self.cell} *cells = malloc(length * {self.width} * sizeof *cells);",
            f"for (int k = 0; k < length * {self.width}; k++) "
            f"cells[k]{self.value} = (hash + k) % 251;",
            f"return ({self.row}){{length, {self.link.to('cells')}}};"])

    def overlapping_rows(self, size: int) -> list[str]:
        memories = self.memories + self.read_only_memories() * self.is_constant
        arrays, lines = self.random.randint(1, 4), []
        for first in range(arrays):
            length = self.choose_share(size)
            link = self.link.to(f"@ + r % {length} * {self.width}")
            lines += self.place(
                self.cell, length * self.width, f"@{self.value} = (hash + i * {first + 3}) % 251;",
                f"for (long r = {first}; r < {self.rows}; r += {arrays}) {self.t}[r] = "
                f"{self.u}[{self.rows - 1} - r] = ({self.row}){{{length} - r % {length}, {link}}};",
                memories)
        return lines

    def own_row(self, table: str) -> str:
        return f"{table}[i * {self.share} + hash % {self.share}]"

    def own_cell(self, row: str) -> str:
        group = self.random.choice(["0", f"({row}.length - 1)", f"(long)(hash % {row}.length)"])
        return self.link.element(f"{row}.cells", f"{group} * {self.width} + i") + self.value

    def each_own_row(self, lines: list[str]) -> list[str]:
        return self.job(block(f"for (long r = i * {self.share}; r < (i + 1) * {self.share}; r++)",
                              lines))

    def gather(self) -> list[str]:
        row = self.random.choice([self.own_row(self.t), f"{self.t}[mix(hash, i) % {self.rows}]"])
        return self.job([stir(f"{self.sums}[i]", self.own_cell(row))])

    def scatter(self) -> list[str]:
        return self.job([f"{self.row} row_copy = {self.own_row(self.t)};",
                         stir(self.own_cell("row_copy"), f"{self.sums}[i]")])

    def exchange(self) -> list[str]:
        other = f"{self.u}[{self.rows - 1} - r]"
        return self.each_own_row([f"{self.row} old = {self.t}[r];", f"{self.t}[r] = {other};",
                                  f"{other} = old;"])

    def permute(self) -> list[str]:
        source = f"{self.u}[(r * 7 + hash % 100) % {self.rows}]"
        return self.each_own_row([self.random.choice([
            f"{self.t}[r] = {source};", f"memcpy(&{self.t}[r], &{source}, sizeof({self.row}));"])])

    def narrow(self) -> list[str]:
        cells = f"{self.t}[r].cells"
        rest = self.link.to(f"{self.link.follow(cells)} + {self.width}")
        return self.each_own_row(
            [f"if ({self.t}[r].length > 1) {{ {self.t}[r].length--; {cells} = {rest}; }}"])

    def broadcast(self) -> list[str]:
        """Afterwards only what the job has stored leads to the new block."""
        return [f"{self.host_model} = {self.maker}(hash);",
                *self.each_own_row([f"if (r % 3) {self.t}[r] = *{self.model};"]),
                f"{self.host_model} = ({self.row}){{0}};"]

    def renewal(self) -> list[str]:
        row = self.own_row(self.t)
        return [*[f"free({self.link.follow(row + '.cells')});"] * self.is_ragged,
                f"{row} = {self.maker}(hash + i);"]

    def growth(self) -> list[str]:
        return [f"{self.row} *grown = &{self.own_row(self.t)};",
                f"long size = grown->length++ * {self.width};",
                f"{self.cell} *cells = realloc({self.link.follow('grown->cells')}, "
                f"(size + {self.width}) * sizeof *cells);",
                f"for (int k = 0; k < {self.width}; k++) cells[size + k]{self.value} = k;",
                f"grown->cells = {self.link.to('cells')};"]

    def jobs(self) -> list[Step]:
        jobs: list[Step] = [self.gather, self.exchange]
        jobs += [self.scatter] * 2 * (not self.is_constant)
        if not self.is_ragged:
            jobs += [self.permute, self.narrow, self.broadcast, self.broadcast]
        if self.allocates:
            jobs += [lambda: self.job(self.renewal())] * 3
            jobs += [lambda: self.job(self.growth())] * 2 * self.is_ragged
        return jobs

    def host_steps(self) -> list[list[str]]:
        steps = [[f"{self.row} *old = {self.t};", f"{self.t} = {self.u};", f"{self.u} = old;"],
                 [f"hash = mix(hash, {self.sums}[i]);"]]
        if self.is_quiet:
            return steps
        cell = self.own_cell(self.own_row(self.t))
        return [*steps, [f"hash = mix(hash, {cell});"], self.renewal(),
                *[[stir(cell, "hash")]] * (not self.is_constant),
                self.growth() if self.is_ragged else
                [f"{self.own_row(self.t)} = {self.own_row(self.u)};"]]

    def check(self) -> list[str]:
        """Of long rows in a long table it takes only a sample."""
        cell = self.link.element("row.cells", "k") + self.value
        return [f"for (int i = 0; i < {self.width}; i++) hash = mix(hash, {self.sums}[i]);",
                *block(f"for (long r = 0; r < {2 * self.rows}; r++)", [
                    f"{self.row} row = (r % 2 ? {self.t} : {self.u})[r / 2];",
                    f"long size = row.length * {self.width};",
                    f"long stride = 1 + size / {1 + 100000 // self.rows};",
                    f"for (long k = size - 1 - r % stride; k >= 0; k -= stride) "
                    f"hash = mix(hash, {cell});"])]
