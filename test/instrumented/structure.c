// The hooks come in the order of the program's structure.
// RUN: %clunkcc -fcilktool=cilkscale -O1 -Wall -Wextra -Wshadow -pedantic -Werror -c %s -o %t.o
// RUN: %clunkcc --serial %t.o %S/Inputs/trace.c -o %t
// RUN: %t | FileCheck %s
#include <cilk/cilk.h>
#include <stdio.h>

static int say(const char *word)
{
    return printf("%s ", word);
}

static int work(int n)
{
    return say("work") + n;
}

#define FORK(x) x = cilk_spawn work(0)

static int calls(void)
{
    // CHECK: enter:calls argument child1:[[@LINE+1]] work end1
    const int a = cilk_spawn work(say("argument"));
    int b, c = 0;
    // CHECK-SAME: {{^}} child1:[[@LINE+1]] work end1
    FORK(b);
    // CHECK-SAME: {{^}} child1:[[@LINE+1]] work inlet1 end1 sync1 result leave1 33
    c += cilk_spawn work(0);
    cilk_sync;
    return a + b + c + say("result") + 2;
}

static void statements(void)
{
    // CHECK-NEXT: enter:statements child1:[[@LINE+1]] enter:a block in statements child2:{{[0-9]+}} a end2 leave2 end1
    cilk_spawn {
        cilk_spawn say("a");
    }
    // CHECK-SAME: {{^}} enter:a cilk_scope in statements child2:{{[0-9]+}} b end2 leave2
    cilk_scope {
        cilk_spawn say("b");
    }
    // CHECK-SAME: {{^}} loop:[[@LINE+2]] pair2 c c pair2 c unused:1 leave1
#pragma cilk grainsize 1
    cilk_for (int i = 0; i < 3; i++)
        say("c");
}

int main(void)
{
    printf("%d\n", calls());
    statements();
    return 0;
}
