/* What `moments` and `anomaly` share: how a table is opened, and what its variables are called. */
#ifndef GRAVANE_CLI_VARIABLES_H
#define GRAVANE_CLI_VARIABLES_H

#include "cli/command.h"

extern const option table_options[];

/* What --route chose. */
gvn_moment_route chosen_route(void);

gvn_status open_table(invocation *call, const char *path, gvn_reader **reader);

typedef struct variables {
    int64_t count;
    const char **names; /* From --names, else from the header, else the numbers from 0. */
    bool named, from_header;
} variables;

/* Also adds them, and the columns left out, to the results, which own the text. Free `names`. */
gvn_status name_variables(invocation *call, const gvn_reader_info *file, int64_t count,
                          variables *found);

/* Prints a line of the summary that lists a JSON array of names, unless it is empty. */
void say_names(const invocation *call, const char *label, const char *key);

/* Puts a file's name, and a step unless that is negative, before a message about its numbers. */
gvn_status blame_file(invocation *call, gvn_status status, const char *path, int64_t step);

#endif
