/*
 * The file goes by in batches of pieces. While one thread reads the next batch, the others parse
 * this one and look its names up. Only the names that are new are then numbered in turn.
 */
#include "src/io/edge_rows.h"

#include "base/dense_memory.h"
#include "base/threads.h"
#include "src/io/edge_piece.h"
#include "src/io/tags.h"

#include <string.h>

enum {
    PIECES_A_THREAD = 4,
    MOST_PIECES = 256,
    MOST_CHUNKS = 16,
    LOOKAHEAD = 16,
};

typedef struct batch {
    gvn_edge_piece *pieces;
    int count;
    gvn_status status; /* Of reading what follows the pieces. */
    gvn_error error;
} batch;

typedef struct reader {
    gvn_source *source;
    const gvn_edge_layout *layout;
    gvn_names *names;
    gvn_edge_list *list;
    int threads, most_pieces;
    bool compressed;
    gvn_new_name *new_names; /* Of the batch that is being parsed. */
    size_t new_capacity;
} reader;

/* Counting the quotes is quick, and nearly always enough. */
static bool ends_within_quotes(gvn_span text, char separator) {
    bool open = false;
    if (separator == ' ' || !memchr(text.begin, '"', gvn_span_length(text)) ||
        gvn_span_count(text, '"') % 2 == 0)
        return false;
    for (gvn_span line; gvn_take_line(&text, &line);)
        open = (open || gvn_line_has_data(line)) && gvn_leaves_quote_open(line, separator, open);
    return open;
}

/* Takes a chunk, and more while a quoted cell runs on. One that never ends fails when it is parsed.
 */
static gvn_status fill_piece(const reader *self, gvn_edge_piece *piece, gvn_error *error) {
    piece->line = self->source->line;
    piece->length = 0;
    for (int chunks = 0; chunks < MOST_CHUNKS; chunks++) {
        gvn_span chunk;
        GVN_TRY(gvn_source_chunk(self->source, &chunk, error));
        const size_t length = gvn_span_length(chunk);
        if (length == 0)
            break;
        if (!gvn_reserve(&piece->text, &piece->text_capacity,
                         piece->length + length + 1 + GVN_PIECE_PADDING, 1))
            return GVN_OUT_OF_MEMORY(error);
        memcpy(piece->text + piece->length, chunk.begin, length);
        memset(piece->text + piece->length + length, '\n', 1 + GVN_PIECE_PADDING);
        piece->length += length + (chunk.end[-1] != '\n');
        if (!ends_within_quotes((gvn_span){piece->text, piece->text + piece->length},
                                self->layout->separator))
            break;
    }
    piece->line_count = self->source->line - piece->line;
    return GVN_OK;
}

static gvn_status fill_batch(const reader *self, batch *next, int wanted) {
    for (next->count = 0; next->count < wanted; next->count++) {
        GVN_TRY(fill_piece(self, &next->pieces[next->count], &next->error));
        if (next->pieces[next->count].length == 0)
            break;
    }
    return GVN_OK;
}

static gvn_status note_comments(const reader *self, const gvn_edge_piece *piece, gvn_error *error) {
    gvn_span text = {piece->text, piece->text + piece->length}, line;
    for (int64_t number = piece->line - piece->line_count + 1;
         gvn_take_row(&text, &line, self->layout->separator);
         number += 1 + gvn_span_count(line, '\n'))
        GVN_TRY(gvn_comments_note(self->layout->comments, line, number, error));
    return GVN_OK;
}

/* Numbers a piece's new names, and closes the gap that lines without edges left before it. */
static gvn_status accept_piece(const reader *self, const gvn_edge_piece *piece, gvn_error *error) {
    gvn_edge_list *list = self->list;
    if (piece->status == GVN_ERROR_MEMORY)
        return GVN_OUT_OF_MEMORY(error);
    if (piece->status != GVN_OK)
        return GVN_FAIL_AT(error, self->source->path, piece->line, "%s", piece->error.message);
    for (size_t index = 0; index < piece->new_count; index++) {
        const gvn_new_name *fresh = &piece->new_names[index];
        if (index + LOOKAHEAD < piece->new_count)
            gvn_names_prefetch(self->names, fresh[LOOKAHEAD].name.key);
        GVN_TRY(gvn_names_add(self->names, &fresh->name, fresh->vertex, error));
    }
    if (self->names && !self->layout->tags_are_data && piece->edge_count < piece->line_count)
        GVN_TRY(note_comments(self, piece, error));
    size_t count = (size_t)piece->edge_count;
    if (piece->first_edge != list->count) {
        memmove(list->sources + list->count, list->sources + piece->first_edge,
                count * sizeof(int32_t));
        memmove(list->targets + list->count, list->targets + piece->first_edge,
                count * sizeof(int32_t));
        if (list->weighted)
            memmove(list->weights + list->count, list->weights + piece->first_edge,
                    count * sizeof(float));
    }
    list->count += piece->edge_count;
    return GVN_OK;
}

static gvn_status accept_batch(const reader *self, const batch *now, gvn_error *error) {
    for (int index = 0; index < now->count; index++)
        GVN_TRY(accept_piece(self, &now->pieces[index], error));
    return GVN_OK;
}

/* Gives each piece its stretch of the list and of the new names, and the list's end after them. */
static gvn_status share_room(reader *self, batch *now, int64_t *end, gvn_error *error) {
    const int64_t first = *end = self->list->count;
    for (int index = 0; index < now->count; index++) {
        now->pieces[index].first_edge = *end;
        *end += now->pieces[index].line_count;
    }
    const bool defers = self->names && now->count > 1;
    if (defers &&
        !gvn_reserve_dense(&self->new_names, &self->new_capacity, 2 * (size_t)(*end - first),
                           sizeof *self->new_names, GVN_BRIEF))
        return GVN_OUT_OF_MEMORY(error);
    for (gvn_edge_piece *piece = now->pieces; piece < now->pieces + now->count; piece++)
        piece->new_names = defers ? self->new_names + 2 * (piece->first_edge - first) : NULL;
    /* A list that outlasts its first piece goes straight to large pages. */
    return gvn_edge_list_reserve(self->list, GVN_MAX(*end, first > 0 ? GVN_SHORT_LIST : 0), error);
}

static gvn_status parse_batch(reader *self, batch *now, batch *next, gvn_error *error) {
    int64_t room;
    GVN_TRY(share_room(self, now, &room, error));
    /* Inflating is slow enough to be worth a thread sooner. */
    const int threads = room < GVN_SHORT_LIST / (self->compressed ? 8 : 1) ? 1 : self->threads;
    next->count = 0;
    next->status = GVN_OK;
    /* Batches start small, while most names are new. */
    const int wanted = threads == 1 ? 1 : GVN_MIN(2 * now->count, self->most_pieces);
    int parsed = 0;
    gvn_status status = GVN_OK;
    /* One of two threads would idle while the other numbers the new names: a brief read fits there.
     */
    const bool reads_last = threads == 2 && !self->compressed;
    gvn_threads_start(threads);
#pragma omp parallel for num_threads(threads) schedule(dynamic)
    for (int turn = 0; turn <= now->count; turn++) {
        const int task = !reads_last ? turn - 1 : turn < now->count ? turn : -1;
        if (task >= 0)
            gvn_edge_piece_parse(&now->pieces[task], self->layout, self->names, self->list);
        else if (now->status == GVN_OK)
            next->status = fill_batch(self, next, wanted);
        /* The reading may well go on meanwhile. */
        if (task >= 0 && __atomic_add_fetch(&parsed, 1, __ATOMIC_ACQ_REL) == now->count)
            status = accept_batch(self, now, error);
    }
    GVN_TRY(status);
    if (now->status != GVN_OK && error)
        *error = now->error;
    return now->status;
}

static gvn_status parse_all(reader *self, batch batches[2], gvn_error *error) {
    batches[0].status = fill_batch(self, &batches[0], 1);
    for (int turn = 0; batches[turn].count > 0 || batches[turn].status != GVN_OK; turn = !turn)
        GVN_TRY(parse_batch(self, &batches[turn], &batches[!turn], error));
    return GVN_OK;
}

gvn_status gvn_edge_rows_read(gvn_source *source, const gvn_edge_layout *layout, gvn_names *names,
                              int threads, gvn_edge_list *list, gvn_error *error) {
    int most = GVN_MIN(PIECES_A_THREAD * threads, MOST_PIECES);
    reader self = {source,
                   layout,
                   names,
                   list,
                   GVN_MIN(threads, most),
                   most,
                   .compressed = !gzdirect(source->file)};
    gvn_edge_piece *pieces = gvn_allocate(2 * (size_t)most, sizeof *pieces);
    if (!pieces)
        return GVN_OUT_OF_MEMORY(error);
    list->weighted = layout->columns[GVN_WEIGHT_COLUMN] >= 0 || layout->braced_weights;
    batch batches[2] = {{.pieces = pieces}, {.pieces = pieces + most}};
    gvn_status status = parse_all(&self, batches, error);
    for (int index = 0; index < 2 * most; index++)
        gvn_free(pieces[index].text);
    gvn_free(self.new_names);
    gvn_free(pieces);
    return status;
}
