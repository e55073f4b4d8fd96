#include "src/graph/properties.h"

#include "base/error.h"
#include "base/memory.h"

#include <gravane/files.h>

#include <stdio.h>
#include <string.h>

gvn_span gvn_graphs_properties(const gvn_graphs *graphs, int64_t index) {
    if (index < 0 || index >= gvn_graphs_count(graphs) || !graphs->properties.characters)
        return (gvn_span){0};
    const char *text = graphs->properties.characters;
    size_t end = index + 1 < graphs->count ? graphs->origins[index + 1].properties
                                           : graphs->properties.length;
    return (gvn_span){text + graphs->origins[index].properties, text + end};
}

static const char *after(const char *text) {
    return text + strlen(text) + 1;
}

const char *gvn_properties_find(gvn_span all, const char *name) {
    const char *similar = NULL;
    for (const char *at = all.begin; name && at != all.end; at = after(after(at))) {
        if (strcmp(at, name) == 0)
            return after(at);
        if (!similar && gvn_span_is(gvn_span_of(at), name))
            similar = after(at);
    }
    return similar;
}

const char *gvn_graphs_property(const gvn_graphs *graphs, int64_t index, const char *name) {
    return gvn_properties_find(gvn_graphs_properties(graphs, index), name);
}

const char *gvn_graphs_property_name(const gvn_graphs *graphs, int64_t index, int place) {
    gvn_span all = gvn_graphs_properties(graphs, index);
    for (const char *at = all.begin; at != all.end; at = after(after(at)))
        if (place-- == 0)
            return at;
    return NULL;
}

void gvn_properties_add(gvn_text *all, gvn_span name, gvn_span value) {
    gvn_text_add(all, name.begin, gvn_span_length(name));
    gvn_text_add(all, "", 1);
    gvn_text_add(all, value.begin, gvn_span_length(value));
    gvn_text_add(all, "", 1);
}

void gvn_properties_list(gvn_span all, char *names, size_t size) {
    size_t length = (size_t)snprintf(names, size, "%s", all.begin == all.end ? "none" : "");
    for (const char *at = all.begin; at != all.end; at = after(after(at))) {
        if (length + strlen(at) + 2 * sizeof ", ..." > size) {
            snprintf(names + length, size - length, "...");
            return;
        }
        length += (size_t)snprintf(names + length, size - length, "%s'%s'", length ? ", " : "", at);
    }
}

gvn_status gvn_graphs_add_properties(gvn_graphs *graphs, gvn_span all, gvn_error *error) {
    gvn_text_add(&graphs->properties, all.begin, gvn_span_length(all));
    if (!graphs->properties.failed)
        return GVN_OK;
    graphs->properties.failed = false; /* Nothing was added, and the set lives on. */
    return GVN_OUT_OF_MEMORY(error);
}

gvn_status gvn_graphs_add_property(gvn_graphs *graphs, const char *name, const char *value,
                                   gvn_error *error) {
    if (gvn_graphs_count(graphs) == 0 || !name || !value)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "a property needs a graph, a name and a value");
    gvn_text pair = {0};
    gvn_properties_add(&pair, gvn_span_of(name), gvn_span_of(value));
    gvn_status status = pair.failed
                            ? GVN_OUT_OF_MEMORY(error)
                            : gvn_graphs_add_properties(graphs, gvn_span_of_text(&pair), error);
    gvn_text_release(&pair);
    return status;
}

gvn_status gvn_graphs_skip(gvn_graphs *graphs, const char *message, gvn_error *error) {
    if (!gvn_reserve(&graphs->skipped, &graphs->capacity.skipped, (size_t)graphs->skipped_count + 1,
                     sizeof *graphs->skipped))
        return GVN_OUT_OF_MEMORY(error);
    graphs->skipped[graphs->skipped_count] = gvn_copy_text(message);
    if (!graphs->skipped[graphs->skipped_count])
        return GVN_OUT_OF_MEMORY(error);
    graphs->skipped_count++;
    graphs->records++;
    return GVN_OK;
}

int64_t gvn_graphs_number(const gvn_graphs *graphs, int64_t index) {
    return index >= 0 && index < gvn_graphs_count(graphs) ? graphs->origins[index].record + 1 : 0;
}

const char *gvn_graphs_skipped(const gvn_graphs *graphs, int64_t place) {
    return graphs && place >= 0 && place < graphs->skipped_count ? graphs->skipped[place] : NULL;
}
