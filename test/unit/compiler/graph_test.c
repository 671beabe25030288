// Compares each search with the transitive closure of small graphs.
#include "fixture.h"

#include "support/graph.h"

enum { NODES = 12, GRAPHS = 300 };

typedef struct {
    Graph graph;
    bool leads[NODES][NODES]; // By one edge or more.
    bool is_start[NODES], is_goal[NODES];
} Example;

static unsigned draw(uint64_t *state, unsigned limit)
{
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(*state >> 33) % limit;
}

static Example make_example(uint64_t seed)
{
    Example example = {.graph = make_graph(arena, NODES)};
    for (unsigned edges = draw(&seed, 2 * NODES); edges > 0; edges--) {
        size_t from = draw(&seed, NODES), to = draw(&seed, NODES);
        add_edge(&example.graph, from, to);
        example.leads[from][to] = true;
    }
    for (size_t via = 0; via < NODES; via++) {
        example.is_start[via] = draw(&seed, 2) == 0;
        example.is_goal[via] = draw(&seed, 3) == 0;
        for (size_t from = 0; from < NODES; from++)
            for (size_t to = 0; to < NODES; to++)
                example.leads[from][to] |= example.leads[from][via] && example.leads[via][to];
    }
    return example;
}

static void marks_spread_both_ways(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        Example example = make_example(seed);
        bool is_after[NODES] = {true}, is_before[NODES] = {true};
        spread_forwards(&example.graph, is_after);
        spread_backwards(&example.graph, is_before);
        for (size_t node = 1; node < NODES; node++) {
            assert_int_equal(is_after[node], example.leads[0][node]);
            assert_int_equal(is_before[node], example.leads[node][0]);
        }
    }
}

static void only_cycles_upset_the_order(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        Example example = make_example(seed);
        const bool *is_on_cycle = find_nodes_on_cycles(&example.graph);
        Nodes order = successors_first(&example.graph);
        assert_int_equal(order.count, NODES);
        FOR_EACH (node, order) {
            assert_int_equal(is_on_cycle[node], example.leads[node][node]);
            FOR_EACH (other, order)
                if (example.leads[node][other] && !example.leads[other][node])
                    assert_true(other_index < node_index);
        }
    }
}

static void each_start_has_its_goals_in_order(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < GRAPHS; seed++) {
        Example example = make_example(seed);
        const Nodes *goals = find_goals(&example.graph, example.is_start, example.is_goal);
        for (size_t start = 0; start < NODES; start++) {
            Nodes expected = {0};
            for (size_t node = 0; example.is_start[start] && node < NODES; node++)
                if (example.is_goal[node] && (node == start || example.leads[start][node]))
                    LIST_PUSH(arena, expected, node);
            assert_int_equal(goals[start].count, expected.count);
            FOR_EACH (goal, expected)
                assert_int_equal(goals[start].items[goal_index], goal);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(marks_spread_both_ways),
        TEST(only_cycles_upset_the_order),
        TEST(each_start_has_its_goals_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
