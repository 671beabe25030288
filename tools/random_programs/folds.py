"""Functions that return a sum, maximum or minimum of their children's results, or nearly do.

The compiler gives the true ones a running total, and must leave the near misses alone."""
from random import Random

from .expressions import Expressions, Scope, Variable
from .statements import Signature, block

RESULTS = ["int", "unsigned", "long", "unsigned long", "short"]


def fold_signature(random: Random, name: str) -> Signature:
    return Signature(name, random.choice(RESULTS), ("unsigned",), is_task=random.random() < 0.8)


def fold_body(random: Random, function: Signature) -> list[str]:
    pick = random.choice
    expressions = Expressions(random)
    scope = Scope((Variable("depth", "int"), Variable("p0", "unsigned")), ())
    reduction = pick("++><")
    spawn, sync = ("spawn ", "sync;") if function.is_task else ("", ";")

    def usually(right: str, *misses: str) -> str:
        return pick(misses) if random.random() < 0.08 else right

    def term() -> str:
        return f"({function.result})(signed char){expressions.integer(scope, 1)}"

    def child() -> str:
        return f"{function.name}(depth - 1, p0 * {random.randrange(3, 99, 2)} + (p0 >> 3) + 1)"

    def combine(a: str, b: str) -> str:
        operator = usually(reduction, *"+-^><")
        if operator not in "<>":
            return f"({a} {operator} {b})"
        opposite = "<" if operator == ">" else ">"
        return pick([f"({a} {operator} {b} ? {a} : {b})", f"({a} {opposite}= {b} ? {b} : {a})"])

    def condition() -> str:
        return f"p0 >> {random.randrange(6)} & 1"

    def step() -> list[str]:
        into_loop = [f"for (int i = 0; i < 2; i++) all += {spawn}{child()};", sync]
        return pick([
            [f"x = {spawn}{child()};", f"y = {spawn}{child()};", sync,
             f"all = {combine('all', combine('x', usually('y', 'x', '2 * y')))};"],
            [f"x = {spawn}{child()};", f"all = {combine('all', term())};", sync,
             f"{usually('', f'if ({condition()}) ', 'if (x & 1) ')}all = {combine('x', 'all')};"],
            [f"x = {term()};", f"if ({condition()}) x = {spawn}{child()};", sync,
             f"all = {combine('all', 'x')};"],
            [f"if ({condition()}) return {usually(combine('all', term()), term(), '-all')};"],
            into_loop if reduction == "+" else [usually(";", "all = 0;", "p0 += all;")],
        ])

    last = [f"y = {spawn}{child()};", sync, f"return {combine('all', 'y')};"]
    pair = [f"x = {spawn}{child()};", *last[:2], f"return {combine('all', combine('x', 'y'))};"]
    return [*block(f"if (depth <= 0{pick(['', ' || p0 % 7 == 0'])})", [f"return {term()};"]),
            f"{usually(function.result, *RESULTS)} x, y;",
            f"{function.result} all = {pick(['0', term()])};", *step(),
            *pick([last, pair, pair, ["return all;"]])]
