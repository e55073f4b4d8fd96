/* Prints this machine's float64 multiply-adds a second. moments.py builds it for the native CPU. */
#include <omp.h>
#include <stdio.h>

#if defined(__AVX512F__)
#define BYTES 64
#elif defined(__AVX__)
#define BYTES 32
#else
#define BYTES 16
#endif
#if defined(__AVX512F__) || defined(__aarch64__)
#define CHAINS 24
#else
#define CHAINS 12
#endif
#define ROUNDS 4000000

typedef double vector __attribute__((vector_size(BYTES)));

/* Independent chains in registers, whose values keep changing, as real data does. */
static double spin(double start) {
    vector chains[CHAINS], factor = (vector){0} - 0.9999999 * start, term = factor * 0.3;
    for (int i = 0; i < CHAINS; i++)
        chains[i] = factor * i;
    for (int round = 0; round < ROUNDS; round++) {
#pragma GCC unroll 24
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * factor + term;
    }
    double sum = 0;
    for (int i = 0; i < CHAINS; i++)
        sum += chains[i][0];
    return sum;
}

int main(int count, char **arguments) {
    double best = 0, sum = 0;
    for (int trial = 0; trial < 12; trial++) {
        double start = omp_get_wtime();
#pragma omp parallel reduction(+ : sum)
        sum += spin(count);
        double rate =
            1.0 * ROUNDS * CHAINS * (BYTES / 8) * omp_get_max_threads() / (omp_get_wtime() - start);
        best = rate > best ? rate : best;
    }
    printf("%.0f %g\n", best, sum);
    return 0;
}
