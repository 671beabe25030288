// Code far deeper than people write runs on the device. Past the limits it is refused.
// RUN: %unoptimised %compare %s
// RUN: %clunkcc -fsyntax-only -w -D'DEEP=x = TIMES_4000((long)) x' %s
// RUN: %clunkcc -fsyntax-only -w -D'DEEP=TIMES_1000(if (x > 9) x--; else) x++' %s

// DEFINE: %{refused} = not %clunkcc -fsyntax-only %s 2>&1
// RUN: %{refused} -D'DEEP=x = TIMES_8000(x +) 1' | FileCheck %s --check-prefix=DEPTH
// RUN: %{refused} -D'DEEP=TIMES_8000(x++ COMMA) x++' | FileCheck %s --check-prefix=DEPTH
// RUN: %{refused} -D'DEEP=TIMES_8000(if (x) { x--; } else) x++' | FileCheck %s --check-prefix=DEPTH
// RUN: %{refused} -D'DEEP=TIMES_100(cilk_for (int i = 0; i < 1; i++)) x++' \
// RUN:   | FileCheck %s --check-prefix=DEPTH
// DEPTH: nesting.c:{{[0-9]+}}:{{[0-9]+}}: error: operators and statements nest more than 5000 deep here
// RUN: %{refused} -D'DEEP=TIMES_300({) TIMES_300(})' | FileCheck %s --check-prefix=BRACKETS
// BRACKETS: nesting.c:{{[0-9]+}}:{{[0-9]+}}: error: bracket nesting level exceeded maximum of 256
// RUN: %if thorough %{ %{refused} -D'DEEP=TIMES_4000(TIMES_1000(;))' \
// RUN:   | FileCheck %s --check-prefix=SIZE %}
// SIZE: error: this file has more than 4000000 tokens

// What the tokens do not show is caught when the stack runs out, which here is soon.
// RUN: seq 9000 | awk '{ print "struct s" $1 " { struct s" $1 + 1 " *next; };" }' > %t.h
// RUN: prlimit --stack=1000000 %{refused} -include %t.h -D'DEEP=struct s1 first' \
// RUN:   | FileCheck %s --check-prefix=STACK
// STACK: error: types or calls nest too deeply
#include <cilk/cilk.h>
#include <stdio.h>

#define COMMA ,
#define TIMES_10(...) \
    __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ \
    __VA_ARGS__ __VA_ARGS__ __VA_ARGS__
#define TIMES_100(...) TIMES_10(TIMES_10(__VA_ARGS__))
#define TIMES_300(...) TIMES_100(__VA_ARGS__ __VA_ARGS__ __VA_ARGS__)
#define TIMES_1000(...) TIMES_10(TIMES_100(__VA_ARGS__))
#define TIMES_4000(...) TIMES_1000(__VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__)
#define TIMES_8000(...) TIMES_4000(__VA_ARGS__ __VA_ARGS__)

#ifndef DEEP
#define DEEP
#endif

static long deep(long x)
{
    long steps = 0;
    short filled[100] = {[2 ... 98] = (short)x, 7};
    DEEP;
    // Each of these would nest in the one before.
    TIMES_300(if (++steps == x) goto counted;)
counted:
    return filled[1] + filled[2] + filled[98] + filled[99] TIMES_1000(+ steps);
}

int main(void)
{
    static long results[400];
    cilk_for (int i = 0; i < 400; i += 13)
        results[i] = deep(i);
    for (int i = 0; i < 400; i += 13)
        printf("%ld\n", results[i]);
}
