/* SDF files: records of a molfile and its properties, each ending with $$$$. */
#include "src/graph/set.h"
#include "src/io/formats.h"
#include "src/io/molfile.h"
#include "src/io/record.h"

#include <string.h>

#define HEADER_LINES 3

typedef struct reader {
    gvn_source source;
    const gvn_graphs_read_options *options;
    gvn_record record;
    gvn_text text; /* The record's lines, so that a fault in them never loses the next record. */
    bool closed;   /* By $$$$. */
    bool claims_3d;
    gvn_molfile molfile;
} reader;

static bool is_blank(gvn_span line) {
    return gvn_span_length(gvn_span_trim(line)) == 0;
}

static gvn_status gather(reader *self, bool *has_data, gvn_error *error) {
    gvn_record_begin(&self->record, self->source.path, self->source.line + 1);
    self->text.length = 0;
    *has_data = false;
    for (gvn_span line;;) {
        GVN_TRY(gvn_source_line(&self->source, &line, error));
        self->closed = gvn_span_take_prefix(&line, "$$$$");
        if (!line.begin || self->closed)
            return self->text.failed ? GVN_OUT_OF_MEMORY(error) : GVN_OK;
        if (self->text.length > GVN_LONGEST_RECORD)
            return GVN_FAIL_AT(error, self->source.path, self->record.line,
                               "the record " GVN_TOO_LONG "; is its $$$$ missing?");
        *has_data = *has_data || gvn_line_has_data(line);
        gvn_text_add(&self->text, line.begin, gvn_span_length(line));
        gvn_text_add(&self->text, "\n", 1);
    }
}

/*
 * The number of lines before the counts line. Editors add and drop blank lines between records, so
 * its version tells more than its place. Old files have none.
 */
static int64_t header_length(gvn_span text) {
    int64_t count = 0;
    for (gvn_span line; gvn_take_line(&text, &line) && !gvn_span_take_prefix(&line, "M  END");
         count++) {
        line = gvn_span_trim(line);
        if ((gvn_span_ends_with(line, "V2000") || gvn_span_ends_with(line, "V3000")) &&
            *line.begin >= '0' && *line.begin <= '9')
            return count;
    }
    return HEADER_LINES;
}

static void read_header(reader *self) {
    self->claims_3d = false;
    gvn_span line;
    for (int64_t left = header_length(self->molfile.rest);
         left > 0 && gvn_molfile_take_line(&self->molfile, &line); left--) {
        if (left == HEADER_LINES)
            gvn_record_set_title(&self->record, gvn_span_trim(line));
        if (left == HEADER_LINES - 1)
            self->claims_3d = gvn_span_ends_with(gvn_fixed_field(line, 1, 22), "3D");
    }
}

/* The name is in angle brackets, among other things: > 25 <MELTING.POINT> (MD-08974). */
static gvn_span property_name(gvn_span heading) {
    const char *open = memchr(heading.begin, '<', gvn_span_length(heading)), *close = heading.end;
    while (open && close > open && close[-1] != '>')
        close--;
    return gvn_span_trim(open && close > open ? (gvn_span){open + 1, close - 1} : heading);
}

/* A value runs up to a blank line or, where that was forgotten, to the next name. */
static gvn_span take_value(gvn_molfile *file) {
    gvn_span value = {file->rest.begin, file->rest.begin};
    for (gvn_span rest = file->rest, line; gvn_take_line(&rest, &line) && !is_blank(line);) {
        if (*line.begin == '>' && memchr(line.begin, '<', gvn_span_length(line)))
            break;
        gvn_molfile_take_line(file, &line);
        value.end = line.end;
    }
    return gvn_span_trim(value);
}

static gvn_status read_properties(reader *self, gvn_error *error) {
    gvn_text *properties = &self->record.properties;
    for (gvn_span line; gvn_molfile_take_line(&self->molfile, &line);) {
        line = gvn_span_trim(line);
        if (gvn_span_take_prefix(&line, ">"))
            gvn_properties_add(properties, property_name(line), take_value(&self->molfile));
        else if (gvn_span_is(line, "M  END"))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "another molecule ends here, with no $$$$ before it");
    }
    return GVN_OK;
}

/* A flat molecule such as benzene may lie in the plane z = 0: then its header must say 3D. */
static gvn_status check_3d(const reader *self, gvn_error *error) {
    const gvn_sketch *sketch = &self->molfile.sketch;
    bool spread[3] = {false};
    for (int32_t atom = 1; atom < sketch->atom_count; atom++)
        for (int axis = 0; axis < 3; axis++)
            spread[axis] |= sketch->atoms[atom].position[axis] != sketch->atoms->position[axis];
    if (spread[2] || sketch->atom_count == 1 || (self->claims_3d && (spread[0] || spread[1])))
        return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "its coordinates are a 2D drawing, and an adjacency rule needs 3D positions");
}

static gvn_status parse(reader *self, bool first, const char **id, gvn_error *error) {
    gvn_molfile *file = &self->molfile;
    file->rest = gvn_span_of_text(&self->text);
    file->line = self->record.line - 1;
    read_header(self);
    *id = gvn_record_title(&self->record);
    GVN_TRY(gvn_molfile_read_table(file, error));
    GVN_TRY(read_properties(self, error));
    if (!self->closed && !first)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "the file is truncated: it ends without $$$$");
    file->line = self->record.line;
    GVN_TRY(gvn_record_id(&self->record, self->options, id, error));
    return self->options->adjacency ? check_3d(self, error) : GVN_OK;
}

static gvn_status read_records(reader *self, gvn_graphs *graphs, gvn_error *error) {
    bool first = true;
    do {
        bool has_data;
        GVN_TRY(gather(self, &has_data, error));
        if (!has_data)
            continue;
        const char *id;
        gvn_status status = parse(self, first, &id, error);
        if (status == GVN_OK)
            status = gvn_sketch_append(&self->molfile.sketch, id, self->options->adjacency, graphs,
                                       error);
        else
            gvn_graphs_name_next(graphs, id, error);
        if (status != GVN_OK)
            gvn_error_place(error, self->source.path, self->molfile.line);
        GVN_TRY(gvn_record_end(&self->record, status, self->options, graphs, error));
        first = false;
    } while (self->closed && gvn_graphs_count(graphs) < self->options->limit);
    return first ? GVN_FAIL(error, GVN_ERROR_INPUT, "%s is empty: it has no molecule",
                            self->source.path)
                 : GVN_OK;
}

gvn_status gvn_sdf_read(const char *path, const gvn_graphs_read_options *options,
                        gvn_graphs *graphs, gvn_error *error) {
    reader self = {.options = options};
    gvn_status status = gvn_source_open(&self.source, path, error);
    if (status == GVN_OK)
        status = read_records(&self, graphs, error);
    gvn_source_close(&self.source);
    gvn_record_release(&self.record);
    gvn_text_release(&self.text);
    gvn_text_release(&self.molfile.joined);
    gvn_sketch_release(&self.molfile.sketch);
    return status;
}
