/* The library's face. The arguments are the include folder, the library, and a C compiler. */
#include "tests/support/support.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

static const char *includes, *library, *compiler;

static void check_headers(const char *flags) {
    char pattern[4096];
    snprintf(pattern, sizeof pattern, "%s/gravane/*.h", includes);
    glob_t headers;
    assert_int_equal(glob(pattern, 0, NULL, &headers), 0);
    for (size_t i = 0; i < headers.gl_pathc; i++) {
        const char *output, *name = strrchr(headers.gl_pathv[i], '/') + 1;
        if (test_shell(&output,
                       "printf '#include <gravane/%s>\\n#include <gravane/%s>\\n' | "
                       "%s %s -I'%s' -Wall -Wextra -pedantic -Werror -fsyntax-only - 2>&1",
                       name, name, compiler, flags, includes) != 0)
            TEST_FAIL("%s: %s", name, output);
    }
    globfree(&headers);
}

static void each_header_stands_alone(void **state) {
    check_headers("-x c -std=c99");
}

static void each_header_compiles_as_cplusplus(void **state) {
    const char *output;
    if (test_shell(&output, "%s -x c++ -fsyntax-only /dev/null 2>&1", compiler) != 0) {
        print_message("Skipped: there is no C++ compiler\n");
        skip();
    }
    check_headers("-x c++ -std=c++11");
}

static void exports_are_the_functions_of_the_headers(void **state) {
#ifndef __ELF__
    skip();
#endif
    const char *output;
    test_shell(&output, "nm -D --defined-only '%s' | awk '{print $3}' | LC_ALL=C sort", library);
    char exported[16384];
    snprintf(exported, sizeof exported, "%s", output);
    test_shell(
        &output,
        "cat '%s'/gravane/*.h | tr '\\n' ' ' | grep -oE 'GVN_API [a-z_0-9 *]*gvn_[a-z_0-9]*\\(' | "
        "sed 's/.*[ *]//; s/(//' | LC_ALL=C sort",
        includes);
    assert_non_null(strstr(exported, "gvn_context_open\n"));
    assert_string_equal(exported, output);
}

int main(int count, char **words) {
    includes = words[1];
    library = words[2];
    compiler = words[3];
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_header_stands_alone),
        cmocka_unit_test(each_header_compiles_as_cplusplus),
        cmocka_unit_test(exports_are_the_functions_of_the_headers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
