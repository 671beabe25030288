// RUN: not %clunkcc --strict -fsyntax-only %s 2>&1 | FileCheck %s --implicit-check-not=error:
// RUN: not %clunkcc --strict --serial -fsyntax-only %s 2>&1 | FileCheck %s
// RUN: %clunkcc --explain -fsyntax-only %s | FileCheck %s --check-prefix=EXPLAIN
#include <cilk/cilk.h>

int table[64], last;
int leaf(int n) { return n; }

void first_is_conditional(int n)
{
    if (n < 1) return;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} one call may have 2 and another 1
    if (n % 2) cilk_spawn first_is_conditional(n - 1);
    cilk_spawn first_is_conditional(n - 2);
}

// EXPLAIN-LABEL: 'variable_array'
// EXPLAIN: restrictions: constant spawn count broken at line [[@LINE+7]],
// EXPLAIN-SAME: trailing sync kept,
// EXPLAIN-SAME: additive-style reduction not judged
int variable_array(int n)
{
    int results[8], sum = 0;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} constant spawn count
    for (int i = 0; i < n; i++) results[i] = cilk_spawn variable_array(i);
    cilk_sync;
    for (int i = 0; i < n; i++) sum += results[i];
    return sum;
}

void spawns_another(int n)
{
    if (n) cilk_spawn spawns_another(n - 1);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} this spawns 'leaf', not the function itself
    cilk_spawn leaf(n);
}

void has_a_loop(int n)
{
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} a cilk_for spawns its own body
    cilk_for (int i = 0; i < 4; i++) table[i] = n;
    if (n) cilk_spawn has_a_loop(n - 1);
}

void two_calls(int n)
{
    if (n < 1) return;
    cilk_spawn two_calls(n - 1);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} trailing sync {{.*}} plain call
    two_calls(n - 2);
    two_calls(n - 3);
}

void merges(int *a, int n)
{
    if (n < 2) return;
    cilk_spawn merges(a, n / 2);
    cilk_spawn merges(a + n / 2, n / 2);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} writes to memory once a child has finished
    a[0] += a[n / 2];
}

void counts_afterwards(int n)
{
    if (n < 2) return;
    cilk_spawn counts_afterwards(n / 2);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} something other than the result
    last = n;
}

int chooses_otherwise(int n)
{
    if (n < 2) return n;
    int a = cilk_spawn chooses_otherwise(n - 1), b = cilk_spawn chooses_otherwise(n - 2);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} not a maximum or a minimum
    return a > 0 ? a : b;
}

int blames_the_temporary(int n)
{
    if (n < 2) return n;
    int a = cilk_spawn blames_the_temporary(n - 1);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} operand of '*'
    int twice = 2 * a;
    return twice + 1;
}

double two_own_values(int n, double x)
{
    if (n < 2) return n;
    double a = cilk_spawn two_own_values(n - 1, x);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} more than one value of the parent's own
    return x + a + n;
}

double adds_between_spawns(int n)
{
    double sum = 0;
    if (n < 2) return n;
    sum += cilk_spawn adds_between_spawns(n - 1);
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} awaits a child's result
    sum += 0.1;
    sum += cilk_spawn adds_between_spawns(n - 2);
    cilk_sync;
    return sum;
}

int reads_through_a_pointer(int n)
{
    int results[2], *chosen = results + n % 2;
    if (n < 2) return n;
    results[0] = cilk_spawn reads_through_a_pointer(n - 1);
    results[1] = cilk_spawn reads_through_a_pointer(n - 2);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} through a pointer
    return *chosen;
}

struct count { int leaves; };
struct count returns_a_struct(int n)
{
    if (n < 2) return (struct count){1};
    struct count a = cilk_spawn returns_a_struct(n - 1), b = cilk_spawn returns_a_struct(n - 2);
    cilk_sync;
    // CHECK: :[[@LINE+1]]:{{.*}} error: {{.*}} the members of a struct
    return (struct count){a.leaves + b.leaves};
}

// EXPLAIN-LABEL: 'driver' runs on the host, as a driver
// EXPLAIN-NOT: broken
int driver(int n)
{
    int a = cilk_spawn leaf(n);
    cilk_sync;
    int b = cilk_spawn leaf(a);
    cilk_sync;
    return a * b;
}
