/*
 * The binomial expansion of the product of (x_i + s_i), in which the terms with one x vanish.
 * Higher orders come first, because they read the lower ones.
 */
#include "src/moments/shift.h"

#include "kernels/moments/packing.h"

typedef struct expansion {
    int variables;
    const double *second, *third, *shift;
    double samples;
    bool replace;
} expansion;

static const double *second_row(const expansion *self, int i) {
    return gvn_packed_row(self->second, self->variables, i);
}

static const double *third_row(const expansion *self, int i, int j) {
    return self->third + gvn_packed_place(self->variables, 3, (const int[]){i, j, j}) - j;
}

static void put(const expansion *self, double *target, double value) {
    *target = self->replace ? value : *target + value;
}

static void shift_fourth(const expansion *self, const double *sums, double *target) {
    const double *s = self->shift;
    for (int i = 0; i < self->variables; i++)
        for (int j = i; j < self->variables; j++) {
            const double *with_i = second_row(self, i), *with_j = second_row(self, j);
            const double *with_ij = third_row(self, i, j);
            for (int k = j; k < self->variables; k++) {
                const double *with_k = second_row(self, k);
                const double *with_ik = third_row(self, i, k), *with_jk = third_row(self, j, k);
                double ij = s[i] * s[j], ik = s[i] * s[k], jk = s[j] * s[k];
                double ijk = with_ij[k] + s[i] * with_j[k] + s[j] * with_i[k] + s[k] * with_i[j] +
                             self->samples * ij * s[k];
                for (int l = k; l < self->variables; l++)
                    put(self, target++,
                        *sums++ + (s[i] * with_jk[l] + s[j] * with_ik[l] + s[k] * with_ij[l]) +
                            (ij * with_k[l] + ik * with_j[l] + jk * with_i[l]) + ijk * s[l]);
            }
        }
}

static void shift_third(const expansion *self, const double *sums, double *target) {
    const double *s = self->shift;
    for (int i = 0; i < self->variables; i++)
        for (int j = i; j < self->variables; j++) {
            const double *with_i = second_row(self, i), *with_j = second_row(self, j);
            double ij = with_i[j] + self->samples * s[i] * s[j];
            for (int k = j; k < self->variables; k++)
                put(self, target++, *sums++ + s[i] * with_j[k] + s[j] * with_i[k] + ij * s[k]);
        }
}

static void shift_second(const expansion *self, const double *sums, double *target) {
    for (int i = 0; i < self->variables; i++)
        for (int j = i; j < self->variables; j++)
            put(self, target++, *sums++ + self->samples * self->shift[i] * self->shift[j]);
}

void gvn_add_shifted(const gvn_staircase *layout, const double *sums, double samples,
                     const double *shift, double *target) {
    const int64_t *starts = layout->starts;
    expansion self = {(int)layout->variables, sums + starts[2], sums + starts[3], shift, samples,
                      target == sums};
    if (layout->orders.highest > 3)
        shift_fourth(&self, sums + starts[4], target + starts[4]);
    if (layout->orders.highest > 2)
        shift_third(&self, sums + starts[3], target + starts[3]);
    shift_second(&self, sums + starts[2], target + starts[2]);
}
