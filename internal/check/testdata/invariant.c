// The vector loop makes 32 of the 37 trips, with a mask in place of the test of flag.
unsigned a[80], b[80];

__attribute__((noinline, target("avx2"))) void blend(int flag) {
  for (unsigned i = 0; i < 37; i++) {
    if (flag)
      a[i] ^= b[i];
    else
      b[i] += 2;
  }
}

int main(void) {
  for (int i = 0; i < 6; i++)
    blend(i % 2);
  return 0;
}
