/* Large graphs read from text, and described as text. */
#ifndef GRAVANE_TESTS_FILES_GRAPH_TEXT_H
#define GRAVANE_TESTS_FILES_GRAPH_TEXT_H

#include "tests/files/scratch.h"

extern gvn_error error;

/* The options of a call, from the fields that are not defaults. */
#define WITH(...) (&(gvn_graph_read_options){sizeof(gvn_graph_read_options), __VA_ARGS__})

gvn_context *open_threads(int threads);

/* Every entry of a graph, as in "a>b a>c=2.5 d", where d has none. Valid until the next call. */
const char *describe(const gvn_graph *graph);

/* The description of a file's graph, or else the message of the failure. */
const char *read_path(const char *path, const gvn_graph_read_options *options);
const char *read_text(const char *path, const char *text, const gvn_graph_read_options *options);

#define ASSERT_HOLDS(found, words) assert_holds_at(found, words, __FILE__, __LINE__)
void assert_holds_at(const char *found, const char *words, const char *file, int line);

#endif
