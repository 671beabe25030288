"""Types, and expressions without side effects that are defined for all values of their operands."""
from dataclasses import dataclass, replace
from random import Random

INTEGERS = ["_Bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
            "long", "unsigned long"]
FLOATS = ["float", "double"]
NUMBERS = INTEGERS + FLOATS
RECORD = "Record"
ROW = "Row"
ROW_LENGTH = 4
COMPARISONS = ["<", ">", "<=", ">=", "==", "!="]
CONSTANTS = ["0", "1", "2", "-1", "7", "-128", "255", "32767", "65536", "2147483647", "0x80000000",
             "(-2147483647 - 1)", "4294967295u", "0x123456789abl", "-1ul", "'a'"]

# The scalars in a Record. Each @ stands for an index.
MEMBERS = [("tag", "signed char"), ("weight", "double"), ("low", "int"), ("high", "int"),
           ("flag", "_Bool"), ("word.whole", "unsigned"), ("word.bytes[@]", "unsigned char"),
           ("cells[@]", "short"), ("spare[SPARE - 1]", "unsigned char")]

DECLARATIONS = """\
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    signed char tag;
    double weight;
    signed low : 5;
    unsigned high : 13;
    _Bool flag : 1;
    union { unsigned whole; unsigned char bytes[4]; } word;
    short cells[4];
    const short *link; /* Into the table. */
    unsigned char spare[SPARE];
} Record;
typedef long Row[4];
typedef struct { unsigned long scale, shift; } Affine;

extern const short table[4];

/* Keeps every float finite, and in the range of int. */
static double tame(double value) { return value > -1e6 && value < 1e6 ? value : 0.75; }

static unsigned long mix(unsigned long hash, unsigned long value)
{
    return (hash ^ value ^ hash >> 29) * 0x9e3779b97f4a7c15;
}

static unsigned long bits(double value)
{
    union { double real; unsigned long whole; } both = {value};
    return both.whole;
}

static unsigned long digest(const Record *r)
{
    return bits(r->weight) + r->tag + 3 * r->low + 5 * r->high + 7 * r->flag + 11 * r->word.whole +
           13 * r->cells[0] + 17 * r->cells[1] + 19 * r->cells[2] + 23 * r->cells[3] +
           r->link[1] + (r->link - table) + r->spare[SPARE - 1];
}

static void rotate(long *row, unsigned long last)
{
    last += row[0];
    for (int i = 0; i < 3; i++)
        row[i] = row[i + 1];
    row[3] = last;
}

static int larger(int a, int b) { return a > b ? a : b; }
static int smaller(int a, int b) { return b < a ? b : a; }
static unsigned spin(unsigned x, int by) { return x << (by & 31) | x >> (-by & 31); }

/* Associative, but it does not commute. */
static Affine compose(Affine first, unsigned long scale, unsigned long shift)
{
    return (Affine){first.scale * scale, first.shift * scale + shift};
}
"""


@dataclass(frozen=True)
class Variable:
    name: str
    type: str


@dataclass(frozen=True)
class Scope:
    """What a statement may touch, and where it may jump, without racing with a child."""
    readable: tuple[Variable, ...]
    writable: tuple[Variable, ...]
    jumps: tuple[str, ...] = ()
    repeats: int = 1

    def reading(self, variable: Variable) -> "Scope":
        return replace(self, readable=(*self.readable, variable))

    def freezing(self, *variables: Variable) -> "Scope":
        return replace(self, writable=tuple(v for v in self.writable if v not in variables))

    def hiding(self, *variables: Variable) -> "Scope":
        readable = tuple(v for v in self.readable if v not in variables)
        return replace(self.freezing(*variables), readable=readable)


def hash_of(variable: Variable) -> str:
    if variable.type == RECORD:
        return f"digest(&{variable.name})"
    if variable.type == ROW:
        terms = (f"{2 * i + 1}ul * {variable.name}[{i}]" for i in range(ROW_LENGTH))
        return f"({' + '.join(terms)})"
    return f"bits({variable.name})" if variable.type in FLOATS else variable.name


class Expressions:
    def __init__(self, random: Random) -> None:
        self.random = random

    def index(self, scope: Scope) -> str:
        names = [v.name for v in scope.readable if v.type in INTEGERS]
        if names and self.random.random() < 0.6:
            return f"{self.random.choice(names)} & {ROW_LENGTH - 1}"
        return str(self.random.randrange(ROW_LENGTH))

    def scalar_in(self, scope: Scope, variable: Variable) -> Variable:
        if variable.type == ROW:
            return Variable(f"{variable.name}[{self.index(scope)}]", "long")
        if variable.type == RECORD:
            member, kind = self.random.choice(MEMBERS)
            return Variable(f"{variable.name}.{member.replace('@', self.index(scope))}", kind)
        return variable

    def leaf(self, scope: Scope) -> str:
        if not scope.readable or self.random.random() < 0.2:
            return self.random.choice([*CONSTANTS, "salt", f"table[{self.index(scope)}]"])
        scalar = self.scalar_in(scope, self.random.choice(scope.readable))
        return f"(int){scalar.name}" if scalar.type in FLOATS else scalar.name

    def integer(self, scope: Scope, depth: int = 2) -> str:
        if depth <= 0:
            return self.leaf(scope)
        pick = self.random.choice
        a, b = (self.integer(scope, self.random.randrange(depth)) for _ in range(2))
        unsigned = pick(["unsigned", "unsigned long"])
        return pick([
            f"({pick(INTEGERS)}){a}",
            f"(({unsigned}){a} {pick('+-*')} (int){b})",
            f"((unsigned long){a} {pick('+-*')} {b})",
            f"((short){a} {pick('+-*')} ({pick(INTEGERS[:4])}){b})",
            f"((long)(int){a} {pick('/%')} ((signed char){b} | 1))",
            f"({a} {pick('/%')} (({b} & 255) + 1))",
            f"(({unsigned}){a} << ({b} & 31))",
            f"({a} >> ({b} & 7))",
            f"({a} {pick('&|^')} {b})",
            f"({a} ^ {b})",
            f"{pick(['~', '!', '-(unsigned)'])}({a})",
            f"({a} {pick([*COMPARISONS, '&&', '||'])} {b})",
            f"({self.leaf(scope)} & 1 ? {a} : {b})",
            f"(int)tame({self.real(scope, depth - 1)})",
            self.idiom(a, b, self.leaf(scope)),
            self.idiom(a, b, self.leaf(scope)),
        ])

    def idiom(self, a: str, b: str, c: str) -> str:
        """What a GPU's compiler fuses into one instruction, which is where it has had faults."""
        pick = self.random.choice
        extremes, narrow = ["larger", "smaller"], pick(INTEGERS[1:5])
        x, y, z = (f"{pick(['', '-'])}{pick([f'({narrow})', '(short)'])}{v}" for v in (a, b, c))
        return pick([
            f"{pick(extremes)}({pick(['', '-'])}{pick(extremes)}({x}, {y}), {z})",
            f"{pick(extremes)}(-{pick(extremes)}((int){a} >> 1, (int){b} >> 1), (int){c})",
            f"({narrow}){pick(extremes)}({x} + {y}, {z})",
            f"(abs({x} - {y}) + {z})",
            f"((long){x} * {y} + (long)({narrow})({a} >> 8) * {z} + (int){c})",
            f"spin({a}, {b} & 63)",
            f"(({a} >> {pick(['3', '8', '16'])} & {pick(['15', '255'])}) | ({b} & 255) << 8)",
            f"((unsigned long)(unsigned){a} * (unsigned){b} >> 32)",
            f"__builtin_{pick(['popcount', 'clz', 'ctz', 'bswap32'])}((unsigned){a} | 64)",
        ])

    def real(self, scope: Scope, depth: int = 2) -> str:
        pick = self.random.choice
        if depth <= 0:
            names = [v.name for v in scope.readable if v.type in FLOATS]
            return pick([*names, *names, "0.1f", "-2.5", "1e-3", "-0.0f",
                         f"({pick(FLOATS)}){self.leaf(scope)}"])
        a, b = (self.real(scope, self.random.randrange(depth)) for _ in range(2))
        return pick([f"({a} {pick('+-*')} {b})", f"({a} * {b} + {a})", f"({a} / ({b} * {b} + 1))",
                     f"-({a})", f"({a} < {b} ? {a} : {b})", f"(float)tame({a})"])

    def condition(self, scope: Scope) -> str:
        pick = self.random.choice
        return pick([f"{self.integer(scope)} & 1", f"{self.leaf(scope)} % 3", self.integer(scope),
                     f"{self.leaf(scope)} {pick(COMPARISONS)} {self.leaf(scope)}",
                     f"{self.real(scope, 1)} {pick(COMPARISONS)} {self.real(scope, 0)}"])

    def initializer(self, scope: Scope, kind: str) -> str:
        a, b, c = (self.leaf(scope) for _ in range(3))
        if kind == ROW:
            return f"{{{a}, {b}, [3] = {c}}}"
        if kind == RECORD:
            return f"{{{a}, 1.5, {b}, {c}, .word = {{{a}}}, {{{b}, {c}}}, table + ({c} & 1)}}"
        return self.value(scope, kind)

    def value(self, scope: Scope, kind: str) -> str:
        if kind == RECORD:
            names = [v.name for v in scope.readable if v.type == RECORD]
            return self.random.choice([*names, f"(Record){self.initializer(scope, kind)}"])
        return f"tame({self.real(scope)})" if kind in FLOATS else self.integer(scope)
