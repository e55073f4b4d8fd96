#include "backends/library.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/text.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t path_lock = PTHREAD_MUTEX_INITIALIZER;
static char *library_path;

gvn_status gvn_set_library_path(const char *folders, gvn_error *error) {
    char *copy = folders ? gvn_copy_text(folders) : NULL;
    if (folders && !copy)
        return GVN_OUT_OF_MEMORY(error);
    pthread_mutex_lock(&path_lock);
    gvn_free(library_path);
    library_path = copy;
    pthread_mutex_unlock(&path_lock);
    return GVN_OK;
}

/* The file in the first of the caller's folders that has it; otherwise its name, for the system. */
static const char *locate(const char *file, char path[PATH_MAX]) {
    bool found = false;
    pthread_mutex_lock(&path_lock);
    for (const char *folder = library_path; folder && *folder && !found;) {
        int length = (int)strcspn(folder, ":");
        found = length > 0 &&
                snprintf(path, PATH_MAX, "%.*s/%s", length, folder, file) < PATH_MAX &&
                access(path, R_OK) == 0;
        folder += length + (folder[length] == ':');
    }
    pthread_mutex_unlock(&path_lock);
    return found ? path : file;
}

static gvn_status open_file(const char *file, const gvn_symbol *symbols, size_t count,
                            gvn_error *error) {
    char path[PATH_MAX];
    void *library = dlopen(locate(file, path), RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s", dlerror());
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, symbols[i].name);
        if (!function)
            return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s is too old to have %s", file,
                            symbols[i].name);
        memcpy(symbols[i].pointer, &function, sizeof function);
    }
    return GVN_OK;
}

gvn_status gvn_library_open(const char *const *files, const gvn_symbol *symbols, size_t count,
                            gvn_error *error) {
    gvn_error first;
    for (const char *const *file = files; *file; file++)
        if (open_file(*file, symbols, count, file == files ? &first : NULL) == GVN_OK)
            return GVN_OK;
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s", first.message);
}

gvn_status gvn_once_run(gvn_once *once, gvn_status (*load)(void *data, gvn_error *error),
                        void *data, gvn_error *error) {
    /* Later calls take no lock, which a fork could leave held in the child. */
    if (!once->process) {
        pthread_mutex_lock(&once->lock);
        if (!once->process) {
            once->outcome.status = load(data, &once->outcome);
            once->process = getpid();
        }
        pthread_mutex_unlock(&once->lock);
    }
    if (once->outcome.status != GVN_OK && error)
        *error = once->outcome;
    return once->outcome.status;
}

gvn_status gvn_check_process(pid_t process, gvn_error *error) {
    if (process != getpid())
        return GVN_FAIL(error, GVN_ERROR_DEVICE,
                        "the driver was started before this process forked, and works only in the "
                        "parent");
    return GVN_OK;
}
