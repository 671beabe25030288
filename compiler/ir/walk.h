// Visits and rewrites the parts of a function.
#pragma once

#include "ir/expression.h"

unsigned successor_count(const Block *block);

// Every instruction of the function, with those inside spawns.
InstructionList all_instructions(Arena *arena, const Function *function);

// Visitors see every node of every tree, operands first. Assigned places are included, and so is
// the code inside a spawn.
typedef void ExpressionVisitor(const Expression *expression, void *context);
void visit_expression(const Expression *expression, ExpressionVisitor *visit, void *context);
void visit_instruction(const Instruction *instruction, ExpressionVisitor *visit, void *context);
void visit_exit(const Exit *exit, ExpressionVisitor *visit, void *context);
void visit_function(const Function *function, ExpressionVisitor *visit, void *context);

// A rule sees each node after its operands have been rewritten, and returns it or a replacement.
typedef Expression *RewriteRule(Expression *expression, void *context);
Expression *rewrite_expression(Arena *arena, Expression *expression, RewriteRule *rule,
                               void *context);
void rewrite_block(Arena *arena, Block *block, RewriteRule *rule, void *context);

// The variable that a node names, or NULL.
Variable *variable_of(const Expression *expression);
bool mentions_variable(const Expression *expression, const Variable *variable);
bool instruction_mentions(const Instruction *instruction, const Variable *variable);
bool contains_kind(const Expression *expression, ExpressionKind kind);
// For each variable by index, whether its address escapes.
bool *find_escaping_variables(Arena *arena, const Function *function);
