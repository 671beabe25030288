// The words of the IR's text, which the printer and the parser share. See docs/internals/ir.md.
#pragma once

#include "ir/ir.h"

// A word for each value of an enumeration.
typedef struct {
    const char *const *items;
    size_t count;
} Words;

extern const Words stage_words, function_kind_words, reduction_words, object_kind_words,
    primitive_kind_words, suspend_kind_words, exit_kind_words;

// A word that stands for a bool in some struct.
typedef struct {
    const char *word;
    size_t offset;
} Flag;

// Each list ends with a flag that has no word.
extern const Flag program_flags[], function_flags[], object_flags[], variable_flags[],
    place_flags[], spawn_flags[], suspension_flags[];

bool is_name_character(char character);

// Constants and some other expressions do not show their type if their context implies it. This is
// the type that is implied for operand `index`, given the operands before it.
Type implied_operand_type(const Expression *parent, unsigned index);
// Likewise for an argument. The callee may be NULL.
Type implied_argument_type(InstructionKind kind, const Function *callee, size_t index);
