"""A whole program: plain functions and tasks that all may call each other, and a driver."""
import re
from dataclasses import dataclass, replace
from random import Random

from .expressions import DECLARATIONS, NUMBERS, RECORD, ROW, Scope, Variable, hash_of
from .folds import fold_body, fold_signature
from .statements import HASH, Signature, Statements, block

HELPERS, TASKS, FOLDS = 2, 3, 3
DEPTH = 5
# In bytes. Large variables are kept out of frames, and very large ones out of private memory.
SPARE_SIZES = [1] * 12 + [50] * 7 + [1000]


@dataclass(frozen=True)
class Source:
    suffix: str
    text: str


def signature(random: Random, name: str, is_task: bool) -> Signature:
    result = random.choice([*NUMBERS, "unsigned long", "unsigned long", RECORD, RECORD, "void"])
    values = random.choices([*NUMBERS, RECORD], k=random.randint(1, 3))
    return Signature(name, result, tuple(values), is_task,
                     has_pointers=result == "void" or random.random() < 0.5)


def declare(writer: Statements, scope: Scope, kinds: list[str]) -> tuple[list[str], Scope]:
    lines = []
    for kind in kinds:
        variable = Variable(writer.fresh("v"), kind)
        name, initializer = variable.name, writer.initializer(scope, kind)
        forms = [f"{kind} {name} = {initializer};"] * 4
        if kind == ROW:
            forms += [f"long *{name} = (Row){initializer};",
                      f"long {name}[4 + depth]; for (int i = 0; i < 4; i++) {name}[i] = i;"]
        lines.append(writer.random.choice(forms))
        scope = replace(scope.reading(variable), writable=(*scope.writable, variable))
    return lines, scope


def tail_call(writer: Statements, scope: Scope) -> list[str]:
    function = writer.function
    call = writer.call(scope.reading(HASH), function, "seen", "owned")
    if not function.is_task:
        return [f"{call};" if function.result == "void" else f"return {call};"]
    if function.result == "void":
        return [f"spawn {call};"]
    return [f"{function.result} last = spawn {call};", "sync;", "return last;"]


def function_body(writer: Statements) -> list[str]:
    random, function = writer.random, writer.function
    values = tuple(Variable(f"p{i}", kind) for i, kind in enumerate(function.values))
    scope = Scope((*values, Variable("depth", "int")), values)
    if function.has_pointers:
        owned = Variable("owned", ROW)
        scope = Scope((*scope.readable, Variable("(*seen)", RECORD), owned), (*values, owned))
    lines = [f"unsigned long hash = {writer.integer(scope)};"]
    is_cheap = function.result != "void" and random.random() < 0.5
    lines += block("if (depth <= 0)", [f"return {writer.value(scope, function.result)};"]
                   if is_cheap else writer.finish(scope))
    kinds = random.choices(NUMBERS, k=3) + [RECORD, ROW] * random.randint(0, 2)
    declarations, scope = declare(writer, scope, kinds)
    lines += declarations + writer.sequence(scope, 2)
    if function.is_task:
        lines += writer.phase(scope, 1)
    lines += writer.statement(scope, 2)
    ending = random.randrange(3)
    if ending == 0:
        return lines + block("if (hash & 8)", writer.finish(scope)) + tail_call(writer, scope)
    if ending == 1 and function.is_task:
        spawns, scope = writer.spawns(scope, 0)
        lines += spawns
    return lines + writer.finish(scope)


def driver_body(writer: Statements) -> list[str]:
    writer.may_return = False
    lines, scope = declare(writer, Scope((), ()), [*NUMBERS, *[RECORD, ROW] * 3])
    lines = [f"int depth = {DEPTH + 1};", "unsigned long hash = 1;",
             f"salt = {writer.random.getrandbits(31)};", *lines]
    for task in writer.tasks * 2:
        writer.spawns_left = 6
        first, during = writer.spawn(scope, task)
        others, _ = writer.spawns(during, 1)
        lines += [*first, *others, "sync;", *(writer.mix(hash_of(v)) for v in scope.readable),
                  f'printf("{task.name} %lx\\n", hash);']
    return [*lines, "return 0;"]


def respell_as_opencilk(text: str) -> str:
    text = re.sub(r"\bcilk ", "", re.sub(r"\b(spawn|sync)\b", r"cilk_\1", text))
    return f"#ifndef cilk_spawn\n#include <cilk/cilk.h>\n#endif\n{text}"


def generate(seed: int) -> Source:
    random = Random(seed)
    is_opencilk = seed // 2 % 2 == 1
    general = [signature(random, f"helper{i}", False) for i in range(HELPERS)]
    general += [signature(random, f"task{i}", True) for i in range(TASKS)]
    folds = [fold_signature(random, f"fold{i}") for i in range(FOLDS)]
    functions = general + folds
    lines = [f"#define SPARE {random.choice(SPARE_SIZES)}", DECLARATIONS,
             *(f"{each.text()};" for each in functions)]
    for function in general:
        writer = Statements(random, function, functions, is_opencilk)
        lines += ["", *block(function.text(), function_body(writer))]
    for function in folds:
        lines += ["", *block(function.text(), fold_body(random, function))]
    writer = Statements(random, Signature("main", "int", (), is_task=True), functions, is_opencilk)
    text = "\n".join([*lines, "", *block("cilk int main(void)", driver_body(writer)), ""])
    return Source(".c", respell_as_opencilk(text)) if is_opencilk else Source(".cilk", text)
