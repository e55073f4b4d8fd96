/* Files, threads and the clock. */

/* Both forms of each function are defined here, under their own names. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include "tests/faults/injector.h"

#include "base/memory.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define REAL(name)                                                                                 \
    ({                                                                                             \
        static __typeof__(name) *_Atomic next;                                                     \
        if (!next)                                                                                 \
            next = (__typeof__(name) *)dlsym(RTLD_NEXT, #name);                                    \
        (__typeof__(name) *)next;                                                                  \
    })
#define HEEDED fault_heeds(__builtin_return_address(0))

static bool fails(bool heeded) {
    if (!heeded || !fault_strikes(FAULT_FILE))
        return false;
    errno = EIO;
    return true;
}

#define MAY_FAIL(result, name, parameters, ...)                                                    \
    result name parameters {                                                                       \
        return fails(HEEDED) ? -1 : REAL(name)(__VA_ARGS__);                                       \
    }

/* clang-format off */
MAY_FAIL(ssize_t, read, (int file, void *to, size_t bytes), file, to, bytes)
MAY_FAIL(ssize_t, write, (int file, const void *from, size_t bytes), file, from, bytes)
MAY_FAIL(ssize_t, pread64, (int file, void *to, size_t bytes, off64_t at), file, to, bytes, at)
MAY_FAIL(ssize_t, pwrite64, (int file, const void *from, size_t bytes, off64_t at),
         file, from, bytes, at)
MAY_FAIL(int, ftruncate64, (int file, off64_t bytes), file, bytes)
MAY_FAIL(int, fallocate64, (int file, int mode, off64_t at, off64_t bytes), file, mode, at, bytes)
MAY_FAIL(int, mkostemp64, (char *pattern, int flags), pattern, flags)

#define OPEN(name)                                                                                 \
    int name(const char *path, int flags, ...) {                                                   \
        va_list arguments;                                                                         \
        va_start(arguments, flags);                                                                \
        const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;                       \
        va_end(arguments);                                                                         \
        return fails(HEEDED) ? -1 : REAL(name)(path, flags, mode);                                 \
    }

OPEN(open)
OPEN(open64)

/* These fail when their own allocations do. */
#define ALLOCATES(result, name, parameters, ...)                                                   \
    result name parameters {                                                                       \
        __typeof__(name) *real = REAL(name);                                                       \
        fault_inside_libc = HEEDED;                                                                \
        result outcome = real(__VA_ARGS__);                                                        \
        fault_inside_libc = false;                                                                 \
        return outcome;                                                                            \
    }

ALLOCATES(char *, realpath, (const char *path, char *resolved), path, resolved)
ALLOCATES(iconv_t, iconv_open, (const char *to, const char *from), to, from)
ALLOCATES(int, scandir64,
          (const char *path, struct dirent64 ***entries, int (*keep)(const struct dirent64 *),
           int (*compare)(const struct dirent64 **, const struct dirent64 **)),
          path, entries, keep, compare)
/* clang-format on */

/* It fails only as the first fault, since nothing else could put an older file back. */
int rename(const char *from, const char *to) {
    return fails(HEEDED && !fault_has_struck()) ? -1 : REAL(rename)(from, to);
}

/* No test needs the disk to have it. */
int fsync(int file) {
    return fails(HEEDED) ? -1 : 0;
}

/* As on a network disk, which reports a failed write only now. */
int close(int file) {
    const int outcome = REAL(close)(file);
    return fails(HEEDED) ? -1 : outcome;
}

static atomic_int mappings;

void *mmap64(void *place, size_t bytes, int protection, int flags, int file, off64_t offset) {
    const bool heeded = HEEDED;
    void *start =
        fails(heeded) ? MAP_FAILED : REAL(mmap64)(place, bytes, protection, flags, file, offset);
    mappings += heeded && start != MAP_FAILED;
    return start;
}

int munmap(void *start, size_t bytes) {
    mappings -= HEEDED;
    return REAL(munmap)(start, bytes);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *),
                   void *data) {
    if (HEEDED && fault_strikes(FAULT_THREAD))
        return EAGAIN;
    return REAL(pthread_create)(thread, attributes, start, data);
}

/* Each look at the clock takes the same long time: cuts repeat, and measurements end at once. */
double omp_get_wtime(void) {
    static _Thread_local double now;
    return now += 0.125;
}

holdings holdings_now(void) {
    struct pollfd files[64];
    for (size_t i = 0; i < GVN_COUNT_OF(files); i++)
        files[i] = (struct pollfd){.fd = (int)i};
    poll(files, GVN_COUNT_OF(files), 0);
    holdings held = {.mappings = mappings};
    for (size_t i = 0; i < GVN_COUNT_OF(files); i++)
        held.descriptors += !(files[i].revents & POLLNVAL);
    heap_count(&held);
    return held;
}

void trial_check_holdings(const trial *self, holdings before) {
    const holdings after = holdings_now();
    if (after.blocks != before.blocks || after.mappings != before.mappings ||
        after.descriptors != before.descriptors)
        TRIAL_FAIL(self, "it leaks %zd bytes in %zd blocks, %d mappings and %d descriptors",
                   after.bytes - before.bytes, after.blocks - before.blocks,
                   after.mappings - before.mappings, after.descriptors - before.descriptors);
}
