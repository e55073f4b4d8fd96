/* cJSON's way to and from text, whatever the locale. */
#ifndef GRAVANE_SRC_IO_JSON_H
#define GRAVANE_SRC_IO_JSON_H

#include <gravane/core.h>

#include <cJSON.h>

/*
 * Fails only if memory runs out; text that is no JSON gives NULL. With `whole`, the last of the
 * bytes is a NUL, and nothing else may follow the value.
 */
gvn_status gvn_json_parse(const char *text, size_t bytes, bool whole, cJSON **value,
                          gvn_error *error);

/* For cJSON_free; NULL if memory ran out. */
char *gvn_json_print(const cJSON *value);

#endif
