/* The cores, caches and memory of this machine. */
#include "backends/cpu/cpu.h"

#include "base/memory.h"

#include <hwloc.h>
#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Loaded once, and then only read. NULL if hwloc failed. */
static hwloc_topology_t topology;

static bool forked;

static void note_fork(void) {
    forked = true;
}

/* From the start, because the host program may use OpenMP and fork before it calls us. */
__attribute__((constructor)) static void watch_for_forks(void) {
    pthread_atfork(NULL, NULL, note_fork);
}

hwloc_topology_t gvn_cpu_load_topology(bool with_pci) {
    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded) != 0)
        return NULL;
    hwloc_topology_set_io_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (with_pci)
        hwloc_topology_set_type_filter(loaded, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
    /* This component moves the calling thread over every core. */
    hwloc_topology_set_components(loaded, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(loaded) == 0)
        return loaded;
    hwloc_topology_destroy(loaded);
    return NULL;
}

static void load_topology(void) {
    topology = gvn_cpu_load_topology(false);
}

static bool have_topology(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_topology);
    return topology != NULL;
}

/* Under OMP_PROC_BIND this thread is bound to one place, and the process may use them all. */
static void add_openmp_places(hwloc_bitmap_t allowed) {
    for (int place = 0; place < omp_get_num_places(); place++) {
        int count = omp_get_place_num_procs(place);
        int *processors = gvn_allocate((size_t)count, sizeof *processors);
        if (!processors)
            return;
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < count; i++)
            hwloc_bitmap_set(allowed, (unsigned)processors[i]);
        gvn_free(processors);
    }
}

static int allowed_cores(void) {
    hwloc_bitmap_t allowed = have_topology() ? hwloc_bitmap_alloc() : NULL;
    if (!allowed)
        return omp_get_num_procs();
    if (hwloc_get_cpubind(topology, allowed, HWLOC_CPUBIND_THREAD) != 0)
        hwloc_bitmap_fill(allowed);
    add_openmp_places(allowed);
    int cores = 0;
    for (hwloc_obj_t core = NULL;
         (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core));)
        cores += hwloc_bitmap_intersects(core->cpuset, allowed);
    hwloc_bitmap_free(allowed);
    return cores > 0 ? cores : omp_get_num_procs();
}

static gvn_quota quota;

static void read_quota(void) {
    quota = gvn_quota_read("/proc/self/cgroup", "/sys/fs/cgroup");
}

static const gvn_quota *own_quota(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_quota);
    return &quota;
}

int gvn_cpu_cores(void) {
    const int allowed = allowed_cores();
    return GVN_MIN(allowed, own_quota()->cores);
}

int gvn_cpu_threads(int wanted, int cores) {
    /* libgomp's workers do not survive a fork, and a parallel region would wait for them. */
    if (forked)
        return 1;
    int threads = wanted > 0 ? wanted : GVN_MIN(cores, omp_get_max_threads());
    return GVN_MIN(threads, omp_get_thread_limit());
}

static size_t cache_bytes(hwloc_obj_type_t level, size_t usual) {
    hwloc_obj_t cache = have_topology() ? hwloc_get_obj_by_type(topology, level, 0) : NULL;
    return cache && cache->attr->cache.size > 0 ? (size_t)cache->attr->cache.size : usual;
}

static size_t installed_memory(void) {
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t gvn_host_memory(void) {
    const size_t installed = installed_memory();
    size_t usable = GVN_MIN(installed, own_quota()->memory);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < usable)
        usable = (size_t)limit.rlim_cur;
    return usable;
}

void gvn_cpu_describe_machine(gvn_capabilities *capabilities) {
    gvn_device_info *info = &capabilities->info;
    hwloc_obj_t package =
        have_topology() ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0) : NULL;
    const char *model = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : NULL;
    snprintf(info->model, sizeof info->model, "%s", model ? model : "CPU");
    info->compute_units = gvn_cpu_cores();
    info->memory = installed_memory();
    /* The other half is for the caller's inputs and outputs. */
    capabilities->available_memory = gvn_host_memory() / 2;
    capabilities->largest_allocation = PTRDIFF_MAX;
    capabilities->cache_bytes[0] = cache_bytes(HWLOC_OBJ_L1CACHE, (size_t)32 << 10);
    capabilities->cache_bytes[1] = cache_bytes(HWLOC_OBJ_L2CACHE, (size_t)512 << 10);
    capabilities->cache_bytes[2] = cache_bytes(HWLOC_OBJ_L3CACHE, capabilities->cache_bytes[1]);
}
