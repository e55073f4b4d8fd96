/* Packing a panel's edges as a list in the order of their kinds. */
#include "base/sort.h"
#include "kernels/graph_kernel/cpu_layout.h"

/* Working arrays. The kinds of all the walks are first numbered one walk after another. */
typedef struct draft {
    int32_t first_kinds[GVN_LANES + 1];
    int32_t *ranks; /* Of those kinds, by key. */
    gvn_link *links;
    int32_t link_count;
    uint64_t *keys;
} draft;

static void rank_kinds(gvn_panel *panel, const gvn_base_kernel *kernel, draft *work) {
    int64_t words = kernel->expression.item_words;
    for (int owner = 0; owner < panel->walk_count; owner++)
        for (int32_t kind = 0; kind < panel->walks[owner]->edge_kind_count; kind++) {
            float key = gvn_item_key(kernel, panel->walks[owner]->edge_items, kind);
            int32_t number = work->first_kinds[owner] + kind;
            work->keys[number] = gvn_key(gvn_float_rank(gvn_float_to_word(key)), number);
        }
    gvn_sort_keys(work->keys, panel->links.kind_count);
    for (int32_t rank = 0; rank < panel->links.kind_count; rank++)
        work->ranks[gvn_key_payload(work->keys[rank])] = rank;
    for (int owner = 0; owner < panel->walk_count; owner++)
        for (int32_t kind = 0; kind < panel->walks[owner]->edge_kind_count; kind++)
            memcpy(panel->links.items + work->ranks[work->first_kinds[owner] + kind] * words,
                   panel->walks[owner]->edge_items + kind * words,
                   (size_t)words * sizeof(uint32_t));
}

static void collect_links(const gvn_panel *panel, int owner, draft *work) {
    const gvn_walk *walk = panel->walks[owner];
    const int32_t *lanes = panel->lanes[owner];
    for (int32_t node = 0; node < walk->node_count; node++)
        for (int32_t index = walk->arc_offsets[node]; index < walk->arc_offsets[node + 1];
             index++) {
            gvn_arc arc = walk->arcs[index];
            if (arc.target >= node)
                work->links[work->link_count++] =
                    (gvn_link){lanes[node], lanes[arc.target],
                               work->ranks[work->first_kinds[owner] + arc.kind], arc.probability,
                               arc.target == node ? 0 : walk->arcs[arc.reverse].probability};
        }
}

/* Within a kind, links that follow one another should share no lane, or each waits on the last. */
static void sort_links(gvn_links *links, draft *work) {
    for (int32_t index = 0; index < work->link_count; index++) {
        gvn_link link = work->links[index];
        work->keys[index] = gvn_key((uint32_t)(link.low + link.high) * 0x9E3779B1U, index);
        links->kind_offsets[link.kind]++;
    }
    gvn_sort_keys(work->keys, work->link_count);
    for (int32_t kind = 0; kind < links->kind_count; kind++)
        links->kind_offsets[kind + 1] += links->kind_offsets[kind];
    for (int32_t index = 0; index < work->link_count; index++) {
        gvn_link link = work->links[gvn_key_payload(work->keys[index])];
        links->links[--links->kind_offsets[link.kind]] = link;
    }
}

static bool pack(gvn_panel *panel, const gvn_base_kernel *kernel, gvn_arena *scratch) {
    gvn_links *links = &panel->links;
    draft work = {0};
    const int64_t arc_count = panel->arc_count;
    for (int owner = 0; owner < panel->walk_count; owner++) {
        work.first_kinds[owner + 1] = links->kind_count += panel->walks[owner]->edge_kind_count;
    }
    if (!GVN_NEW(scratch, work.ranks, links->kind_count) ||
        !GVN_NEW(scratch, work.links, arc_count) || !GVN_NEW(scratch, work.keys, arc_count) ||
        !GVN_NEW(&panel->arena, links->kind_offsets, links->kind_count + 1) ||
        !GVN_NEW(&panel->arena, links->items,
                 (int64_t)links->kind_count * kernel->expression.item_words))
        return false;
    rank_kinds(panel, kernel, &work);
    for (int owner = 0; owner < panel->walk_count; owner++)
        collect_links(panel, owner, &work);
    if (!GVN_NEW(&panel->arena, links->links, work.link_count))
        return false;
    sort_links(links, &work);
    return true;
}

bool gvn_pack_links(gvn_panel *panel, const gvn_base_kernel *kernel) {
    gvn_arena scratch = {0};
    bool packed = pack(panel, kernel, &scratch);
    gvn_arena_release(&scratch);
    return packed;
}
