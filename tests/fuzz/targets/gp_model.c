/* The input is a node kernel, an edge kernel, and changes to the stored Gaussian process. */
#include "base/error.h"
#include "src/learning/stored.h"
#include "tests/fuzz/fuzz.h"

/* Its numbers may be absurd, so a prediction may fail. */
static void use_gp(const gvn_gp *model) {
    const gvn_graphs *graphs = gvn_gp_graphs(model);
    gvn_gp_info info;
    gvn_graphs *first;
    char names[16];
    double mean, std;
    fuzz_check_graphs(graphs);
    gvn_gp_describe(model, &info, sizeof info);
    REQUIRE(info.rank <= info.count && gvn_gp_id(model, info.count - 1));
    const gvn_array index = gvn_vector(&(int32_t){0}, GVN_INT32, 1);
    const gvn_array means = gvn_vector(&mean, GVN_FLOAT64, 1);
    const gvn_array stds = gvn_vector(&std, GVN_FLOAT64, 1);
    REQUIRE_OK(gvn_graphs_subset(graphs, &index, &first, &fuzz_error));
    gvn_gp_unseen(model, first, 0, 1, names, sizeof names);
    gvn_gp_predict(fuzz_context, model, first, &means, &stds, NULL, NULL);
    gvn_graphs_release(first);
}

gvn_status fuzz_gp(fuzz_input input, const char *file) {
    static gvn_tensors *kept;
    const char *node = fuzz_take_text(&input), *edge = fuzz_take_text(&input);
    gvn_tensors tensors = fuzz_changed(fuzz_stored(&kept, "learning/version_1.model"), input);
    gvn_checksum *checksum = fuzz_allocate(1, sizeof *checksum);
    const gvn_metadata metadata[] = {{"gravane_model", "gp"},
                                     {"gravane_version", "1"},
                                     {"target", "y"},
                                     {"node", node ? node : gvn_tensors_text(kept, "node")},
                                     {"edge", edge ? edge : gvn_tensors_text(kept, "edge")},
                                     {"checksum", checksum->text}};
    tensors.metadata = metadata;
    tensors.metadata_count = GVN_COUNT_OF(metadata);
    *checksum = gvn_model_checksum(&tensors);
    const fuzz_input saved = fuzz_save(&tensors);
    gvn_gp *model;
    GVN_TRY(gvn_gp_load(saved.bytes, saved.size, &model, &fuzz_error));
    use_gp(model);
    gvn_gp_release(model);
    return GVN_OK;
}
