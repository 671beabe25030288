"""Reducers, and variables under a lock, whose final values do not depend on the schedule."""
from .code import Total

# Name, type, identity, how `left` takes in `right`, and the updates that agree with that.
MONOIDS = [
    ("sum", "unsigned long", "0", "*left += *right", ["@ += #;", "@ = @ - #;", "@++;"]),
    ("count", "int", "0", "*left = *right + *left", ["@ += (signed char)#;", "if (# & 1) --@;"]),
    ("bytes", "unsigned char", "0", "*left += *right", ["@ += (unsigned)#;"]),
    ("parity", "unsigned", "0", "*left ^= *right", ["@ ^= #;", "*&@ ^= #;"]),
    ("product", "unsigned", "1", "*left *= *right", ["@ *= (unsigned)# | 1;"]),
    ("most", "long", "-1", "if (*right > *left) *left = *right",
     ["if ((unsigned)# > @) @ = (unsigned)#;"]),
    ("least", "short", "32767", "*left = *left < *right ? *left : *right",
     ["@ = (short)# < @ ? (short)# : @;"]),
    # Sums of small whole numbers are exact, however they are grouped.
    ("real", "double", "0", "*left += *right", ["@ += (unsigned char)#;"]),
    ("last", "long", "0", "if (*right) *left = *right", ["if (# & 1) @ = (long)# | 1;"]),
    ("chain", "Affine", "{1, 0}", "*left = compose(*left, right->scale, right->shift)",
     ["cilk_scope { spawn extend(&@, #); @ = compose(@, 5, 1); }", "@ = compose(@, 3, #);"]),
]

CALLBACKS = "".join(
    f"static void {name}_identity(void *view) {{ *({kind} *)view = ({kind}){identity}; }}\n"
    f"static void {name}_reduce(void *a, void *b) {{ {kind} *left = a, *right = b; {reduce}; }}\n"
    for name, kind, identity, reduce, _ in MONOIDS)
CALLBACKS += "static void extend(Affine *view, long by) { *view = compose(*view, 3, by); }\n"

REDUCERS = [
    Total(f"{kind} cilk_reducer({name}_identity, {name}_reduce) @ = {identity}", update,
          {"Affine": "(@.scale ^ @.shift)", "double": "bits(@)"}.get(kind, "@"))
    for name, kind, identity, _, updates in MONOIDS for update in updates]

ATOMIC = Total("unsigned long @", "__atomic_fetch_add(&@, #, __ATOMIC_RELAXED);")
CILK_LOCKED = Total("Guarded @", "{ Cilk_lock(@.lock); @.sum += #; Cilk_unlock(@.lock); }", "@.sum")
MUTEX_LOCKED = Total(
    "Guarded @ = {PTHREAD_MUTEX_INITIALIZER}",
    "{ pthread_mutex_lock(&@.lock); @.sum += #; pthread_mutex_unlock(&@.lock); }", "@.sum")
