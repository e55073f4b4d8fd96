/* Implicit QR steps with Wilkinson's shift. */
#include "src/analytics/tridiagonal.h"

#include <float.h>
#include <math.h>

#define STEPS_A_VALUE 30 /* Two or three are usual. */

/* Turns rows and columns `row` and `row + 1`, within their own 2 x 2 block, and their vectors. */
static void rotate(gvn_tridiagonal self, int64_t row, double cosine, double sine) {
    const double gap = self.diagonal[row + 1] - self.diagonal[row], joint = self.beside[row];
    const double turned = sine * gap + 2 * cosine * joint;
    self.diagonal[row] += sine * turned;
    self.diagonal[row + 1] -= sine * turned;
    self.beside[row] = cosine * turned - joint;
    double *upper = self.vectors + row * self.size, *lower = upper + self.size;
    for (int64_t at = 0; at < self.size; at++) {
        const double before = upper[at];
        upper[at] = cosine * before + sine * lower[at];
        lower[at] = cosine * lower[at] - sine * before;
    }
}

/* The first rotation leaves a bulge outside the band, which the others chase off its end. */
static void take_step(gvn_tridiagonal self, int64_t first, int64_t last) {
    const double half = (self.diagonal[last - 1] - self.diagonal[last]) / 2;
    const double joint = self.beside[last - 1];
    const double shift =
        self.diagonal[last] - joint * joint / (half + copysign(hypot(half, joint), half));
    double kept = self.diagonal[first] - shift, bulge = self.beside[first];
    for (int64_t row = first; row < last; row++) {
        const double length = hypot(kept, bulge);
        const double cosine = length > 0 ? kept / length : 1,
                     sine = length > 0 ? bulge / length : 0;
        if (row > first)
            self.beside[row - 1] = length;
        rotate(self, row, cosine, sine);
        if (row + 1 < last) {
            kept = self.beside[row];
            bulge = sine * self.beside[row + 1];
            self.beside[row + 1] *= cosine;
        }
    }
}

bool gvn_tridiagonal_solve(gvn_tridiagonal self) {
    double largest = 0;
    for (int64_t row = 0; row < self.size; row++) {
        self.vectors[row * self.size + row] = 1;
        largest = fmax(largest, fabs(self.diagonal[row]));
        if (row > 0)
            largest = fmax(largest, fabs(self.beside[row - 1]));
    }
    for (int64_t last = self.size - 1, steps = 0; last > 0;) {
        int64_t first = last;
        while (first > 0 && !(fabs(self.beside[first - 1]) <= DBL_EPSILON * largest))
            first--;
        if (first == last)
            last--;
        else if (++steps > STEPS_A_VALUE * self.size)
            return false;
        else
            take_step(self, first, last);
    }
    return true;
}
