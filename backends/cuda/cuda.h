/* What the files of the CUDA back end share. */
#ifndef GRAVANE_BACKENDS_CUDA_CUDA_H
#define GRAVANE_BACKENDS_CUDA_CUDA_H

#include "backends/backend.h"
#include "backends/cuda/declarations.h"

#define GVN_CUDA_POINTER_TO(result, name, suffix, parameters) __typeof__(result parameters) *name;

/* The driver's functions, once the back end has enumerated a device. */
extern struct gvn_cuda_functions { GVN_CUDA_FUNCTIONS(GVN_CUDA_POINTER_TO) } gvn_cu;

typedef struct gvn_cuda_card {
    int device;
    int architecture;   /* 90 for compute capability 9.0. */
    int driver_version; /* 12040 for a driver of CUDA 12.4. */
} gvn_cuda_card;

/* An NVRTC, and what it is to make for one card. */
typedef struct gvn_cuda_compiler {
    const struct gvn_nvrtc *nvrtc;
    int version; /* Like a driver's. */
    bool cubin;  /* Else PTX, for a card that is newer than the compiler. */
    char target[48];
} gvn_cuda_compiler;

typedef struct gvn_cuda_state {
    gvn_cuda_card card;
    gvn_cuda_compiler compiler;
    gvn_cuda_context context;  /* The card's primary one, which other libraries share. */
    gvn_cuda_stream queues[2]; /* By gvn_queue. */
    gvn_cuda_stream own_queue; /* The compute queue when the caller gives none. */
    gvn_cuda_event events[GVN_EVENTS];
    const struct gvn_cublas *cublas;
    gvn_cublas_handle cublas_handle;
} gvn_cuda_state;

/* Turns the result of the driver's function `call` into a status. */
gvn_status gvn_cuda_check(unsigned result, const char *call, gvn_error *error);

/* Between these two the context is current. Afterwards the caller's is again. */
gvn_status gvn_cuda_enter(const gvn_cuda_state *state, gvn_error *error);
gvn_status gvn_cuda_leave(gvn_status status);

/* The status of a call of the driver. */
#define GVN_CUDA(error, function, ...)                                                             \
    gvn_cuda_check(gvn_cu.function(__VA_ARGS__), #function, error)

/* Likewise, with the context current. */
#define GVN_CUDA_IN(state, error, ...)                                                             \
    (gvn_cuda_enter(state, error) ?: gvn_cuda_leave(GVN_CUDA(error, __VA_ARGS__)))

/* Fails while the compute queue is being captured into a CUDA graph. */
gvn_status gvn_cuda_check_capture(const gvn_cuda_state *state, gvn_error *error);

static inline gvn_cuda_pointer gvn_cuda_address(gvn_address address) {
    return (uintptr_t)address.memory->handle + address.offset;
}

/* The toolkits whose libraries are tried, from the newest. */
#define GVN_CUDA_TOOLKITS(X) X(13) X(12)

/* A toolkit needs a driver of at least its major version, and 13 dropped the cards before 7.5. */
static inline bool gvn_cuda_suits(const gvn_cuda_card *card, int toolkit) {
    return toolkit <= card->driver_version / 1000 && (toolkit < 13 || card->architecture >= 75);
}

gvn_status gvn_cuda_enumerate(int *count, gvn_error *error);
gvn_status gvn_cuda_find_card(int index, gvn_cuda_card *card, gvn_error *error);
gvn_status gvn_cuda_describe(int index, gvn_capabilities *capabilities, gvn_error *error);

gvn_status gvn_cuda_find_compiler(const gvn_cuda_card *card, gvn_cuda_compiler *compiler,
                                  gvn_error *error);
/* The image is for gvn_free. */
gvn_status gvn_cuda_compile(const gvn_cuda_compiler *compiler, const char *source, char **image,
                            size_t *bytes, gvn_error *error);

gvn_status gvn_cuda_build(void *state, const char *source, void **program, bool *cached,
                          gvn_error *error);
void gvn_cuda_unload(void *state, void *program);
gvn_status gvn_cuda_kernel(void *state, void *program, const char *name, void **kernel,
                           gvn_error *error);
gvn_status gvn_cuda_launch(void *state, void *kernel, const gvn_launch *launch, gvn_error *error);

gvn_status gvn_cuda_gemm(void *state, const gvn_gemm *gemm, int threads, gvn_error *error);
/* The context must be current. */
void gvn_cuda_release_cublas(gvn_cuda_state *state);

#endif
