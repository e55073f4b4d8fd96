/*
 * The limits of Linux's control groups, which containers and batch systems set. Past that on memory
 * a process is killed, and no allocation fails; past that on time all its threads are stopped.
 */
#include "backends/cpu/cpu.h"

#include "base/memory.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The number at a place, from 0, in a file's line; 0 for none, as for "max" or -1. */
static int64_t number_in(const char *folder, const char *name, int place) {
    char path[PATH_MAX + 32], line[64];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    int64_t number = 0;
    for (char *next = fgets(line, sizeof line, file); next && place >= 0; place--)
        number = strtoll(next, &next, 10);
    fclose(file);
    return GVN_MAX(number, 0);
}

static void lower_memory(gvn_quota *quota, int64_t bytes) {
    if (bytes > 0 && (uint64_t)bytes < quota->memory)
        quota->memory = (size_t)bytes;
}

static void lower_cores(gvn_quota *quota, int64_t time, int64_t period) {
    if (time > 0 && period > 0)
        quota->cores = (int)GVN_MIN(gvn_divide_up(time, period), quota->cores);
}

static void read_unified(gvn_quota *quota, const char *group) {
    lower_memory(quota, number_in(group, "memory.max", 0));
    lower_cores(quota, number_in(group, "cpu.max", 0), number_in(group, "cpu.max", 1));
}

static void read_memory(gvn_quota *quota, const char *group) {
    lower_memory(quota, number_in(group, "memory.limit_in_bytes", 0));
}

static void read_cpu(gvn_quota *quota, const char *group) {
    lower_cores(quota, number_in(group, "cpu.cfs_quota_us", 0),
                number_in(group, "cpu.cfs_period_us", 0));
}

/* Version 2 has one hierarchy, with no name, and version 1 has one for each controller. */
static const struct {
    const char *name;
    void (*read)(gvn_quota *quota, const char *group);
} controllers[] = {{"", read_unified}, {"memory", read_memory}, {"cpu", read_cpu}};

/* Each group above this one limits it too. A container may show only the topmost. */
static void read_upwards(gvn_quota *quota, const char *mount, const char *name, const char *path) {
    for (size_t index = 0; index < GVN_COUNT_OF(controllers); index++) {
        if (strcmp(name, controllers[index].name) != 0)
            continue;
        char group[PATH_MAX];
        snprintf(group, sizeof group, "%s/%s%s/", mount, name, path);
        for (char *last; (last = strrchr(group, '/')) > group + strlen(mount);) {
            *last = '\0';
            controllers[index].read(quota, group);
        }
    }
}

gvn_quota gvn_quota_read(const char *memberships, const char *mount) {
    gvn_quota quota = {SIZE_MAX, INT_MAX};
    FILE *file = fopen(memberships, "re");
    if (!file)
        return quota;
    /* Lines of "NUMBER:CONTROLLER,...:PATH". */
    for (char line[PATH_MAX]; fgets(line, sizeof line, file);) {
        char *path = line;
        strsep(&path, ":");
        char *names = strsep(&path, ":");
        if (!path)
            continue;
        path[strcspn(path, "\n")] = '\0';
        while (names)
            read_upwards(&quota, mount, strsep(&names, ","), path);
    }
    fclose(file);
    return quota;
}
