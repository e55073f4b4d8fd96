/*
 * An entry is a header, the two texts of its key, and the binary. Its name comes from a checksum of
 * the key, and the whole key is compared on loading, so a collision is a miss.
 */
#include "backends/cache.h"

#include "base/memory.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#define MOST_ENTRIES 2048
#define HEX_4 "[0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
#define ENTRY_NAME HEX_4 HEX_4 "-" HEX_4 HEX_4

typedef struct header {
    char magic[8];
    uint64_t checksum; /* Of the binary. */
} header;

static header header_for(const void *binary, size_t bytes) {
    return (header){{'g', 'v', 'n', 'k', 'e', 'r', 'n', '1'}, crc32_z(0, binary, bytes)};
}

static unsigned long checksum_of_text(const char *text) {
    return crc32_z(0, (const Bytef *)text, strlen(text));
}

/* False if there is to be no cache. */
static bool find_entry(gvn_cache_key key, gvn_text *path) {
    const char *own = getenv("GRAVANE_CACHE_DIR");
    const char *common = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (own)
        gvn_text_append(path, "%s", own);
    else if (common && *common == '/')
        gvn_text_append(path, "%s/gravane", common);
    else if (home && *home == '/')
        gvn_text_append(path, "%s/.cache/gravane", home);
    if (path->length == 0)
        return false;
    gvn_text_append(path, "/%08lx-%08lx", checksum_of_text(key.compiler),
                    checksum_of_text(key.source));
    return !path->failed;
}

/* A binary is code that this process will run, so nobody else may have written it. */
static bool is_private_file(const struct stat *facts) {
    return S_ISREG(facts->st_mode) && facts->st_uid == geteuid() &&
           (facts->st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

static char *read_entry(const char *path, size_t *bytes) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    struct stat facts;
    char *entry = NULL;
    if (fstat(file, &facts) == 0 && is_private_file(&facts)) {
        *bytes = (size_t)facts.st_size;
        entry = gvn_allocate(*bytes, 1);
    }
    if (entry && read(file, entry, *bytes) != (ssize_t)*bytes) {
        gvn_free(entry);
        entry = NULL;
    }
    close(file);
    return entry;
}

/* Checks an entry, and moves its binary to the start. */
static bool unpack(char *entry, size_t *bytes, gvn_cache_key key) {
    size_t source_at = sizeof(header) + strlen(key.compiler) + 1;
    size_t binary_at = source_at + strlen(key.source) + 1;
    if (*bytes <= binary_at)
        return false;
    *bytes -= binary_at;
    header expected = header_for(entry + binary_at, *bytes);
    if (memcmp(entry, &expected, sizeof expected) != 0 ||
        memcmp(entry + sizeof(header), key.compiler, source_at - sizeof(header)) != 0 ||
        memcmp(entry + source_at, key.source, binary_at - source_at) != 0)
        return false;
    memmove(entry, entry + binary_at, *bytes);
    return true;
}

void *gvn_cache_load(gvn_cache_key key, size_t *bytes) {
    gvn_text path = {0};
    char *entry = find_entry(key, &path) ? read_entry(path.characters, bytes) : NULL;
    gvn_text_release(&path);
    if (entry && unpack(entry, bytes, key))
        return entry;
    gvn_free(entry);
    return NULL;
}

static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}

static bool write_all(int file, const void *data, size_t bytes) {
    return write(file, data, bytes) == (ssize_t)bytes;
}

static void write_entry(const char *path, char *temporary, gvn_cache_key key, const void *binary,
                        size_t bytes) {
    make_folders(temporary);
    int file = mkostemp(temporary, O_CLOEXEC);
    if (file < 0)
        return;
    header start = header_for(binary, bytes);
    bool written = write_all(file, &start, sizeof start) &&
                   write_all(file, key.compiler, strlen(key.compiler) + 1) &&
                   write_all(file, key.source, strlen(key.source) + 1) &&
                   write_all(file, binary, bytes);
    if (close(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
}

/* When the next entry, or draft of one, was last used. The folder may hold the user's files too. */
static const char *next_entry(DIR *folder, double *used) {
    struct stat facts;
    for (const struct dirent *each; (each = readdir(folder));)
        if ((fnmatch(ENTRY_NAME, each->d_name, 0) == 0 ||
             fnmatch(ENTRY_NAME ".??????", each->d_name, 0) == 0) &&
            fstatat(dirfd(folder), each->d_name, &facts, AT_SYMLINK_NOFOLLOW) == 0 &&
            is_private_file(&facts)) {
            *used = (double)GVN_MAX(facts.st_atime, facts.st_mtime);
            return each->d_name;
        }
    return NULL;
}

static bool starts_as_an_entry(DIR *folder, const char *name) {
    header found, expected = header_for(NULL, 0);
    int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return false;
    bool alike = read(file, &found, sizeof found) == sizeof found &&
                 memcmp(found.magic, expected.magic, sizeof found.magic) == 0;
    close(file);
    return alike;
}

/* A full cache loses the entries that have gone unused for longer than the mean. */
static void prune(const char *path) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    double used, sum = 0;
    int count = 0;
    for (; next_entry(folder, &used); count++)
        sum += used;
    rewinddir(folder);
    for (const char *name; count > MOST_ENTRIES && (name = next_entry(folder, &used));)
        if (used < sum / count && starts_as_an_entry(folder, name))
            unlinkat(dirfd(folder), name, 0);
    closedir(folder);
}

void gvn_cache_store(gvn_cache_key key, const void *binary, size_t bytes) {
    gvn_text path = {0}, temporary = {0};
    if (find_entry(key, &path)) {
        gvn_text_append(&temporary, "%s.XXXXXX", path.characters);
        if (!temporary.failed)
            write_entry(path.characters, temporary.characters, key, binary, bytes);
        *strrchr(path.characters, '/') = '\0';
        prune(path.characters);
    }
    gvn_text_release(&temporary);
    gvn_text_release(&path);
}
