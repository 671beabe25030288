// What the two halves of the parser share.
#pragma once

#include "ir/scanner.h"
#include "support/map.h"

// Whatever belongs to one function. The maps are by name.
typedef struct {
    Function *function;
    Position attributes; // Where its signature ends.
    bool is_declaration;
    Map variables, blocks;
} Scope;

typedef struct {
    Scanner *scanner;
    Program *program;
    Map functions, objects, primitives;
    Scope *scope;
    unsigned depth; // Of the expression that is being read.
} Parser;

// parse_expression.c
Type parse_type(Scanner *scanner);
Variable *parse_variable(Parser *parser);
// Takes the name of a primitive if that comes next, and otherwise returns NULL.
const Primitive *accept_primitive(Parser *parser);
Expression *parse_expression(Parser *parser, Type implied);
