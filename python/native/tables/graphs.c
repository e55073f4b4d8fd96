/* graphs.h, and the part of files.h that reads sets of graphs */
#include "python/native/table.h"

HANDLE_TYPE(gvn_graphs, gvn_graphs_release, PY_SHARED) /* Only its maker ever adds to one. */
CHOICE(gvn_adjacency, "default|gaussian|tent")
CHOICE(gvn_graphs_kind, "listed|atoms|bonds")

/* Making a set */

RECORD(gvn_feature, {0}, FIELD(name), FIELD(values), FIELD(offsets))
RECORD(gvn_graph_arrays, GVN_GRAPH_ARRAYS_INIT, FIELD(id), FIELD(node_count), FIELD(edges),
       FIELD(weights), FIELD(starts), LIST_FIELD(gvn_feature, node_features, node_feature_count),
       LIST_FIELD(gvn_feature, edge_features, edge_feature_count))
RECORD(gvn_molecule, GVN_MOLECULE_INIT, FIELD(id), FIELD(elements), FIELD(charges),
       FIELD(hydrogens), FIELD(bonds), FIELD(orders))

typedef struct periodicity {
    bool axes[3];
} periodicity;

RECORD(periodicity, {{false}}, FIXED_FIELD(c_bool, axes))

static gvn_status add_periodic(gvn_graphs *graphs, const char *id, const gvn_array *elements,
                               const gvn_array *positions, const gvn_array *cell,
                               periodicity periodic, gvn_adjacency adjacency, gvn_error *error) {
    return gvn_graphs_add_periodic(graphs, id, elements, positions, cell, periodic.axes, adjacency,
                                   error);
}

FUNCTION(graphs_create, NEW(gvn_graphs))
FUNCTION(graphs_add, HANDLE(gvn_graphs, graphs), POINTER(gvn_graph_arrays, graph))
FUNCTION(graphs_add_atoms, HANDLE(gvn_graphs, graphs), VALUE(c_text, id), INPUT(elements),
         INPUT(positions), VALUE(gvn_adjacency, adjacency))
FUNCTION_AS(graphs_add_periodic, add_periodic, HANDLE(gvn_graphs, graphs), VALUE(c_text, id),
            INPUT(elements), INPUT(positions), INPUT(cell), VALUE(periodicity, periodic),
            VALUE(gvn_adjacency, adjacency))
FUNCTION(graphs_add_molecule, HANDLE(gvn_graphs, graphs), POINTER(gvn_molecule, molecule))
FUNCTION(graphs_add_smiles, HANDLE(gvn_graphs, graphs), VALUE(c_text, id), VALUE(c_text, smiles))
FUNCTION(graphs_extend, HANDLE(gvn_graphs, graphs), HANDLE(gvn_graphs, source), INPUT(indices))
FUNCTION(graphs_add_property, HANDLE(gvn_graphs, graphs), VALUE(c_text, name), VALUE(c_text, value))
FUNCTION(graphs_subset, HANDLE(gvn_graphs, graphs), INPUT(indices), NEW(gvn_graphs))

/* Reading one */

RECORD(gvn_graphs_read_options, GVN_GRAPHS_READ_OPTIONS_INIT, FIELD_AS(gvn_adjacency, adjacency),
       FIELD(limit), FIELD(id), FIELD(smiles), FIELD_AS(c_path, only), FIELD_AS(c_path, except),
       FIELD(skip_invalid))

static gvn_status all_targets(const gvn_graphs *graphs, const char *target,
                              const gvn_array *targets, gvn_error *error) {
    return gvn_graphs_targets(graphs, target, targets, NULL, NULL, error);
}

FUNCTION(graphs_read, VALUE(c_path, path), POINTER(gvn_graphs_read_options, options),
         NEW(gvn_graphs))
QUERY(c_text, graphs_skipped, HANDLE(gvn_graphs, graphs), VALUE(int64_t, place))
FUNCTION(graphs_targets, HANDLE(gvn_graphs, graphs), VALUE(c_path, target), OUTPUT(targets), TEXTS)
FUNCTION_AS(graphs_all_targets, all_targets, HANDLE(gvn_graphs, graphs), VALUE(c_path, target),
            OUTPUT(targets))

/* Looking into one */

RECORD(gvn_graphs_structure, {0}, FIELD(node_offsets), FIELD(edge_offsets), FIELD(edges),
       FIELD(weights), FIELD(starts))

QUERY(c_text, element_symbol, VALUE(int, number))
QUERY(gvn_graphs_kind, graphs_kind_of, HANDLE(gvn_graphs, graphs))
QUERY(gvn_adjacency, graphs_adjacency, HANDLE(gvn_graphs, graphs))
FUNCTION(graphs_check_alike, HANDLE(gvn_graphs, graphs), HANDLE(gvn_graphs, reference))
QUERY(int64_t, graphs_count, HANDLE(gvn_graphs, graphs))
QUERY(int64_t, graphs_node_count, HANDLE(gvn_graphs, graphs))
QUERY(int64_t, graphs_edge_count, HANDLE(gvn_graphs, graphs))
QUERY(c_text, graphs_id, HANDLE(gvn_graphs, graphs), VALUE(int64_t, index))
QUERY(gvn_graphs_structure, graphs_structure_of, HANDLE(gvn_graphs, graphs))
QUERY(gvn_feature, graphs_node_feature, HANDLE(gvn_graphs, graphs), VALUE(int, place))
QUERY(gvn_feature, graphs_edge_feature, HANDLE(gvn_graphs, graphs), VALUE(int, place))
QUERY(c_text, graphs_property, HANDLE(gvn_graphs, graphs), VALUE(int64_t, index),
      VALUE(c_text, name))
QUERY(c_text, graphs_property_name, HANDLE(gvn_graphs, graphs), VALUE(int64_t, index),
      VALUE(int, place))

/* Storing one */

RECORD(gvn_graphs_part, {0}, FIELD(name), FIELD(array))

typedef struct part_list {
    gvn_graphs_part *parts;
    int count;
} part_list;

static PyObject *parts_to(py_call *call, const py_type *type, const void *source) {
    const part_list *list = source;
    PyObject *parts = py_list_to(call, &py_gvn_graphs_part, list->parts, list->count);
    gvn_graphs_parts_release(list->parts);
    return parts;
}

static const py_type py_part_list = {sizeof(part_list), .to_python = parts_to};

static gvn_status pack(const gvn_graphs *graphs, part_list *list, gvn_error *error) {
    return gvn_graphs_pack(graphs, &list->parts, &list->count, error);
}

FUNCTION_AS(graphs_pack, pack, HANDLE(gvn_graphs, graphs), RESULT(part_list))
FUNCTION(graphs_unpack, LIST(gvn_graphs_part, parts), NEW(gvn_graphs))
