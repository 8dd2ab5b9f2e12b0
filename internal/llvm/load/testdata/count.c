int printf(const char *, ...);

__attribute__((noinline)) static void rare(int i) { printf("%d\n", i); }

__attribute__((noinline)) static void visit(int i) {
  if (i % 10 == 0)
    rare(i);
}

int main(int argc, char **argv) {
  for (int i = 0; __builtin_expect(i < 70 * argc, 0); i++)
    visit(i);
  return 0;
}
