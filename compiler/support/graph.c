#include "support/graph.h"

#include <stdint.h>

Graph make_graph(Arena *arena, size_t count)
{
    return (Graph){arena, count, NEW_ARRAY(arena, Nodes, count)};
}

void add_edge(Graph *graph, size_t from, size_t to)
{
    LIST_PUSH(graph->arena, graph->successors[from], to);
}

void spread_forwards(const Graph *graph, bool *is_marked)
{
    Nodes marked = {0};
    for (size_t node = 0; node < graph->count; node++)
        if (is_marked[node])
            LIST_PUSH(graph->arena, marked, node);
    FOR_EACH (node, marked)
        FOR_EACH (next, graph->successors[node])
            if (!is_marked[next]) {
                is_marked[next] = true;
                LIST_PUSH(graph->arena, marked, next);
            }
}

void spread_backwards(const Graph *graph, bool *is_marked)
{
    Graph reversed = make_graph(graph->arena, graph->count);
    for (size_t node = 0; node < graph->count; node++)
        FOR_EACH (next, graph->successors[node])
            add_edge(&reversed, next, node);
    spread_forwards(&reversed, is_marked);
}

// Strongly connected components, each after those that it leads to.
typedef LIST(Nodes) Components;

// Tarjan's search for them.
typedef struct {
    const Graph *graph;
    size_t *order, *lowest; // For each node; an order of 0 means unvisited.
    size_t visited;
    Nodes stack;
    Components components;
} Search;

static void search_from(Search *search, size_t node)
{
    Arena *arena = search->graph->arena;
    size_t base = search->stack.count;
    search->order[node] = search->lowest[node] = ++search->visited;
    LIST_PUSH(arena, search->stack, node);
    FOR_EACH (next, search->graph->successors[node]) {
        if (!search->order[next])
            search_from(search, next);
        if (search->lowest[next] < search->lowest[node])
            search->lowest[node] = search->lowest[next];
    }
    if (search->lowest[node] != search->order[node])
        return;
    Nodes members = {0};
    while (search->stack.count > base) {
        LIST_PUSH(arena, members, search->stack.items[--search->stack.count]);
        search->lowest[LIST_LAST(members)] = SIZE_MAX;
    }
    LIST_PUSH(arena, search->components, members);
}

static Components find_components(const Graph *graph)
{
    Search search = {.graph = graph,
                     .order = NEW_ARRAY(graph->arena, size_t, graph->count),
                     .lowest = NEW_ARRAY(graph->arena, size_t, graph->count)};
    for (size_t node = 0; node < graph->count; node++)
        if (!search.order[node])
            search_from(&search, node);
    return search.components;
}

bool *find_nodes_on_cycles(const Graph *graph)
{
    bool *is_on_cycle = NEW_ARRAY(graph->arena, bool, graph->count);
    Components components = find_components(graph);
    FOR_EACH (members, components)
        FOR_EACH (node, members)
            FOR_EACH (next, graph->successors[node])
                is_on_cycle[node] |= members.count > 1 || next == node;
    return is_on_cycle;
}

Nodes successors_first(const Graph *graph)
{
    Nodes all = {0};
    Components components = find_components(graph);
    FOR_EACH (members, components)
        FOR_EACH (node, members)
            LIST_PUSH(graph->arena, all, node);
    return all;
}

// What lies ahead of a component. One that has no goals and only one way to any shares the
// prospect of its successor, so a search passes over long stretches in one step.
typedef struct Prospect {
    Nodes goals;
    LIST(struct Prospect *) further;
    bool is_gathered; // Its goals are all that lie ahead, and in order.
    size_t last_search;
} Prospect;

typedef struct {
    const Graph *graph;
    const bool *is_goal;
    Prospect **prospects;  // For each node; NULL if it leads to no goal.
    size_t search;         // The number of the current one.
    size_t *last_searches; // For each goal.
} Survey;

static void add_further(const Survey *survey, Prospect *prospect, Prospect *further)
{
    if (further && further->last_search != survey->search) {
        further->last_search = survey->search;
        LIST_PUSH(survey->graph->arena, prospect->further, further);
    }
}

static Prospect *find_prospect(Survey *survey, const Nodes *members)
{
    Prospect *prospect = NEW(survey->graph->arena, Prospect);
    survey->search++;
    FOR_EACH (node, *members) {
        if (survey->is_goal[node])
            LIST_PUSH(survey->graph->arena, prospect->goals, node);
        FOR_EACH (next, survey->graph->successors[node])
            add_further(survey, prospect, survey->prospects[next]);
    }
    if (prospect->goals.count || prospect->further.count > 1)
        return prospect;
    return prospect->further.count ? prospect->further.items[0] : NULL;
}

// Makes the further goals the prospect's own, so that later searches end there.
static void gather_goals(Survey *survey, Prospect *prospect)
{
    survey->search++;
    Prospect found = {0};
    add_further(survey, &found, prospect);
    FOR_EACH (ahead, found.further) {
        FOR_EACH (goal, ahead->goals)
            if (survey->last_searches[goal] != survey->search) {
                survey->last_searches[goal] = survey->search;
                LIST_PUSH(survey->graph->arena, found.goals, goal);
            }
        FOR_EACH (further, ahead->further)
            add_further(survey, &found, further);
    }
    sort_indices(&found.goals);
    *prospect = (Prospect){.goals = found.goals, .is_gathered = true};
}

Nodes *find_goals(const Graph *graph, const bool *is_start, const bool *is_goal)
{
    Nodes *goals = NEW_ARRAY(graph->arena, Nodes, graph->count);
    Survey survey = {.graph = graph,
                     .is_goal = is_goal,
                     .prospects = NEW_ARRAY(graph->arena, Prospect *, graph->count),
                     .last_searches = NEW_ARRAY(graph->arena, size_t, graph->count)};
    Components components = find_components(graph);
    FOR_EACH (members, components) {
        Prospect *prospect = find_prospect(&survey, &members);
        FOR_EACH (node, members) {
            survey.prospects[node] = prospect;
            if (!prospect || !is_start[node])
                continue;
            if (!prospect->is_gathered)
                gather_goals(&survey, prospect);
            goals[node] = prospect->goals;
        }
    }
    return goals;
}
