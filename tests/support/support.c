#include "tests/support/support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void test_fail_at(const char *file, int line, const char *format, ...) {
    char message[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    _assert_true(false, message, file, line);
    abort();
}

void test_check_failure(gvn_status found, const gvn_error *error, gvn_status expected,
                        const char *words, const char *file, int line) {
    if (found == GVN_OK)
        test_fail_at(file, line, "succeeded, but should fail with \"%s\"", words);
    if (found != expected || error->status != expected || !strstr(error->message, words))
        test_fail_at(file, line, "expected status %d and \"%s\", found %d and \"%s\"", expected,
                     words, found, error->message);
}

void test_check_close(double found, double expected, double tolerance, const char *file, int line) {
    if (!(fabs(found - expected) <= tolerance * fabs(expected)))
        test_fail_at(file, line, "%.9g is not within %g of %.9g", found, tolerance, expected);
}

const char *test_shared_path(const char *name) {
    static char path[4096];
    const char *folder = getenv("GRAVANE_SHARED");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "../shared", name);
    if (access(path, R_OK) != 0) {
        print_message("Skipped: %s is absent\n", path);
        skip();
    }
    return path;
}

int test_shell(const char **output, const char *format, ...) {
    static char *text;
    static size_t capacity;
    char command[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);
    FILE *stream = popen(command, "r"); // NOLINT(cert-env33-c): a shell is what was asked for.
    if (!stream)
        TEST_FAIL("cannot run %s", command);
    *output = getdelim(&text, &capacity, '\0', stream) < 0 ? "" : text;
    int status = pclose(stream);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
