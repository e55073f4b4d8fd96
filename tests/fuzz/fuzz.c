#include "tests/fuzz/fuzz.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

const fuzz_target fuzz_targets[FUZZ_TARGETS] = {
    {"base_kernel", fuzz_base_kernel, NULL},
    {"message", fuzz_message, NULL},
    {"edge_list", fuzz_graph, "edges.txt"},
    {"matrix_market", fuzz_graph, "graph.mtx"},
    {"metis", fuzz_graph, "graph.metis"},
    {"binary_graph", fuzz_binary_graph, "graph.gvn"},
    {"tu", fuzz_tu, "set"},
    {"xyz", fuzz_molecules, "molecules.xyz"},
    {"sdf", fuzz_molecules, "molecules.sdf"},
    {"pdb", fuzz_molecules, "molecules.pdb"},
    {"smiles", fuzz_molecules, "molecules.smi"},
    {"smiles_table", fuzz_molecules, "molecules.csv"},
    {"table", fuzz_table, "table.csv"},
    {"targets", fuzz_targets_file, "targets.csv"},
    {"personalization", fuzz_personalization, "weights.csv"},
    {"gnn_files", fuzz_gnn_files, NULL},
    {"npy", fuzz_npy, "array.npy"},
    {"safetensors", fuzz_tensors, NULL},
    {"gp_model", fuzz_gp, NULL},
    {"gnn_model", fuzz_gnn, NULL},
    {"detector_state", fuzz_detector, NULL},
    {"accumulator_state", fuzz_accumulator, NULL},
    {"gram_blocks", fuzz_gram_blocks, "K.npy"},
};

gvn_arena fuzz_arena;
gvn_error fuzz_error;
gvn_context *fuzz_context;
const char *fuzz_tests_folder;

void fuzz_start(const char *tests_folder) {
    gvn_context_options options = GVN_CONTEXT_OPTIONS_INIT;
    options.device = "cpu";
    options.threads = 1;
    REQUIRE_OK(gvn_context_open(&options, &fuzz_context, &fuzz_error));
    fuzz_tests_folder = tests_folder;
}

gvn_status fuzz_run(const fuzz_target *target, fuzz_input input) {
    fuzz_error.status = GVN_OK;
    fuzz_error.message[0] = '\0';
    gvn_status status = target->run(input, target->file);
    gvn_arena_release(&fuzz_arena);
    REQUIRE(status == GVN_OK || (fuzz_error.status == status && fuzz_error.message[0]));
    /* The fuzzer refuses large allocations. Only Matrix Market and METIS may claim one. */
    REQUIRE(status != GVN_ERROR_MEMORY || memchr(input.bytes, '%', input.size) ||
            strcmp(target->name, "metis") == 0);
    return status;
}

void *fuzz_allocate(size_t count, size_t size) {
    void *memory = gvn_arena_allocate(&fuzz_arena, count, size);
    REQUIRE(memory);
    return memory;
}

fuzz_input fuzz_take_part(fuzz_input *input) {
    const char *end = memchr(input->bytes, '\f', input->size);
    const fuzz_input part = {input->bytes, end ? (size_t)(end - input->bytes) : input->size};
    const size_t taken = part.size + (end != NULL);
    *input = (fuzz_input){input->bytes + taken, input->size - taken};
    return part;
}

const char *fuzz_take_text(fuzz_input *input) {
    const fuzz_input part = fuzz_take_part(input);
    return part.size ? memcpy(fuzz_allocate(part.size + 1, 1), part.bytes, part.size) : NULL;
}

int fuzz_take_choice(fuzz_input *input, int count) {
    if (input->size == 0)
        return 0;
    input->size--;
    return (unsigned char)(*input->bytes++ - '0') % count;
}

const char *fuzz_take_file(fuzz_input *input, const char *path) {
    const fuzz_input part = fuzz_take_part(input);
    if (part.size == 0) {
        unlink(path);
        return NULL;
    }
    fuzz_write(path, part);
    return path;
}

/* Cutting the file afterwards keeps its page, where emptying it first would take a new one. */
void fuzz_write(const char *path, fuzz_input content) {
    const int file = open(path, O_WRONLY | O_CREAT, 0600);
    REQUIRE(write(file, content.bytes, content.size) == (ssize_t)content.size);
    REQUIRE(ftruncate(file, (off_t)content.size) == 0 && close(file) == 0);
}
