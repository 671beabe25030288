"""Lists and trees whose nodes lie in several kinds of memory. Strand i owns the i-th of them."""
from abc import abstractmethod

from .code import block
from .links import Link
from .pointers import STRUCT_SIZES, PointerProgram, Step, stir


class Graphs(PointerProgram):
    @abstractmethod
    def choose_node_link(self) -> Link:
        """The type of a node's `links`."""

    @abstractmethod
    def insertion(self) -> list[str]:
        """Puts the node `fresh` into the structure whose head is `*head`."""

    def set_up(self) -> list[str]:
        self.node, size = self.fresh("Node"), self.random.choice(STRUCT_SIZES)
        self.program.types.append(f"typedef struct {self.node} {self.node};")
        self.link = self.choose_node_link()
        self.program.types.append(
            f"struct {self.node} {{ unsigned value; _Bool is_block; char spare[{size - 23}]; "
            f"{self.link.own_type} links[2]; }};")
        self.end = f"({self.node} *)0"
        if self.link.bias or self.random.random() < 0.3:  # There is no arithmetic on null.
            self.program.variables.append(f"{self.node} {self.name}_end[1]")
            self.end = f"({self.node} *){self.name}_end"
        self.heads = self.root("heads", f"{self.node} **")
        self.sums = self.root("sums", "unsigned long *")
        self.insert, self.make = self.fresh("insert"), self.fresh("make")
        self.program.define(f"void {self.insert}({self.node} **head, {self.node} *fresh)",
                            self.insertion())
        self.program.define(f"{self.node} *{self.make}(unsigned value)", [
            f"{self.node} *node = malloc(sizeof *node);",
            "node->value = value, node->is_block = 1;", "return node;"])
        lines = [*self.place(f"{self.node} *", self.width, f"@ = {self.end};",
                             f"{self.heads} = @;"),
                 *self.place_sums(self.sums)]
        for _ in range(self.random.randint(1, 3)):
            lines += self.add_nodes(size)
        return lines

    def add_nodes(self, size: int) -> list[str]:
        each = f"for (long k = 0; k < {2 * self.width}; k++) {self.insert}(&{self.heads}[k / 2], "
        if self.random.random() < 0.3:
            self.features.append("a block for each node")
            return [f"{each}{self.make}(mix(hash++, k) >> 40));"]
        share = self.choose_share(2 * size)
        return self.place(self.node, 2 * self.width * share,
                          "@.value = mix(hash, i) >> 40, @.is_block = 0;",
                          f"{each}@ + k * 7 % {2 * self.width} * {share} + {share - 1});")

    def addition(self) -> list[str]:
        return [f"{self.insert}(&{self.heads}[i], {self.make}(mix(hash, i) >> 40));"]

    def host_steps(self) -> list[list[str]]:
        first, own = f"{self.heads}[0]", f"{self.heads}[i]"
        steps = [[f"hash = mix(hash, {self.sums}[i]);"],
                 [f"{self.node} *old = {first};", f"{first} = {own};", f"{own} = old;"]]
        if self.is_quiet:
            return steps
        return [*steps, self.addition(), [f"hash = mix(hash, {own}->value);"],
                [stir(f"{own}->value", "hash")]]


class Lists(Graphs):
    """No list is ever empty."""
    structure = "lists"

    def choose_node_link(self) -> Link:
        self.is_xor = self.random.random() < 0.15
        if self.is_xor:
            return self.define_link(Link("xor", "uintptr_t #"), self.node)
        return self.choose_link(self.node, 8)

    def after(self, node: str, previous: str) -> str:
        if self.is_xor:
            return f"(({self.node} *)({node}->links[0] ^ (uintptr_t){previous}))"
        return self.link.follow(f"{node}->links[0]")

    def join(self, previous: str, node: str, following: str) -> str:
        both = f"(uintptr_t){previous} ^ (uintptr_t){following}"
        return f"{node}->links[0] = {both if self.is_xor else self.link.to(following)};"

    def insertion(self) -> list[str]:
        return [f"{self.node} *old = *head;",
                f"if (old != {self.end}) {self.join('fresh', 'old', self.after('old', self.end))}",
                self.join(self.end, "fresh", "old"), "*head = fresh;"]

    def walk(self, visit: str) -> list[str]:
        """Leaves the last node in `previous`."""
        return [f"{self.node} *previous = {self.end}, *node = {self.heads}[i];",
                *block(f"while (node != {self.end})", [
                    f"{self.node} *next = {self.after('node', 'previous')};", visit,
                    "previous = node, node = next;"])]

    def removal(self) -> list[str]:
        return [f"{self.node} *old = {self.heads}[i], *next = {self.after('old', self.end)};",
                *block(f"if (next != {self.end})", [
                    self.join(self.end, "next", self.after("next", "old")),
                    f"{self.heads}[i] = next;", *["if (old->is_block) free(old);"] * self.allocates
                ])]

    def jobs(self) -> list[Step]:
        reversal = [*self.walk(self.join("next", "node", "previous")),
                    f"{self.heads}[i] = previous;"]
        return [lambda: self.job(self.walk(stir(f"{self.sums}[i]", "node->value"))),
                lambda: self.job(self.walk(stir("node->value", "hash"))),
                lambda: self.job(reversal), lambda: self.job(self.removal()),
                *[lambda: self.job(self.addition())] * 3 * self.allocates]

    def host_steps(self) -> list[list[str]]:
        return super().host_steps() + [self.removal()] * (not self.is_quiet)

    def check(self) -> list[str]:
        return block(f"for (int i = 0; i < {self.width}; i++)",
                     self.walk(f"hash = mix(hash + {self.sums}[i], node->value);"))


class Trees(Graphs):
    """No tree is ever empty."""
    structure = "trees"

    def choose_node_link(self) -> Link:
        return self.choose_link(self.node, 8)

    def child(self, side: int | str) -> str:
        return self.link.follow(f"node->links[{side}]")

    def insertion(self) -> list[str]:
        """The new node becomes the root, and takes one of the old root's subtrees."""
        to = self.link.to
        return [f"{self.node} *node = *head;", "int side = fresh->value & 1;",
                f"fresh->links[side] = {to('node')};", f"fresh->links[!side] = {to(self.end)};",
                *block(f"if (node != {self.end} && fresh->value & 6)", [
                    "fresh->links[!side] = node->links[!side];",
                    f"node->links[!side] = {to(self.end)};"]), "*head = fresh;"]

    def traversal(self, kind: str, at_end: str, after: list[str]) -> str:
        """A recursion that runs `after` with its children's results in `left` and `right`."""
        name = self.fresh("visit")
        self.program.define(f"cilk {kind} {name}({self.node} *node, unsigned long hash)", [
            f"{kind} left;", f"{kind} right;", f"if (node == {self.end}) return {at_end};",
            f"left = spawn {name}({self.child(0)}, hash + 1);",
            f"right = spawn {name}({self.child(1)}, hash * 3);", "sync;", *after])
        return name

    def on_trees(self, kind: str, name: str, use: str) -> list[str]:
        """On one tree, or on all of them."""
        lines = self.recursion(kind, f"{name}({self.heads}[i], hash)", use)
        if self.random.random() < 0.5:
            return self.job(lines)
        return [f"long i = hash % {self.width};", *lines]

    def total(self, *change: str) -> list[str]:
        name = self.traversal("unsigned long", "hash",
                              [*change, "return mix(mix(left, right), node->value);"])
        return self.on_trees("unsigned long", name, stir(f"{self.sums}[i]", "result"))

    def rebuild(self) -> list[str]:
        """Mirrors a tree, in place or into new blocks."""
        renewal = [f"{self.node} *old = node;", "node = malloc(sizeof *node);", "*node = *old;",
                   "node->is_block = 1;", "if (old->is_block) free(old);"]
        name = self.traversal(f"{self.node} *", "node", [
            *renewal * self.allocates, f"node->links[0] = {self.link.to('right')};",
            f"node->links[1] = {self.link.to('left')};", "return node;"])
        return self.on_trees(f"{self.node} *", name, f"{self.heads}[i] = result;")

    def descent(self) -> list[str]:
        return self.job([f"for ({self.node} *node = {self.heads}[i]; node != {self.end}; "
                         f"node = {self.child('node->value & 1')}) {stir('node->value', 'hash')}"])

    def jobs(self) -> list[Step]:
        return [self.total, lambda: self.total(stir("node->value", "left")), self.rebuild,
                self.descent, *[self.rebuild, lambda: self.job(self.addition())] * self.allocates]

    def check(self) -> list[str]:
        name = self.fresh("check")
        self.program.define(f"unsigned long {name}({self.node} *node)", [
            f"if (node == {self.end}) return 1;",
            f"return mix({name}({self.child(0)}) * 3 + node->value, {name}({self.child(1)}));"])
        return [f"for (int i = 0; i < {self.width}; i++) "
                f"hash = mix(hash + {self.sums}[i], {name}({self.heads}[i]));"]
