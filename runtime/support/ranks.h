// Where this process stands among those that a launcher of MPI programs has started on its node.
#pragma once

typedef struct {
    unsigned index, count;
} ClunkLocalRank;

// By the launcher's variables, so it needs no MPI_Init. Without any, it is the first of one.
ClunkLocalRank clunk_local_rank(void);
