#include "tests/faults/scenarios/scenarios.h"

#include <stdio.h>
#include <stdlib.h>

const scenario *scenario_at(size_t index) {
    static const scenario *const lists[] = {core_scenarios,        file_scenarios,
                                            set_scenarios,         graph_kernel_scenarios,
                                            large_graph_scenarios, message_passing_scenarios,
                                            gnn_scenarios,         moments_scenarios};
    for (size_t list = 0; list < GVN_COUNT_OF(lists); list++)
        for (const scenario *each = lists[list]; each->name; each++)
            if (index-- == 0)
                return each;
    return NULL;
}

int test_each_scenario(const char *claim, CMUnitTestFunction test, const struct CMUnitTest *others,
                       size_t other_count, CMFixtureFunction make_inputs) {
    static struct CMUnitTest tests[256];
    static char names[GVN_COUNT_OF(tests)][128];
    size_t count = 0;
    for (const scenario *each; (each = scenario_at(count)); count++) {
        snprintf(names[count], sizeof names[count], "%s %s", each->name, claim);
        tests[count] = (struct CMUnitTest){names[count], test, .initial_state = (void *)each};
    }
    for (size_t i = 0; i < other_count; i++)
        tests[count++] = others[i];
    if (getenv("GRAVANE_TEST_FILTER"))
        cmocka_set_test_filter(getenv("GRAVANE_TEST_FILTER"));
    return _cmocka_run_group_tests(claim, tests, count, make_inputs, inputs_release);
}
