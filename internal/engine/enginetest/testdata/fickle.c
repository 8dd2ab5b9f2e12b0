/* The functions named fickle count differently from run to run. The others only look as if they might. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static int taken;
#define TEST(condition) do { if (condition) taken++; } while (0)
#define BIT(pointer, n) ((uintptr_t)(pointer) >> (n) & 1)

void fickle_heap(void) { TEST(BIT(malloc(1), 4)); }
void fickle_page(void) { TEST(BIT(malloc(1), 12)); TEST(BIT(malloc(1), 13)); TEST(BIT(malloc(1), 14)); }
void fickle_stack(void) { char local; TEST(BIT(&local, 4)); TEST(BIT(&local, 5)); TEST(BIT(&local, 6)); }
void fickle_second(void) { TEST(time(NULL) & 1); }
void fickle_seed(void) { time_t now; time(&now); srand(now); TEST(rand() % 2); TEST(rand() % 2); TEST(rand() % 2); }
void global(void) { TEST(BIT(&taken, 5)); }

void aligned(void) {
  static _Alignas(256) char variable[3] = "ab";
  _Alignas(64) char local[3];
  void *block;
  TEST(posix_memalign(&block, 128, 1) || (uintptr_t)block % 128);
  TEST((uintptr_t)variable % 256);
  TEST((uintptr_t)strcpy(local, variable) % 64);
  TEST((uintptr_t)aligned_alloc(512, 512) % 512);
  TEST((uintptr_t)(block = realloc(block, 99)) % 16);
  free(block);
}

void timed(void) {
  time_t start = time(NULL);
  TEST(difftime(time(NULL), start) > 1000);
}

int main(void) {
  fickle_heap(), fickle_page(), fickle_stack(), fickle_second(), fickle_seed();
  global(), aligned(), timed();
}
