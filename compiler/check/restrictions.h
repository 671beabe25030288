// OpenCLunk's three restrictions: constant spawn count, trailing sync, additive-style reduction.
// Checking them also finds all that the levels schedule needs to know about a task.
#pragma once

#include "ir/ir.h"

typedef enum { RULE_SPAWN_COUNT, RULE_TRAILING_SYNC, RULE_REDUCTION, RULE_COUNT } Rule;

typedef struct {
    const char *fault; // NULL if the rule is kept.
    Location location;
    bool is_consequence; // The rule cannot be judged while an earlier one is broken.
} Verdict;

typedef struct {
    Expression *place, *value;
} Cell;

typedef LIST(Cell) Cells;

// What a parent does once its children have finished. Equal nodes are shared, and the leaves are
// constants, children (variables whose index is their rank), `own` and the records' places.
typedef struct {
    Expression *result; // NULL if it is void.
    Expression *own;    // Stands for the parent's own value; NULL if it has none.
    Cells records;      // Globals that it sets, all at once.
} TaskReduction;

// One way to arrive at the sync with children.
typedef struct {
    Instruction *sync; // Or the plain call that makes the last child.
    TaskReduction reduction;
    Expression *own_value;     // In terms of the variables at the sync.
    InstructionList own_calls; // Set the other variables that it mentions.
    Location own_location;
} Join;

struct TaskShape {
    Verdict verdicts[RULE_COUNT];
    unsigned spawn_count;
    LIST(Join) joins;
    InstructionList leaf_syncs; // Those that a call without children may reach too.
};

// Sets `shape` on each spawning function that is not a driver. Needs the placement.
void check_restrictions(Program *program);

// --strict
void report_broken_restrictions(const Program *program, Diagnostics *diagnostics);

const char *rule_name(Rule rule);
