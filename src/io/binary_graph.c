/* The binary graph: a header, and then the arrays as they lie in memory. See docs/files.md. */
#include "base/memory.h"
#include "src/graph/csr.h"
#include "src/io/graph_formats.h"

#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAGIC "\x89GVN\r\n\x1A\n"
#define LITTLE_ENDIAN_HOST (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

enum {
    VERSION = 1,
    SECTION_ALIGNMENT = 64,
    DIRECTED = 1,
    SIMPLE = 2,
    WEIGHTED = 4,
    BIPARTITE = 8,
};

enum {
    OFFSETS,
    NEIGHBOURS,
    WEIGHTS,
    ID_OFFSETS,
    ID_TEXT,
    SECTIONS
};

typedef struct header {
    char magic[8];
    uint32_t version, flags;
    uint64_t vertices, entries, id_bytes;
    uint32_t checksums[SECTIONS];
    uint32_t header_checksum; /* Of all before it. */
} header;

_Static_assert(sizeof(header) == SECTION_ALIGNMENT, "the header has no padding");

/* The counts must be small enough not to overflow. */
static uint64_t section_bytes(const header *head, int section) {
    const uint64_t bytes[SECTIONS] = {
        8 * (head->vertices + 1),
        4 * head->entries,
        head->flags & WEIGHTED ? 4 * head->entries : 0,
        head->id_bytes ? 8 * (head->vertices + 1) : 0,
        head->id_bytes,
    };
    return bytes[section];
}

/* That of SECTIONS is the size of the file. */
static uint64_t section_start(const header *head, int section) {
    uint64_t start = sizeof *head;
    for (int before = 0; before < section; before++)
        start += (uint64_t)gvn_round_up((int64_t)section_bytes(head, before), SECTION_ALIGNMENT);
    return start;
}

static uint32_t checksum(const void *bytes, uint64_t count) {
    return count ? (uint32_t)crc32_z(0, bytes, (size_t)count) : 0;
}

static header counts_of(const gvn_graph *graph) {
    const gvn_csr *rows = &graph->rows;
    return (header){
        .version = VERSION,
        .flags = (graph->directed ? DIRECTED : 0) | (graph->simple ? SIMPLE : 0) |
                 (rows->weights ? WEIGHTED : 0) | (graph->bipartite ? BIPARTITE : 0),
        .vertices = (uint64_t)rows->vertex_count,
        .entries = (uint64_t)gvn_csr_entries(rows),
        .id_bytes = graph->ids.offsets ? (uint64_t)graph->ids.offsets[rows->vertex_count] : 0,
    };
}

size_t gvn_binary_graph_bytes(const gvn_graph *graph) {
    const header head = counts_of(graph);
    return (size_t)section_start(&head, SECTIONS);
}

bool gvn_binary_graph_write(gzFile file, const void *content) {
    static const char padding[SECTION_ALIGNMENT];
    const gvn_graph *graph = content;
    const gvn_csr *rows = &graph->rows;
    const void *sections[SECTIONS] = {rows->offsets, rows->neighbours, rows->weights,
                                      graph->ids.offsets, graph->ids.text};
    header head = counts_of(graph);
    memcpy(head.magic, MAGIC, sizeof head.magic);
    for (int section = 0; section < SECTIONS; section++)
        head.checksums[section] = checksum(sections[section], section_bytes(&head, section));
    head.header_checksum = checksum(&head, offsetof(header, header_checksum));
    errno = ENOTSUP;
    bool written = LITTLE_ENDIAN_HOST && gzfwrite(&head, sizeof head, 1, file) == 1;
    for (int section = 0; written && section < SECTIONS; section++) {
        size_t bytes = (size_t)section_bytes(&head, section), gap = -bytes % SECTION_ALIGNMENT;
        written = gzfwrite(sections[section], 1, bytes, file) == bytes &&
                  gzfwrite(padding, 1, gap, file) == gap;
    }
    return written;
}

static bool offsets_are_valid(const int64_t *offsets, int32_t count, uint64_t last) {
    bool valid = offsets[0] == 0 && (uint64_t)offsets[count] == last;
    for (int32_t vertex = 0; vertex < count; vertex++)
        valid &= offsets[vertex] <= offsets[vertex + 1];
    return valid;
}

static bool entries_are_valid(const gvn_csr *rows, int threads) {
    int64_t entries = gvn_csr_entries(rows);
    uint32_t count = (uint32_t)rows->vertex_count;
    int faults = 0;
#pragma omp parallel for num_threads(threads) reduction(| : faults)
    for (int64_t entry = 0; entry < entries; entry++)
        faults |= (uint32_t)rows->neighbours[entry] >= count;
    for (int64_t entry = 0; rows->weights && entry < entries; entry++)
        faults |= !(rows->weights[entry] >= 0 && rows->weights[entry] <= FLT_MAX);
    return !faults;
}

static bool rows_are_simple(const gvn_csr *rows) {
    bool simple = true;
    for (int32_t vertex = 0; vertex < rows->vertex_count; vertex++)
        for (int64_t entry = rows->offsets[vertex]; entry < rows->offsets[vertex + 1]; entry++)
            simple &= rows->neighbours[entry] != vertex &&
                      (entry == rows->offsets[vertex] ||
                       rows->neighbours[entry - 1] < rows->neighbours[entry]) &&
                      (!rows->weights || rows->weights[entry] > 0);
    return simple;
}

static bool ids_are_valid(const gvn_ids *ids, int32_t count, uint64_t bytes) {
    if (!offsets_are_valid(ids->offsets, count, bytes) || memchr(ids->text, '\n', (size_t)bytes) ||
        memchr(ids->text, '\r', (size_t)bytes))
        return false;
    for (int32_t vertex = 0; vertex < count; vertex++) {
        size_t room = (size_t)(ids->offsets[vertex + 1] - ids->offsets[vertex]);
        if (room < 2 || strnlen(ids->text + ids->offsets[vertex], room) != room - 1)
            return false;
    }
    return true;
}

/* Points the graph into its mapping. Returns what is wrong with the file, or NULL. */
static const char *take_sections(const header *head, int threads, gvn_graph *graph) {
    void *sections[SECTIONS];
    int damaged = 0;
#pragma omp parallel for num_threads(GVN_MIN(threads, SECTIONS)) schedule(dynamic)                 \
    reduction(|                                                                                    \
              : damaged)
    for (int section = 0; section < SECTIONS; section++) {
        uint64_t bytes = section_bytes(head, section);
        sections[section] = bytes ? graph->mapping + section_start(head, section) : NULL;
        damaged |= checksum(sections[section], bytes) != head->checksums[section];
    }
    if (damaged)
        return "a checksum does not match";
    gvn_csr *rows = &graph->rows;
    *rows = (gvn_csr){(int32_t)head->vertices, sections[OFFSETS], sections[NEIGHBOURS],
                      sections[WEIGHTS]};
    graph->ids = (gvn_ids){sections[ID_OFFSETS], sections[ID_TEXT]};
    graph->directed = head->flags & DIRECTED;
    graph->simple = head->flags & SIMPLE;
    graph->bipartite = head->flags & BIPARTITE;
    if (!offsets_are_valid(rows->offsets, rows->vertex_count, head->entries))
        return "its offsets are out of order";
    if (!entries_are_valid(rows, threads))
        return "a neighbour or a weight is out of range";
    if (head->id_bytes && !ids_are_valid(&graph->ids, rows->vertex_count, head->id_bytes))
        return "an id is malformed";
    if (graph->simple && (graph->directed || !rows_are_simple(rows)))
        return "it is not the simple graph that it claims to be";
    return graph->directed || gvn_csr_is_symmetric(rows, threads) ? NULL
                                                                  : "an edge lacks its reverse";
}

static gvn_status check_header(const char *path, const header *head, uint64_t size,
                               gvn_error *error) {
    if (!LITTLE_ENDIAN_HOST)
        return GVN_FAIL(error, GVN_ERROR_UNSUPPORTED, "%s needs a little-endian machine", path);
    if (size >= sizeof *head && head->version > VERSION)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s is a binary graph of version %" PRIu32
                        ", and this Gravane reads up to version %d",
                        path, head->version, VERSION);
    if (size >= sizeof *head &&
        (head->header_checksum != checksum(head, offsetof(header, header_checksum)) ||
         head->version == 0 || head->flags > (DIRECTED | SIMPLE | WEIGHTED | BIPARTITE) ||
         head->vertices == 0 || head->vertices > INT32_MAX))
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is damaged: its header is not valid", path);
    if (head->entries > size / 4 || head->id_bytes > size || section_start(head, SECTIONS) > size)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "%s is truncated: its %" PRIu64 " bytes are fewer than its header claims",
                        path, size);
    if (section_start(head, SECTIONS) < size || size > SIZE_MAX)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "%s is longer than its header claims", path);
    return GVN_OK;
}

static gvn_status map_file(const char *path, int descriptor, const header *head, int threads,
                           gvn_graph *graph, gvn_error *error) {
    uint64_t size = (uint64_t)lseek(descriptor, 0, SEEK_END);
    GVN_TRY(check_header(path, head, size, error));
    void *mapping = mmap(NULL, (size_t)size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (mapping == MAP_FAILED)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot map %s: %s", path, strerror(errno));
    graph->mapping = mapping;
    graph->mapping_bytes = (size_t)size;
    const char *fault = take_sections(head, size < 1 << 20 ? 1 : threads, graph);
    return fault ? GVN_FAIL(error, GVN_ERROR_INPUT, "%s is damaged: %s", path, fault) : GVN_OK;
}

gvn_status gvn_binary_graph_open(const char *path, int threads, gvn_graph *graph, bool *found,
                                 gvn_error *error) {
    /* A pipe must not be opened twice. The reader of text reports what is not there at all. */
    struct stat facts;
    *found = false;
    if (stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return GVN_OK;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    header head = {0};
    gvn_status status = GVN_OK;
    if (pread(descriptor, &head, sizeof head, 0) < 0)
        status = GVN_FAIL(error, GVN_ERROR_FILE, "cannot read %s: %s", path, strerror(errno));
    *found = memcmp(head.magic, MAGIC, sizeof head.magic) == 0;
    if (*found)
        status = map_file(path, descriptor, &head, threads, graph, error);
    lseek(descriptor, 0, SEEK_SET); /* On some systems /dev/stdin shares its position. */
    close(descriptor);
    return status;
}
