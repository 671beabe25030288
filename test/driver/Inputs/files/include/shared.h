#pragma once

typedef struct {
    long sum;
    int count;
} Tally;

typedef long Step(long);

extern long weights[];
extern long visits[64];

long weigh(int index);
long add_all(int count, ...);
Step *choose_step(int index);
long host_count(void);
long even(int depth);
long odd(int depth);
Tally tally(Tally start, int depth);
void apply(Step *step, long *values, int count);
