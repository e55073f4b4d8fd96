/* A private working directory for a suite, and files in it. */
#ifndef GRAVANE_TESTS_FILES_SCRATCH_H
#define GRAVANE_TESTS_FILES_SCRATCH_H

#include "tests/support/support.h"

/* A test's set-up and tear-down: it runs in a new, empty directory. */
int scratch_enter(void **state);
int scratch_leave(void **state);
#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, scratch_enter, scratch_leave)

void scratch_write_bytes(const char *path, const void *bytes, size_t count);

/* Compresses the text if the path ends in ".gz". */
void scratch_write(const char *path, const char *text);

/* The start of a file, unzipped and with a NUL after it, until the next call. */
const char *scratch_read(const char *path, size_t *count);

/* The number of entries in the directory, hidden ones included. */
int scratch_count(void);

/* Fails unless both sets have the same nodes, edges and features, bit for bit. */
void assert_same_graphs(const gvn_graphs *found, const gvn_graphs *expected);

#endif
