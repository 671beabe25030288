// Directed graphs over numbered nodes. Each search answers for all nodes at once, so that nobody
// has to walk a graph again for each of its nodes.
#pragma once

#include "support/list.h"

typedef IndexList Nodes;

typedef struct {
    Arena *arena;
    size_t count;
    Nodes *successors; // For each node.
} Graph;

Graph make_graph(Arena *arena, size_t count);
void add_edge(Graph *graph, size_t from, size_t to);

// Marks every node that a marked one leads to.
void spread_forwards(const Graph *graph, bool *is_marked);
// Marks every node that leads to a marked one.
void spread_backwards(const Graph *graph, bool *is_marked);

// For each node, whether it leads back to itself.
bool *find_nodes_on_cycles(const Graph *graph);

// All the nodes. Each comes after those that it leads to, unless they lead back to it.
Nodes successors_first(const Graph *graph);

// For each start, the goals that it is or leads to, in order. Starts may share a list.
Nodes *find_goals(const Graph *graph, const bool *is_start, const bool *is_goal);
