/* A table whose cells are users' text, read a row at a time. A quoted cell may span lines. */
#ifndef GRAVANE_SRC_IO_SHEET_H
#define GRAVANE_SRC_IO_SHEET_H

#include "base/text.h"
#include "src/io/source.h"

typedef struct gvn_table_line {
    gvn_span text;
    int64_t number;
} gvn_table_line;

/* Start it zeroed. */
typedef struct gvn_sheet {
    gvn_source source;
    bool settled;       /* Until it is, each row chooses the separator anew. */
    char separator;     /* As in gvn_row. */
    int64_t line;       /* Where the row starts. */
    gvn_span row;       /* As it stands in the file; its `begin` is NULL at the end. */
    bool tags_are_data; /* See tags.h. */
    bool
        in_doubt; /* The row starts as a comment does, and is one unless its reader knows better. */
    gvn_span *cells; /* Without their quotes, and without the empty ones at the end. */
    int count;
    gvn_text joined, unquoted;
    size_t capacity;
    char *room; /* For the rows that are kept. */
    size_t room_left;
} gvn_sheet;

/* `path` must outlive the sheet. Close it even after a failure. */
gvn_status gvn_sheet_open(gvn_sheet *sheet, const char *path, gvn_error *error);

/* Takes the next row, which may be in doubt, and leaves it whole. It is valid until the next call.
 */
gvn_status gvn_sheet_take(gvn_sheet *sheet, gvn_error *error);

/* Adds the lines that a quoted cell runs on over, to a row in doubt that has proved to be one. */
gvn_status gvn_sheet_complete(gvn_sheet *sheet, gvn_error *error);

/* Copies the row into an arena, which is the same one each time; false if memory ran out. */
bool gvn_sheet_keep(gvn_sheet *sheet, gvn_arena *arena, gvn_table_line *line);

/* Takes the next row and cuts it into cells. One that is in doubt starts with a tag. */
gvn_status gvn_sheet_next(gvn_sheet *sheet, gvn_error *error);

/* Likewise at the start, where "#SMILES,name" is a header and no comment if it has this cell. */
gvn_status gvn_sheet_first(gvn_sheet *sheet, const char *name, gvn_error *error);

/* Cuts the same row into cells again, at another separator. */
gvn_status gvn_sheet_split(gvn_sheet *sheet, char separator, gvn_error *error);

/* Empty if the row has no such cell. */
gvn_span gvn_sheet_cell(const gvn_sheet *sheet, int column);

/* The first cell that is this name in any letter case, or -1. */
int gvn_sheet_find(const gvn_sheet *sheet, const char *name);

void gvn_sheet_close(gvn_sheet *sheet);

/* A field with its doubled quotes made single, which if it has any is added to `room`. */
gvn_span gvn_field_unquote(gvn_span field, gvn_text *room);

/* Likewise as a string in the arena; NULL on failure. */
char *gvn_field_copy(gvn_span field, gvn_arena *arena);

#endif
