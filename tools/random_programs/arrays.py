"""Three arrays behind links, and pointers far outside them that are only compared and subtracted.

Strand i owns the i-th share of the array `a`."""
from .code import block
from .memory import MALLOCS
from .pointers import PointerProgram, Step, stir


class Arrays(PointerProgram):
    structure = "arrays"

    def set_up(self) -> list[str]:
        self.cell, size, self.value = self.choose_cell()
        self.link = self.choose_link(self.cell, size)
        self.share = self.choose_share(size)
        self.length = self.share * self.width
        self.a, self.b, self.c = (self.root(name, self.link.own_type) for name in "abc")
        self.low, self.high = (self.root(name, f"{self.cell} *") for name in ("low", "high"))
        self.is_on_heap = self.random.random() < 0.3
        writable = MALLOCS if self.is_on_heap else self.memories
        sources = self.memories + self.read_only_memories()
        fill = f"@{self.value} = (hash + i * 7) % 251;"
        lines = [f"{self.low} = {self.high} = 0;"]
        for root, memories in [(self.a, writable), (self.b, writable), (self.c, sources)]:
            lines += self.place(self.cell, self.length, fill, f"{root} = {self.link.to('@')};",
                                memories)
        return lines

    def at(self, root: str, index: str) -> str:
        return self.link.element(root, index) + self.value

    def own(self) -> str:
        within = self.random.choice(["0", f"{self.share - 1}", f"(long)(hash % {self.share})"])
        return f"i * {self.share} + {within}"

    def any_index(self) -> str:
        return self.random.choice([self.own(), f"{self.length - 1} - i",
                                   f"(long)(mix(hash, i) % {self.length})"])

    def combine(self) -> list[str]:
        sources = f"{self.at(self.b, self.any_index())} + {self.at(self.c, self.any_index())}"
        return self.job([stir(self.at(self.a, self.own()), sources)])

    def copy(self) -> list[str]:
        source = self.link.follow(self.random.choice([self.b, self.c]))
        to = f"{self.link.follow(self.a)} + i * {self.share}"
        origin = f"{source} + ({self.width - 1} - i) * {self.share}"
        return self.job([self.random.choice([
            f"memcpy({to}, {origin}, {min(self.share, 9)} * sizeof({self.cell}));",
            f"*({to}) = *({origin});"])])

    def compare(self) -> list[str]:
        """The host makes the far pointers."""
        far, a = self.random.choice([1, 30, 5000, 1 << 22]), self.link.follow(self.a)
        return [f"{self.low} = {a} - {far};", f"{self.high} = {a} + {self.length} + {far};",
                *self.job([f"{self.cell} *p = {a} + {self.own()};", stir(
                    f"p[0]{self.value}", f"({self.high} - p) * 8 + (p - {self.low}) * 1001 + "
                    f"(p < {self.high}) * 4 + (p > {self.low}) * 2 + "
                    f"(p == {self.link.follow(self.b)})")])]

    def column(self) -> list[str]:
        """A column's end lies up to a row past the array."""
        name, stride = self.fresh("column"), self.share
        self.program.define(f"cilk unsigned long {name}({self.cell} *p, {self.cell} *end)", [
            "unsigned long left = 0, right;", f"long rows = (end - p) / {stride};",
            *block("if (rows <= 2)", [
                f"for (; p < end; p += {stride}) left = mix(left, p[0]{self.value});",
                "return left;"]),
            f"left = spawn {name}(p, p + rows / 2 * {stride});",
            f"right = spawn {name}(p + rows / 2 * {stride}, end);", "sync;",
            "return mix(left, right);"])
        start = f"{self.link.follow(self.a)} + hash % {stride}"
        return self.recursion("unsigned long", f"{name}({start}, {start} + {self.length})",
                              "hash = mix(hash, result);")

    def search(self) -> list[str]:
        """Tasks return a link, which the host follows."""
        name, link = self.fresh("largest"), self.link
        middle = link.element("first", f"shares / 2 * {self.share}")
        self.program.define(f"cilk {link.own_type} {name}({link.own_type} first, long shares)", [
            f"{link.own_type} left, right;", "if (shares == 1) return first;",
            f"left = spawn {name}(first, shares / 2);",
            f"right = spawn {name}({link.to('&' + middle)}, shares - shares / 2);", "sync;",
            f"return {self.at('left', '0')} < {self.at('right', '0')} ? right : left;"])
        return self.recursion(link.own_type, f"{name}({self.a}, {self.width})",
                              f"hash = mix(hash, {link.follow('result')} - {link.follow(self.a)});"
                              + f" {self.at('result', '0')} = 1;" * (not self.is_quiet))

    def jobs(self) -> list[Step]:
        return [self.random.choice([self.column, self.search]),
                self.combine, self.combine, self.copy, self.compare]

    def host_steps(self) -> list[list[str]]:
        link, a = self.link, self.link.follow(self.a)
        swap = [f"{link.own_type} old = {self.a};", f"{self.a} = {self.b};", f"{self.b} = old;"]
        if self.is_quiet:
            return [swap, swap]
        size = f"{self.length} * sizeof({self.cell})"
        steps = [swap, [f"hash = mix(hash, {self.at(self.a, self.own())});"],
                 [stir(self.at(self.random.choice([self.a, self.b]), self.own()), "hash")],
                 [f"{self.cell} *copy = memcpy(malloc({size}), {a}, {size});",
                  *[f"free({a});"] * self.is_on_heap, f"{self.a} = {link.to('copy')};"]]
        resize = [f"{self.cell} *moved = realloc({a}, {size} + hash % 400000);",
                  f"{self.a} = {link.to('moved')};"]
        return steps + [resize] * 2 * self.is_on_heap

    def check(self) -> list[str]:
        return [f"for (long i = 0; i < {self.length}; i++) "
                f"hash = mix(mix(hash, {self.at(self.a, 'i')}), {self.at(self.b, 'i')});"]
