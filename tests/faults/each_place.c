/* A fault comes back to each call in the library. The argument is the include folder. */
#include "tests/faults/sweep.h"

int main(int count, char **words) {
    return sweep_scenarios(false, words[1]);
}
