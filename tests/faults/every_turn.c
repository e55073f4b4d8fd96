/* Each thing that can fail does so in turn. The argument is the include folder. */
#include "tests/faults/sweep.h"

int main(int count, char **words) {
    return sweep_scenarios(true, words[1]);
}
