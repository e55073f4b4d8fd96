/* Runs compilers on kernel texts, and keeps what they make in the build folder. */
#include "tests/simulator/private.h"

#include "base/error.h"
#include "tests/simulator/plain.cl.h"
#include "tests/simulator/settings.h"

#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef __GLIBC__
extern char **environ;
#endif

enum {
    MOST_WORDS = 40,
};

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const char *text) {
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
    return hash;
}

/* Suites run side by side, so each file is written under its process's name, and then renamed. */
static void name_files(uint64_t hash, const char *suffix, simulator_file *file,
                       simulator_file *draft) {
    mkdir(SIMULATOR_CACHE, 0700);
    snprintf(file->path, sizeof file->path, "%s/%016" PRIx64 "%s", SIMULATOR_CACHE, hash, suffix);
    snprintf(draft->path, sizeof draft->path, "%s/draft-%d", SIMULATOR_CACHE, (int)getpid());
}

gvn_status simulator_store(const gvn_text *text, const char *suffix, simulator_file *file,
                           gvn_error *error) {
    if (text->failed)
        return GVN_OUT_OF_MEMORY(error);
    simulator_file draft;
    name_files(mix(1, text->characters), suffix, file, &draft);
    FILE *stream = fopen(draft.path, "w");
    if (!stream)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot create %s", draft.path);
    fputs(text->characters, stream);
    if (fclose(stream) != 0 || rename(draft.path, file->path) != 0)
        return GVN_FAIL(error, GVN_ERROR_FILE, "cannot write %s", file->path);
    return GVN_OK;
}

static void name_log(const simulator_file *output, simulator_file *log) {
    snprintf(log->path, sizeof log->path, "%.1000s.log", output->path);
}

void simulator_read_log(const simulator_file *output, char *text, size_t size) {
    simulator_file log;
    name_log(output, &log);
    FILE *stream = fopen(log.path, "r");
    text[stream ? fread(text, 1, size - 1, stream) : 0] = '\0';
    if (stream)
        fclose(stream);
}

static bool run_command(const char *const *words, const simulator_file *log) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log->path,
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t child;
    int status = posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

gvn_status simulator_make(const char *const *command, const simulator_file *input,
                          const char *suffix, simulator_file *output, gvn_error *error) {
    const char *words[MOST_WORDS] = {0};
    uint64_t hash = mix(1, input->path);
    int count = 0;
    for (; command[count]; count++) {
        words[count] = command[count];
        hash = mix(hash, command[count]);
    }
    simulator_file draft, log;
    name_files(hash, suffix, output, &draft);
    if (access(output->path, R_OK) == 0)
        return GVN_OK;
    words[count++] = input->path;
    words[count++] = "-o";
    words[count] = draft.path;
    name_log(output, &log);
    if (run_command(words, &log) && rename(draft.path, output->path) == 0)
        return GVN_OK;
    char messages[800];
    simulator_read_log(output, messages, sizeof messages);
    return GVN_FAIL(error, GVN_ERROR_DEVICE, "%s failed on %s:\n%s", command[0], input->path,
                    messages);
}

/* The warnings catch what a GPU's compiler would refuse, or would do in float64. */
gvn_status simulator_compile(const char *source, simulator_file *library, gvn_error *error) {
    simulator_file input, object;
    const char *const compile[] = {
        SIMULATOR_COMPILER,
        SIMULATOR_COMPILE_FLAGS,
#if SIMULATOR_COVERAGE /* The counters' files are named after the text, and not after the draft.   \
                        */
        "-dumpbase",
        input.path,
#endif
        "-std=gnu11",
        "-fPIC",
        "-c",
        "-Werror=double-promotion",
        "-Werror=implicit-function-declaration",
        "-Werror=incompatible-pointer-types",
        "-Werror=vla",
        NULL,
    };
    static const char *const link[] = {SIMULATOR_COMPILER, SIMULATOR_LINK_FLAGS, NULL};
    gvn_text text = {0};
    gvn_text_append(&text,
                    "#include <float.h>\n#include <math.h>\n#include <stdbool.h>\n"
                    "#include <stddef.h>\n#include <stdint.h>\n%s%s",
                    plain_source, source);
    gvn_status status = simulator_store(&text, ".c", &input, error);
    gvn_text_release(&text);
    GVN_TRY(status);
    GVN_TRY(simulator_make(compile, &input, ".o", &object, error));
    return simulator_make(link, &object, ".so", library, error);
}
