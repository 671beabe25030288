"""A plain function and tasks that all may call each other, with any statement in them."""
from dataclasses import replace
from random import Random

from .code import Program, Style, block
from .expressions import NUMBERS, RECORD, ROW, Scope, Variable, hash_of
from .statements import HASH, Signature, Statements

DEPTH = 5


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
    kinds = [*writer.random.sample(NUMBERS, 4), *[RECORD, ROW] * 2]
    lines, scope = declare(writer, Scope((), ()), kinds)
    lines = [f"int depth = {DEPTH + 1};", "unsigned long hash = 1;",
             f"salt = {writer.random.getrandbits(31)};", *lines]
    for task in writer.tasks:
        writer.spawns_left = 6
        first, during = writer.spawn(scope, task, is_certain=True)
        others, _ = writer.spawns(during, 1)
        lines += [*first, *others, "sync;", *(writer.mix(hash_of(v)) for v in scope.readable),
                  f'printf("{task.name} %lx\\n", hash);']
    return lines


def task_program(random: Random, name: str, style: Style) -> Program:
    functions = [signature(random, f"{name}_helper", False)]
    functions += [signature(random, f"{name}_task{i}", True) for i in range(random.randint(1, 2))]
    program = Program()
    for function in functions:
        writer = Statements(random, function, functions, style)
        program.define(function.text(), function_body(writer))
    writer = Statements(random, Signature(name, "void", (), is_task=True), functions, style)
    program.define(f"cilk void {name}(void)", driver_body(writer))
    return program
