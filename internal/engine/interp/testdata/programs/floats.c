/* float, double and long double arithmetic, conversions, and libm. */
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>

static volatile double values[] = {0, -0.0, 1, -1, 0.1, 2.5, -3.5, 1e-310, 7e18, 1e300, INFINITY, NAN};

/* The sign of a NaN is not specified, and printf would show it. */
static void show(long double x) { isnan(x) ? printf(" nan") : printf(" %.21Lg", x); }

int main(void) {
  int n = sizeof values / sizeof *values;
  for (int i = 0; i < n; i++) {
    double x = values[i];
    for (int j = 0; j < n; j++) {
      double y = values[j];
      long double a = x / 3.0L, b = y * 1e-4700L;
      show(x * y + x), show((float)x / (float)y), show(fmod(x, y)), show(copysign(x, y + 1));
      show(a + y), show(a - y), show(a * b), show(a / b), show((double)(a * y));
      printf(" %d%d%d%d%d\n", x < y, x != y, a >= y, isunordered(x, y), islessgreater(a, b));
    }
    int power;
    double whole;
    show(floor(x)), show(ceil(x)), show(round(x)), show(rint(x)), show(sqrt(x)), show(fabsl(x)), show(floorl(x / 3.0L));
    show(frexp(x, &power)), show(modf(x, &whole)), show(whole), show(ldexp(x, -3)), show(fmax(x, 0.5)), show(fminf(x, 0.5f));
    show(fma(x, x, -1));
    printf(" %d %d %d %d", fpclassify(x), isnormal((float)x), isinf(x), !signbit(x));
    if (fabs(x) < 9e18) printf(" %ld %lu %ld %ld", (long)x, (unsigned long)fabs(x * 2), (long)(x * 1.0L), lround(x));
    putchar('\n');
  }
  for (double x = 0.037; x < 30; x *= 1.37) {
    printf("%.14g %.14g %.14g %.14g %.14g %.14g ", exp(x), log(x), pow(x, -x / 3), sin(x), cos(x), tan(x));
    printf("%.14g %.14g %.14g %.14g %.14g ", atan2(x, -2), asin(x / 30), acos(x / 30), log2(x), hypot(x, 3));
    printf("%.5g %.5g %g\n", sinf(x), powf(x, 1.5f), (float)(unsigned long)(x * 6e17));
  }
  errno = 0;
  show(log(values[3]));
  printf(" %d %g %g\n", errno == EDOM, pow(values[2] * 10, 15), log10(values[2] * 1000));
  return 0;
}
