// The passes that turn device code into frame machines, in the order in which they run. Each
// changes only functions that are on the device.
#pragma once

#include "analysis/flow.h"
#include "ir/ir.h"

// Gives each cilk_for that the host sends a kernel without the scheduler too, if its body never
// suspends. That code is a program of its own; see lower/flat.h.
void flatten_loops(Program *program);

// A global integer reducer that is only added to, or the like, gets a total for each worker.
void keep_totals(Program *program);

// Turns `if (x > best) best = x` on integers into a selection, and moves a constant past a base
// case that does not use it.
void prepare_reductions(Program *program);

// An array that only gathers results for a sum, a maximum or a minimum becomes one variable.
void gather_result_arrays(Program *program);

// Inlines the helpers that are handed the address of a variable.
void inline_helpers(Program *program);

// Gives each entry a root: a function that unpacks the host's arguments and stores the result.
void add_roots(Program *program);
Function *make_root(Program *program, Function *entry);

// A spawn in a loop is synced at once if it is handed the address of a variable that would go out
// of scope before the sync.
void sync_loop_locals(Program *program);

// A spawn just before a sync leaves nothing to run beside it, and becomes a call.
void call_last_spawns(Program *program);

// Makes a function sync before it changes a variable on which ordered deliveries are due.
void order_updates(Program *program);

// A function that returns an integer sum, maximum or minimum of its children's results and its
// own terms instead passes one running total from child to child.
void accumulate_results(Program *program);

// Lets a task yield between slices of its long loops, after inlining the helpers that have them.
void slice_loops(Program *program);

// Gives each entry that needs no joins a second form, made of plain functions.
void make_gangs(Program *program);

// A function that ends by calling itself loops instead.
void loop_tail_calls(Program *program);

// Gives each continuation fresh views of the reducers, and merges them in serial order.
void thread_views(Program *program);
bool uses_views(const Program *program);

// Has callers test for a callee's base case, where that is cheap.
void test_base_cases(Program *program);

// Lets a task yield in a loop of spawns, if an iteration may start no child.
void poll_spawn_loops(Program *program);

// Makes a task pause in loops that may be waiting for another, and where it acquires memory.
void add_pauses(Program *program);

// Sets is_machine on every function that may suspend. An inlet among them leaves `abort` to its
// caller.
void find_machines(Program *program);

// Makes a second form of the program, in which every long loop yields, and lowers that to the end.
void make_patient_form(Program *program);
// After lowering: whether the entry's jobs take that form at once, because a loop that does not
// yield would hold up output that they flush.
bool starts_patient(const Program *program, const Function *entry);

// Has the long loops that do not yield stop the job if a launch goes on for too long.
void watch_loops(Program *program);

// Moves variables whose address escapes, and large ones, to memory that never moves. Afterwards
// no variable's address is taken.
void pin_variables(Program *program);

// Replaces spawns, syncs and calls of machines by suspensions.
void make_suspensions(Program *program);

// Decides which variables each suspension saves.
void lay_out_frames(Program *program);
// Afterwards: which of the scheduler's limits the program exceeds. The reason is NULL if none.
Obstacle find_excess(const Program *program);

// Puts the objects that device code uses first in the program's list.
void number_objects(Program *program);

// Prepares the accesses of each form of the program for a device with its own memory; see Note
// [Regions] in regions.h.
void translate_accesses(Program *program);

// Where a root finds its entry's parameter `index`; one past the last, the size of them all.
uint64_t argument_offset(const VariableList *parameters, size_t index);

// In 32-bit words. A frame ends with the word that says where it resumes.
unsigned type_words(Type type);
unsigned variables_words(const VariableList *variables);
unsigned frame_words(const Suspension *suspension);
unsigned largest_frame_words(const Function *function);
