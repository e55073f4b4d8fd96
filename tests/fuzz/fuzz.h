/* Fuzz targets. Each gives one input to a parser, and checks and uses whatever that accepts. */
#ifndef GRAVANE_TESTS_FUZZ_FUZZ_H
#define GRAVANE_TESTS_FUZZ_FUZZ_H

#include "base/memory.h"
#include "base/text.h"

#include <gravane/gravane.h>

/*
 * What is left of an input. Form feeds part it into files, and then options, so that an ordinary
 * file is an input with the default options.
 */
typedef struct fuzz_input {
    const char *bytes;
    size_t size;
} fuzz_input;

typedef struct fuzz_target {
    const char *name;
    /* Returns the parser's status. It writes files in the working directory. */
    gvn_status (*run)(fuzz_input input, const char *file);
    const char *file;
} fuzz_target;

#define FUZZ_TARGETS 23
extern const fuzz_target fuzz_targets[FUZZ_TARGETS];

typedef gvn_status fuzz_function(fuzz_input input, const char *file);
fuzz_function fuzz_base_kernel, fuzz_message;
fuzz_function fuzz_graph, fuzz_binary_graph, fuzz_personalization, fuzz_gnn_files;
fuzz_function fuzz_molecules, fuzz_tu, fuzz_targets_file, fuzz_table, fuzz_npy;
fuzz_function fuzz_tensors, fuzz_gp, fuzz_gnn, fuzz_detector, fuzz_accumulator, fuzz_gram_blocks;

/* These last for one run of a target. */
extern gvn_arena fuzz_arena;
extern gvn_error fuzz_error;

extern gvn_context *fuzz_context;
extern const char *fuzz_tests_folder;

void fuzz_start(const char *tests_folder);
gvn_status fuzz_run(const fuzz_target *target, fuzz_input input);

/* Each program has its own way to fail. */
__attribute__((noreturn)) void fuzz_fail(const char *claim, const char *file, int line);
#define REQUIRE(claim) ((claim) ? (void)0 : fuzz_fail(#claim, __FILE__, __LINE__))
#define REQUIRE_OK(call) REQUIRE((call) == GVN_OK)

void *fuzz_allocate(size_t count, size_t size);
fuzz_input fuzz_take_part(fuzz_input *input);

/* The next part as a string; NULL if it is empty. */
const char *fuzz_take_text(fuzz_input *input);

/* A number below `count`, from one byte. The digit 0 gives 0, and so does the input's end. */
int fuzz_take_choice(fuzz_input *input, int count);

/* Writes the next part, and returns `path`. An empty part removes the file, and gives NULL. */
const char *fuzz_take_file(fuzz_input *input, const char *path);
void fuzz_write(const char *path, fuzz_input content);

void fuzz_check_graphs(const gvn_graphs *graphs);
gvn_status fuzz_check_gnn_files(const gvn_gnn_files *files);

/* A file of tests/, which is read once into `kept`. */
const gvn_tensors *fuzz_stored(gvn_tensors **kept, const char *name);

/* Chance would not keep the sizes in a model's file right. So each four bytes are one change. */
gvn_tensors fuzz_changed(const gvn_tensors *original, fuzz_input changes);
fuzz_input fuzz_save(const gvn_tensors *tensors);

#endif
