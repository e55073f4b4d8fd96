/* The names that the manual's fragments of C take for granted. */
#include <gravane/gravane.h>

int fail(const char *message);

extern gvn_status status;
extern gvn_error error;
extern gvn_context *context;
extern gvn_graph *graph;
extern gvn_plan *plan;
extern gvn_detector *detector;
extern gvn_array field, out, out_gradient, output, output_gradient, saved;
extern gvn_layer_gradients gradients;
extern int64_t n, d, nodes, edges, saved_length;
extern void *values, *packed, *features, *means, *weight, *w, *x, *x_gradient;
