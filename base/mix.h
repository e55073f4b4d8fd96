/* The step that all hashes are made of. */
#ifndef GRAVANE_BASE_MIX_H
#define GRAVANE_BASE_MIX_H

#include <stdint.h>

static inline uint64_t gvn_mix(uint64_t bits) {
    bits = (bits ^ bits >> 32) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 29) * 0xD1B54A32D192ED03U;
    return bits ^ bits >> 32;
}

#endif
