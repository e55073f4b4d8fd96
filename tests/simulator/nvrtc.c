/* nvrtc ARCHITECTURE INPUT -o OUTPUT: builds a cubin, and reports its registers and spills. */
#include <nvrtc.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Keeps the assembler's lines on each kernel, and drops its chatter. */
static void print_usage_lines(char *log) {
    for (char *line = strtok(log, "\n"); line; line = strtok(NULL, "\n"))
        if (strstr(line, "entry function") || strstr(line, "spill") || strstr(line, "registers"))
            fprintf(stderr, "    %s\n", line);
}

static int write_cubin(nvrtcProgram program, const char *path) {
    size_t size = 0;
    nvrtcGetCUBINSize(program, &size);
    char *cubin = malloc(size + 1);
    FILE *stream = fopen(path, "wb");
    int written = cubin && stream && size > 0 && nvrtcGetCUBIN(program, cubin) == NVRTC_SUCCESS &&
                  fwrite(cubin, 1, size, stream) == size;
    free(cubin);
    return stream && fclose(stream) == 0 && written ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int count, char **words) {
    FILE *stream = count == 5 ? fopen(words[2], "r") : NULL;
    char *source = NULL;
    size_t size = 0;
    nvrtcProgram program;
    if (!stream || getdelim(&source, &size, '\0', stream) < 0 ||
        nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL) != NVRTC_SUCCESS) {
        fprintf(stderr, "usage: nvrtc ARCHITECTURE INPUT -o OUTPUT\n");
        exit(EXIT_FAILURE);
    }
    char architecture[64];
    snprintf(architecture, sizeof architecture, "--gpu-architecture=%s", words[1]);
    const char *options[] = {architecture, "--ptxas-options=-v", "--disable-warnings"};
    nvrtcResult result = nvrtcCompileProgram(program, 3, options);
    nvrtcGetProgramLogSize(program, &size);
    char *log = calloc(size + 1, 1);
    if (!log || nvrtcGetProgramLog(program, log) != NVRTC_SUCCESS || result != NVRTC_SUCCESS) {
        fprintf(stderr, "%s: %s\n", nvrtcGetErrorString(result), log ? log : "");
        exit(EXIT_FAILURE);
    }
    print_usage_lines(log);
    exit(write_cubin(program, words[4]));
}
