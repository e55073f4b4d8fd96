#include "src/io/source.h"

#include "base/memory.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <sys/stat.h>

/* It stays in the cache between inflating, checking and parsing. The fuzzers' is smaller still. */
#ifndef BLOCK_BYTES
#define BLOCK_BYTES (1 << 17)
#endif

void gvn_error_place(gvn_error *error, const char *path, int64_t line) {
    gvn_error_prefix(error, "%s, line %" PRId64 ": ", path, line);
}

gvn_status gvn_source_open(gvn_source *source, const char *path, gvn_error *error) {
    *source = (gvn_source){.path = path, .file = gzopen(path, "rbe")};
    if (!source->file)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    gzbuffer(source->file, BLOCK_BYTES / 2);
    return GVN_OK;
}

void gvn_source_close(gvn_source *source) {
    if (source->file)
        gzclose(source->file);
    gvn_free(source->buffer);
    *source = (gvn_source){0};
}

/* The number of the line that holds a byte of the buffer, before any of its lines is taken. */
static int64_t line_at(const gvn_source *source, const char *place) {
    int64_t line = source->line + 1;
    for (const char *at = source->buffer; at < place; at++)
        line += *at == '\n';
    return line;
}

static gvn_status read_block(gvn_source *source, bool *ended, gvn_error *error) {
    if (!gvn_reserve(&source->buffer, &source->capacity, source->filled + BLOCK_BYTES, 1))
        return GVN_OUT_OF_MEMORY(error);
    int count = gzread(source->file, source->buffer + source->filled, BLOCK_BYTES), code;
    source->filled += (size_t)GVN_MAX(count, 0);
    *ended = count < BLOCK_BYTES;
    gzerror(source->file, &code);
    if (code == Z_ERRNO)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", source->path, strerror(errno));
    if (code == Z_MEM_ERROR)
        return GVN_OUT_OF_MEMORY(error);
    if (code != Z_OK)
        return GVN_FAIL_AT(error, source->path, line_at(source, source->buffer + source->filled),
                           "the gzip stream is %s",
                           code == Z_BUF_ERROR ? "truncated" : "damaged here or further on");
    return GVN_OK;
}

static bool is_ascii(gvn_span text) {
    unsigned char bits = 0;
    for (const char *at = text.begin; at < text.end; at++)
        bits |= (unsigned char)*at;
    return bits < 0x80;
}

static gvn_status check_encoding(const gvn_source *source, gvn_error *error) {
    if (is_ascii(source->chunk))
        return GVN_OK;
    iconv_t decoder = iconv_open("UTF-8", "UTF-8");
    if ((intptr_t)decoder == -1)
        return GVN_OUT_OF_MEMORY(error);
    char *at = (char *)source->chunk.begin;
    size_t left = gvn_span_length(source->chunk);
    for (bool more = true; more;) {
        char decoded[4096], *target = decoded;
        size_t room = sizeof decoded;
        more = iconv(decoder, &at, &left, &target, &room) == (size_t)-1 && errno == E2BIG;
    }
    iconv_close(decoder);
    if (left > 0)
        return GVN_FAIL_AT(error, source->path, line_at(source, at),
                           "the text is not UTF-8 (byte 0x%02X); save it in that encoding",
                           (unsigned char)*at);
    return GVN_OK;
}

/* Looks over a new block: refuses NULs, and turns the lone CRs of old Mac files into LFs. */
static gvn_status check_block(gvn_source *source, size_t start, gvn_error *error) {
    char *block = source->buffer + start, *end = source->buffer + source->filled;
    const char *zero = memchr(block, 0, (size_t)(end - block));
    if (zero)
        return GVN_FAIL_AT(error, source->path, line_at(source, zero),
                           "the file is not UTF-8 text: it has NUL bytes, as UTF-16 and binary "
                           "files do");
    if (!memchr(block, '\n', (size_t)(end - block)))
        for (char *at = start ? block - 1 : block; at + 1 < end; at++)
            if (*at == '\r')
                *at = '\n';
    return GVN_OK;
}

/* Replaces the used-up chunk with the next, which is empty only at the end of the file. */
static gvn_status read_chunk(gvn_source *source, gvn_error *error) {
    if (source->buffer) {
        source->filled -= (size_t)(source->chunk.end - source->buffer);
        memmove(source->buffer, source->chunk.end, source->filled);
    }
    size_t length = 0;
    for (bool ended = false; !ended && length == 0;) {
        size_t start = source->filled;
        if (start > GVN_LONGEST_RECORD)
            return GVN_FAIL_AT(error, source->path, source->line + 1, "the line " GVN_TOO_LONG);
        GVN_TRY(read_block(source, &ended, error));
        GVN_TRY(check_block(source, start, error));
        length = source->filled;
        while (!ended && length > start && source->buffer[length - 1] != '\n')
            length--;
        length = ended || length > start ? length : 0;
    }
    source->chunk = (gvn_span){source->buffer, source->buffer + length};
    return check_encoding(source, error);
}

gvn_status gvn_source_line(gvn_source *source, gvn_span *line, gvn_error *error) {
    *line = (gvn_span){0};
    if (source->chunk.begin == source->chunk.end)
        GVN_TRY(read_chunk(source, error));
    source->line += gvn_take_line(&source->chunk, line);
    return GVN_OK;
}

gvn_status gvn_source_data_line(gvn_source *source, gvn_span *line, gvn_error *error) {
    do
        GVN_TRY(gvn_source_line(source, line, error));
    while (line->begin && !gvn_line_has_data(*line));
    return GVN_OK;
}

void gvn_source_give_back(gvn_source *source, gvn_span line) {
    source->chunk.begin = line.begin;
    source->line--;
}

gvn_status gvn_source_chunk(gvn_source *source, gvn_span *chunk, gvn_error *error) {
    if (source->chunk.begin == source->chunk.end)
        GVN_TRY(read_chunk(source, error));
    *chunk = source->chunk;
    source->chunk.begin = chunk->end;
    source->line +=
        gvn_span_count(*chunk, '\n') + (chunk->begin < chunk->end && chunk->end[-1] != '\n');
    return GVN_OK;
}

int64_t gvn_source_bytes_left(const gvn_source *source) {
    struct stat facts;
    if (!gzdirect(source->file) || stat(source->path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return 0;
    const int64_t unread = GVN_MAX(facts.st_size - gztell(source->file), 0);
    return unread + (source->buffer + source->filled - source->chunk.begin);
}
