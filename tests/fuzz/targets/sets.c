/* The targets for sets of small graphs, and for tables of numbers. */
#include "base/array.h"
#include "base/error.h"
#include "base/graphs.h"
#include "src/io/safetensors.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

/* Unpacking makes every check that a caller's arrays meet. */
void fuzz_check_graphs(const gvn_graphs *graphs) {
    gvn_graphs_part *parts;
    gvn_graphs *copy;
    int count;
    REQUIRE_OK(gvn_graphs_pack(graphs, &parts, &count, &fuzz_error));
    REQUIRE_OK(gvn_graphs_unpack(parts, count, &copy, &fuzz_error));
    REQUIRE(copy->count == graphs->count && graphs->count > 0);
    REQUIRE(gvn_graphs_edge_count(copy) == gvn_graphs_edge_count(graphs));
    gvn_graphs_release(copy);
    gvn_graphs_parts_release(parts);
    const char *name = gvn_graphs_property_name(graphs, 0, 0);
    REQUIRE(!name || gvn_graphs_property(graphs, 0, name));
}

static gvn_status read_set(fuzz_input choices, const char *path) {
    gvn_graphs_read_options options = GVN_GRAPHS_READ_OPTIONS_INIT;
    options.skip_invalid = fuzz_take_choice(&choices, 2);
    options.adjacency = fuzz_take_choice(&choices, 3);
    options.limit = fuzz_take_choice(&choices, 3);
    options.id = fuzz_take_text(&choices);
    options.smiles = fuzz_take_text(&choices);
    gvn_graphs *graphs;
    GVN_TRY(gvn_graphs_read(path, &options, &graphs, &fuzz_error));
    REQUIRE(!options.limit || graphs->count <= options.limit);
    fuzz_check_graphs(graphs);
    gvn_graphs_release(graphs);
    return GVN_OK;
}

gvn_status fuzz_molecules(fuzz_input input, const char *file) {
    fuzz_write(file, fuzz_take_part(&input));
    return read_set(input, file);
}

gvn_status fuzz_tu(fuzz_input input, const char *file) {
    static const char *const paths[] = {"set/S_graph_indicator.txt", "set/S_A.txt",
                                        "set/S_graph_labels.txt",    "set/S_node_labels.txt",
                                        "set/S_edge_labels.txt",     "set/S_node_attributes.txt",
                                        "set/S_edge_attributes.txt", "set/S_graph_attributes.txt"};
    mkdir(file, 0700);
    for (size_t part = 0; part < GVN_COUNT_OF(paths); part++)
        fuzz_take_file(&input, paths[part]);
    if (fuzz_take_choice(&input, 2))
        return fuzz_check_gnn_files(&(gvn_gnn_files){sizeof(gvn_gnn_files), .graphs = file});
    return read_set(input, file);
}

static void ignore(void *data, const char *text) {
    REQUIRE(text);
}

/* The file is a set's targets, or the list of the molecules to keep. */
gvn_status fuzz_targets_file(fuzz_input input, const char *file) {
    static const char molecules[] = "C a\nN b\nO 3\nF a b\n";
    static gvn_graphs *graphs;
    fuzz_write("four.smi", (fuzz_input){molecules, strlen(molecules)});
    if (!graphs)
        REQUIRE_OK(gvn_graphs_read("four.smi", NULL, &graphs, &fuzz_error));
    fuzz_write(file, fuzz_take_part(&input));
    const int use = fuzz_take_choice(&input, 3);
    if (use == 2) {
        gvn_graphs *kept;
        const gvn_graphs_read_options options = {sizeof options, .only = file};
        GVN_TRY(gvn_graphs_read("four.smi", &options, &kept, &fuzz_error));
        fuzz_check_graphs(kept);
        gvn_graphs_release(kept);
        return GVN_OK;
    }
    const char *column = fuzz_take_text(&input);
    double targets[4] = {INFINITY};
    const gvn_array view = gvn_vector(targets, GVN_FLOAT64, 4);
    const char *name = column ? gvn_arena_print(&fuzz_arena, "%s:%s", file, column) : file;
    GVN_TRY(gvn_graphs_targets(graphs, name, &view, use ? ignore : NULL, NULL, &fuzz_error));
    for (int graph = 0; graph < 4; graph++)
        REQUIRE(isfinite(targets[graph]) || (use && isnan(targets[graph])));
    return GVN_OK;
}

static void check_piece(const gvn_array *piece, bool finite) {
    const int64_t count = (int64_t)gvn_tensor_elements(piece);
    for (int64_t element = 0; element < count; element++) {
        int64_t place = 0;
        for (int64_t axis = 0, rest = element; axis < piece->rank; rest /= piece->shape[axis++])
            place += rest % piece->shape[axis] * piece->strides[axis];
        const volatile double value = gvn_array_at(piece, place);
        REQUIRE(isfinite(value) || !finite);
    }
}

static gvn_status read_numbers(const char *file, gvn_first_row first_row) {
    gvn_reader *reader;
    const gvn_reader_options options = {sizeof options, first_row, .threads = 1};
    GVN_TRY(gvn_reader_open(file, &options, &reader, &fuzz_error));
    const gvn_reader_info *info = gvn_reader_describe(reader);
    for (int64_t column = 0; info->names && column < info->shape[1]; column++)
        REQUIRE(info->names[column]);
    gvn_array piece;
    gvn_status status;
    while ((status = gvn_reader_next(reader, 7, &piece, &fuzz_error)) == GVN_OK && piece.shape[0])
        check_piece(&piece, info->shape[0] < 0);
    gvn_reader_close(reader);
    return status;
}

gvn_status fuzz_table(fuzz_input input, const char *file) {
    fuzz_write(file, fuzz_take_part(&input));
    const int use = fuzz_take_choice(&input, 4);
    return use == 3 ? gvn_names_read(file, ignore, NULL, &fuzz_error) : read_numbers(file, use);
}

/* An input that starts with a brace is a header and the elements, and gets the magic and length. */
gvn_status fuzz_npy(fuzz_input input, const char *file) {
    gvn_text bytes = {0};
    if (input.size > 0 && input.bytes[0] == '{') {
        const fuzz_input header = fuzz_take_part(&input);
        gvn_text_add(&bytes, "\x93NUMPY\1", 8);
        gvn_text_add(&bytes, (char[]){(char)header.size, (char)(header.size >> 8)}, 2);
        gvn_text_add(&bytes, header.bytes, header.size);
    }
    gvn_text_add(&bytes, input.bytes, input.size);
    fuzz_write(file, (fuzz_input){bytes.characters, bytes.length});
    gvn_text_release(&bytes);
    return read_numbers(file, GVN_FIRST_ROW_AUTO);
}
