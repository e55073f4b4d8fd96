#include "src/io/json.h"

#include "base/c_locale.h"
#include "base/error.h"

#include <errno.h>

gvn_status gvn_json_parse(const char *text, size_t bytes, bool whole, cJSON **value,
                          gvn_error *error) {
    locale_t earlier = gvn_enter_c_locale();
    errno = 0;
    *value = cJSON_ParseWithLengthOpts(text, bytes, NULL, whole);
    const bool exhausted = !*value && errno == ENOMEM;
    gvn_leave_c_locale(earlier);
    return exhausted ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
}

char *gvn_json_print(const cJSON *value) {
    locale_t earlier = gvn_enter_c_locale();
    char *text = cJSON_PrintUnformatted(value);
    gvn_leave_c_locale(earlier);
    return text;
}
