// The parts of the pass `canonicalise`. Each takes a tidy function, and leaves it tidy.
#pragma once

#include "ir/ir.h"

// Gives counted loops the form that is_canonical asks for, and `<` where `!=` or `<=` allows it.
void canonicalise_loops(Arena *arena, Function *function);

// Turns branches that choose a maximum or a minimum, or that reduce truths, into selections. That
// may add a store of a place's own value, so it is done only for variables and views unless
// `may_store_anywhere`.
void select_extremes(Arena *arena, Function *function, bool may_store_anywhere);

// These two are for a function that returns an integer.
void index_local_arrays(Arena *arena, Function *function);
void split_result_arrays(Arena *arena, Function *function);
