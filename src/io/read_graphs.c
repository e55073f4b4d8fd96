/* Finding out which format a path holds. */
#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/text.h"
#include "src/graph/set.h"
#include "src/io/formats.h"
#include "src/io/keyed_rows.h"
#include "src/io/source.h"
#include "src/io/tokens.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define TU_EDGES "_A.txt"
#define READABLE "XYZ, SDF, PDB or SMILES files, or a TU-format folder"

typedef struct folder {
    gvn_span path; /* Without slashes at its end. */
    struct dirent **entries;
    int count;
} folder;

void gvn_graphs_read_options_init(gvn_graphs_read_options *options, size_t size) {
    gvn_options_write(options, size, &(gvn_graphs_read_options)GVN_GRAPHS_READ_OPTIONS_INIT);
}

static gvn_span without_gzip(const char *name) {
    gvn_span span = gvn_span_of(name);
    span.end -= gvn_span_ends_with(span, ".gz") ? strlen(".gz") : 0;
    return span;
}

static bool has_ending(const char *name, const char *ending) {
    return gvn_span_ends_with(without_gzip(name), ending);
}

/* The reader that a name's ending calls for, or NULL. */
static gvn_graphs_reader *reader_of(const char *name) {
    static const struct {
        const char *ending;
        gvn_graphs_reader *read;
    } readers[] = {{".xyz", gvn_xyz_read},
                   {".extxyz", gvn_xyz_read},
                   {".sdf", gvn_sdf_read},
                   {".sd", gvn_sdf_read},
                   {".mol", gvn_sdf_read},
                   {".pdb", gvn_pdb_read},
                   {".ent", gvn_pdb_read},
                   {".smi", gvn_smiles_list_read},
                   {".smiles", gvn_smiles_list_read},
                   {".cxsmiles", gvn_smiles_list_read},
                   {".csv", gvn_smiles_table_read},
                   {".tsv", gvn_smiles_table_read}};
    for (size_t index = 0; index < GVN_COUNT_OF(readers); index++)
        if (has_ending(name, readers[index].ending))
            return readers[index].read;
    return NULL;
}

/* Refuses by name what would otherwise fail, obscurely, as XYZ. */
static gvn_status check_supported(const char *name, gvn_span path, gvn_error *error) {
    static const char *const formats[][2] = {
        {".mol2", "MOL2"}, {".cif", "CIF"}, {".pdbqt", "PDBQT"}, {".xlsx", "Excel"},
        {".zip", "ZIP"},   {".tar", "tar"}, {".tgz", "tar"}};
    for (size_t index = 0; index < GVN_COUNT_OF(formats); index++)
        if (has_ending(name, formats[index][0]))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "%.*s: %s files are not supported; give " READABLE,
                            (int)gvn_span_length(path), path.begin, formats[index][1]);
    return GVN_OK;
}

/*
 * Excel and the databases save tables as .txt. XYZ starts with a count, and PubChem's lists with a
 * number and a tab. A pipe cannot be read twice, and so is XYZ.
 */
static gvn_status is_text_table(const char *path, bool *table, gvn_error *error) {
    struct stat facts;
    *table = false;
    if (!has_ending(path, ".txt") || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return GVN_OK;
    gvn_source source;
    gvn_span line = {0}, first;
    gvn_status status = gvn_source_open(&source, path, error);
    if (status == GVN_OK)
        status = gvn_source_data_line(&source, &line, error);
    if (status == GVN_OK && line.begin) {
        line = gvn_span_trim(gvn_line_without_remark(line));
        gvn_row row = gvn_row_of(line, gvn_line_separator(line));
        *table = !gvn_take_field(&row, &first) ||
                 !gvn_field_integer(first, row.separator, &(int64_t){0}) ||
                 memchr(line.begin, '\t', gvn_span_length(line));
    }
    gvn_source_close(&source);
    return status;
}

static gvn_status read_file(const char *path, const gvn_graphs_read_options *options,
                            gvn_graphs *graphs, gvn_error *error) {
    GVN_TRY(check_supported(path, gvn_span_of(path), error));
    if (has_ending(path, TU_EDGES))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is one part of a TU set: give its folder",
                        path);
    bool table;
    GVN_TRY(is_text_table(path, &table, error));
    gvn_graphs_reader *read = table ? gvn_smiles_table_read : reader_of(path);
    return (read ? read : gvn_xyz_read)(path, options, graphs, error);
}

/* Calls a reader on `name` within the folder. */
static gvn_status read_entry(const folder *self, gvn_span name, gvn_graphs_reader *read,
                             const gvn_graphs_read_options *options, gvn_graphs *graphs,
                             gvn_error *error) {
    gvn_text path = {0};
    gvn_text_append(&path, "%.*s/%.*s", (int)gvn_span_length(self->path), self->path.begin,
                    (int)gvn_span_length(name), name.begin);
    gvn_status status =
        path.failed ? GVN_OUT_OF_MEMORY(error) : read(path.characters, options, graphs, error);
    gvn_text_release(&path);
    return status;
}

/* Finds the name that a TU set's files start with; its `begin` is NULL if there is no such set. */
static gvn_status find_tu_name(const folder *self, gvn_span *name, gvn_error *error) {
    *name = (gvn_span){0};
    for (int index = 0; index < self->count; index++) {
        gvn_span other = without_gzip(self->entries[index]->d_name);
        if (!gvn_span_ends_with(other, TU_EDGES))
            continue;
        other.end -= strlen(TU_EDGES);
        if (*other.end != '_' || other.end[1] != 'A')
            continue;
        size_t length = gvn_span_length(other);
        if (name->begin &&
            (length != gvn_span_length(*name) || memcmp(other.begin, name->begin, length) != 0))
            return GVN_FAIL(error, GVN_ERROR_INPUT,
                            "%s holds two TU sets, %.*s and %.*s: give each its own folder",
                            self->path.begin, GVN_EXCERPT(*name), GVN_EXCERPT(other));
        *name = other;
    }
    return GVN_OK;
}

/* A folder's files of one format: XYZ before all others. Tables beside them hold targets. */
static gvn_status choose_reader(const folder *self, gvn_graphs_reader **read, gvn_error *error) {
    const char *first = NULL, *other = NULL;
    *read = NULL;
    for (int index = 0; index < self->count && *read != gvn_xyz_read; index++) {
        const char *name = self->entries[index]->d_name;
        gvn_graphs_reader *found = reader_of(name);
        if (!found || found == gvn_smiles_table_read || found == *read)
            continue;
        other = *read && found != gvn_xyz_read ? name : NULL;
        if (!other) {
            first = name;
            *read = found;
        }
    }
    if (other)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s holds two formats, as in %s and %s: give each its own folder",
                        self->path.begin, first, other);
    return GVN_OK;
}

static gvn_status read_entries(const folder *self, const gvn_graphs_read_options *options,
                               gvn_graphs *graphs, gvn_error *error) {
    gvn_span name;
    GVN_TRY(find_tu_name(self, &name, error));
    if (name.begin)
        return read_entry(self, name, gvn_tu_read, options, graphs, error);
    gvn_graphs_reader *read;
    GVN_TRY(choose_reader(self, &read, error));
    for (int index = 0; index < self->count && gvn_graphs_count(graphs) < options->limit; index++) {
        const char *entry = self->entries[index]->d_name;
        if (read && reader_of(entry) == read)
            GVN_TRY(read_entry(self, gvn_span_of(entry), read, options, graphs, error));
    }
    if (read)
        return GVN_OK;
    for (int index = 0; index < self->count; index++)
        GVN_TRY(check_supported(self->entries[index]->d_name, self->path, error));
    return GVN_FAIL(error, GVN_ERROR_INPUT,
                    "%s holds no XYZ, SDF, PDB or .smi files, nor the NAME" TU_EDGES " of a TU set",
                    self->path.begin);
}

/* Leaves out hidden files, such as the ._ companions that macOS puts in archives. */
static int is_visible(const struct dirent *entry) {
    return entry->d_name[0] != '.';
}

/* alphasort would follow the locale. */
static int compare_names(const struct dirent **one, const struct dirent **other) {
    return strcmp((*one)->d_name, (*other)->d_name);
}

static gvn_status read_folder(const char *path, const gvn_graphs_read_options *options,
                              gvn_graphs *graphs, gvn_error *error) {
    folder self = {.path = gvn_span_of(path)};
    while (gvn_span_ends_with(self.path, "/"))
        self.path.end--;
    self.count = scandir(path, &self.entries, is_visible, compare_names);
    if (self.count < 0)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    gvn_status status = read_entries(&self, options, graphs, error);
    for (int index = 0; index < self.count; index++)
        free(self.entries[index]);
    free(self.entries);
    return status;
}

static gvn_status read_path(const char *path, const gvn_graphs_read_options *options,
                            gvn_graphs **graphs, gvn_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    GVN_TRY(gvn_graphs_create(graphs, error));
    GVN_TRY((S_ISDIR(facts.st_mode) ? read_folder : read_file)(path, options, *graphs, error));
    if ((*graphs)->count == 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "none of the molecules can be read; the first: %s",
                        gvn_graphs_skipped(*graphs, 0));
    (*graphs)->limited = (*graphs)->count == options->limit;
    if (options->only)
        GVN_TRY(gvn_graphs_filter(graphs, options->only, true, error));
    return options->except ? gvn_graphs_filter(graphs, options->except, false, error) : GVN_OK;
}

gvn_status gvn_graphs_read(const char *path, const gvn_graphs_read_options *options,
                           gvn_graphs **graphs, gvn_error *error) {
    if (graphs)
        *graphs = NULL;
    if (!path || !graphs)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the path or the place for the set is missing");
    gvn_graphs_read_options ours = GVN_GRAPHS_READ_OPTIONS_INIT;
    GVN_TRY(gvn_options_read(&ours, options, error));
    if (ours.limit < 0)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the limit on the graphs to read is negative");
    ours.limit = ours.limit ? ours.limit : INT64_MAX;
    /* Skipping needs the messages. */
    gvn_error fault;
    gvn_status status = read_path(path, &ours, graphs, &fault);
    if (status != GVN_OK && error)
        *error = fault;
    return gvn_graphs_settle(graphs, status);
}
