/* The saved state of a detector: little-endian words of 8 bytes, as docs/moments.md lists them. */
#include "base/error.h"
#include "src/moments/detector.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

#define MAGIC "GVNSTATE"
/* Far beyond those of variables that were scaled to a magnitude of 1. */
#define LARGEST_CUMULANT 1e6

enum {
    WORD = 8,
    VERSION = 1
};

typedef struct header {
    int64_t version;
    int64_t block[GVN_SPACE_AXES], variables_first, route, floor_count;
    double threshold;
    int64_t steps, extents[GVN_SPACE_AXES], variables; /* All 0 before the first step. */
} header;

/* Copies words between this machine's order and the stored one, and returns their bytes. */
static size_t copy_words(void *target, const void *source, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word;
        memcpy(&word, (const char *)source + i * WORD, WORD);
        word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
        memcpy((char *)target + i * WORD, &word, WORD);
    }
    return count * WORD;
}

static size_t divisor_count(const gvn_detector *detector) {
    return detector->steps > 0 ? (size_t)detector->scores.variable_count : 0;
}

static size_t cumulant_count(const gvn_detector *detector) {
    return detector->steps > 0 ? (size_t)(detector->scores.block_count * detector->entries) : 0;
}

/* The magic word, the header and the checksum. */
#define FIXED_BYTES (WORD + sizeof(header) + WORD)

size_t gvn_detector_state_size(const gvn_detector *detector) {
    if (!detector)
        return 0;
    return FIXED_BYTES + WORD * ((size_t)detector->options.floor_count + divisor_count(detector) +
                                 cumulant_count(detector));
}

gvn_status gvn_detector_save(const gvn_detector *detector, void *state, size_t size,
                             gvn_error *error) {
    if (!detector || !state)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT,
                        "the detector or the place for its state is missing");
    if (size != gvn_detector_state_size(detector))
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "the detector's state takes %zu bytes, not %zu",
                        gvn_detector_state_size(detector), size);
    const gvn_detector_options *options = &detector->options;
    header head = {.version = VERSION,
                   .variables_first = options->variables_first,
                   .route = options->route,
                   .floor_count = options->floor_count,
                   .threshold = options->threshold,
                   .steps = detector->steps,
                   .variables = (int64_t)divisor_count(detector)};
    memcpy(head.block, options->block, sizeof head.block);
    if (detector->steps > 0)
        memcpy(head.extents, detector->extents, sizeof head.extents);
    char *at = (char *)memcpy(state, MAGIC, WORD) + WORD;
    at += copy_words(at, &head, sizeof head / WORD);
    at += copy_words(at, options->floors, (size_t)options->floor_count);
    at += copy_words(at, detector->last.divisors, divisor_count(detector));
    at += copy_words(at, detector->last.cumulants, cumulant_count(detector));
    uint64_t checksum = crc32_z(0, state, size - WORD);
    copy_words(at, &checksum, 1);
    return GVN_OK;
}

static gvn_status damaged(gvn_error *error) {
    return GVN_FAIL(error, GVN_ERROR_INPUT, "the detector's state is damaged or cut short");
}

/* Whether the header's counts give this size. Doubles hold any size that memory can have. */
static bool accounts_for(const header *head, size_t size) {
    double cumulants = head->steps > 0 ? (double)gvn_packed_size(head->variables, 4) : 0;
    for (int axis = 0; axis < GVN_SPACE_AXES && head->steps > 0 && head->block[axis] > 0; axis++) {
        int64_t blocks = gvn_count_blocks(head->extents[axis], head->block[axis]);
        cumulants *= (double)blocks;
    }
    double words = (double)head->floor_count + (double)head->variables + cumulants;
    return head->steps >= 0 && head->steps < INT64_MAX / 2 && head->floor_count >= 0 &&
           cumulants >= 0 && (head->steps > 0 ? head->variables > 0 : head->variables == 0) &&
           words * WORD == (double)(size - FIXED_BYTES);
}

static bool is_plausible(const header *head) {
    bool plausible =
        (uint64_t)head->variables_first <= 1 && (uint64_t)head->route <= GVN_ROUTE_GEMM;
    for (int axis = 0; axis < GVN_SPACE_AXES; axis++)
        plausible &= head->steps > 0 && head->block[axis] > 0 ? head->extents[axis] >= 0
                                                              : head->extents[axis] == 0;
    return plausible;
}

static gvn_status read_header(const char *state, size_t size, header *head, gvn_error *error) {
    if (!state || size < WORD || memcmp(state, MAGIC, WORD) != 0)
        return GVN_FAIL(error, GVN_ERROR_INPUT, "this is not the saved state of a detector");
    if (size < FIXED_BYTES)
        return damaged(error);
    copy_words(head, state + WORD, sizeof *head / WORD);
    if (head->version != VERSION)
        return GVN_FAIL(error, GVN_ERROR_INPUT,
                        "the detector's state has version %" PRId64 ", and this Gravane reads %d",
                        head->version, VERSION);
    uint64_t checksum;
    copy_words(&checksum, state + size - WORD, 1);
    bool whole = checksum == crc32_z(0, (const Bytef *)state, size - WORD);
    return whole && is_plausible(head) && accounts_for(head, size) ? GVN_OK : damaged(error);
}

static gvn_status create(const header *head, const char *stored_floors, gvn_detector **detector,
                         gvn_error *error) {
    double *floors = gvn_allocate((size_t)head->floor_count + 1, sizeof *floors);
    if (!floors)
        return GVN_OUT_OF_MEMORY(error);
    copy_words(floors, stored_floors, (size_t)head->floor_count);
    gvn_detector_options options = {.size = sizeof options,
                                    .variables_first = head->variables_first,
                                    .threshold = head->threshold,
                                    .floors = head->floor_count > 0 ? floors : NULL,
                                    .floor_count = head->floor_count,
                                    .route = (gvn_moment_route)head->route};
    memcpy(options.block, head->block, sizeof options.block);
    gvn_status status = gvn_detector_create(&options, detector, error);
    gvn_free(floors);
    return status;
}

static gvn_status read_history(const header *head, const char *stored, gvn_detector *self,
                               gvn_error *error) {
    GVN_TRY(gvn_detector_shape(self, head->extents, head->variables, error));
    self->steps = head->steps;
    stored += copy_words(self->last.divisors, stored, divisor_count(self));
    copy_words(self->last.cumulants, stored, cumulant_count(self));
    bool valid = true;
    for (size_t i = 0; i < divisor_count(self); i++)
        valid &= isfinite(self->last.divisors[i]) && self->last.divisors[i] > 0;
    for (size_t i = 0; i < cumulant_count(self); i++)
        valid &= fabs(self->last.cumulants[i]) <= LARGEST_CUMULANT;
    return valid ? GVN_OK : damaged(error);
}

gvn_status gvn_detector_restore(const void *state, size_t size, gvn_detector **detector,
                                gvn_error *error) {
    if (!detector)
        return GVN_FAIL(error, GVN_ERROR_ARGUMENT, "there is no place to put the detector");
    *detector = NULL;
    header head;
    GVN_TRY(read_header(state, size, &head, error));
    const char *floors = (const char *)state + WORD + sizeof head;
    gvn_status status = create(&head, floors, detector, error);
    if (status == GVN_OK && head.steps > 0)
        status = read_history(&head, floors + head.floor_count * WORD, *detector, error);
    if (status != GVN_OK) {
        gvn_detector_release(*detector);
        *detector = NULL;
    }
    return status == GVN_ERROR_ARGUMENT ? damaged(error) : status;
}
