/* Compute-bound work for the interpreter: a sieve, a matrix product, a sort,
   recursion and a checksum. It calls no library, since lli's interpreter has few.
   It ends with status 0 only if every result equals that of compiled code. */
enum { LIMIT = 30000, SIDE = 32, KEYS = 3000 };

static char composite[LIMIT];
static double a[SIDE][SIDE], b[SIDE][SIDE], product[SIDE][SIDE];
static unsigned keys[KEYS];

static int sieve(void) {
  int primes = 0;
  for (int i = 0; i < LIMIT; i++) composite[i] = 0;
  for (int i = 2; i < LIMIT; i++) {
    if (composite[i]) continue;
    primes++;
    for (int j = 2 * i; j < LIMIT; j += i) composite[j] = 1;
  }
  return primes;
}

static int multiply(int round) {
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) a[i][j] = i + j * round, b[i][j] = i - j;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++) {
      double sum = 0;
      for (int k = 0; k < SIDE; k++) {
        double term = a[i][k] * b[k][j];
        sum += term;
      }
      product[i][j] = sum;
    }
  return product[3][5];
}

static void sort(unsigned *items, int n) {
  if (n < 2) return;
  unsigned pivot = items[n / 2];
  int left = 0, right = n - 1;
  while (left <= right) {
    while (items[left] < pivot) left++;
    while (items[right] > pivot) right--;
    if (left > right) break;
    unsigned held = items[left];
    items[left++] = items[right];
    items[right--] = held;
  }
  sort(items, right + 1);
  sort(items + left, n - left);
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

static unsigned checksum(unsigned crc, unsigned word) {
  crc ^= word;
  for (int bit = 0; bit < 8; bit++) crc = crc & 1 ? crc >> 1 ^ 0xedb88320 : crc >> 1;
  return crc;
}

int main(void) {
  unsigned crc = 0, random = 1;
  for (int round = 0; round < 20; round++) {
    for (int i = 0; i < KEYS; i++) keys[i] = random = random * 1664525 + 1013904223;
    sort(keys, KEYS);
    for (int i = 0; i < KEYS; i++) crc = checksum(crc, keys[i]);
    crc = checksum(crc, sieve() + multiply(round) + fibonacci(20));
  }
  return crc != 2694590039u;
}
