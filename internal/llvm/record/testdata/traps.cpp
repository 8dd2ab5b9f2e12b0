// What a recorder can get wrong, in one program: exceptions, comdats, recursion, a
// changed signature, a shrunk global, block addresses, new globals, loops that
// vanish, and a function that only debug information still names.
extern "C" int printf(const char *, ...);
struct Guard { int *n; ~Guard() { ++*n; } };
struct Shape { virtual int sides() const { return 0; } virtual ~Shape() {} };
struct Square : Shape { int sides() const override { return 4; } };
template <int (*F)(int)> int apply(int x) { return F(x) + 1; }
static int twice(int x) { return 2 * x; }
static int mode;
struct Pair { int a, b; };
__attribute__((noinline)) static int sum(const Pair *p, int unused) { return p->a + p->b; }
static int odd(int n);
static int even(int n) { return n == 0 ? 1 : odd(n - 1); }
static int odd(int n) { return n == 0 ? 0 : even(n - 1); }
static int risky(int n, int *cleaned) { Guard g{cleaned}; if (n % 7 == 0) throw n; return n; }
static int jump(int n) { static void *to[] = {&&a, &&b}; int s = 0; a: s += n; b: if (--n > 0) goto *to[n & 1]; return s; }
static int table(int n) { switch (n) { case 0: return 5; case 1: return 9; case 2: return 2; case 3: return 77; default: return 1; } }
static void never(int *p, int n) { for (int i = 0; i < n; i++) p[i] = twice(p[i]); }
int data[64];
int main(int argc, char **) {
  int total = 0, cleaned = 0;
  Square square; Shape *shape = &square;
  for (int i = 0; i < 4; i++) data[i] = i * argc;
  for (int i = 0, idle = 0; i < 100; i++) idle += i;
  for (int i = 0; i < 3; i++) data[i + 8] = data[i] + 1;
  for (int i = 0; i < 40 * argc; i++) {
    if (i == 20) mode = 3;
    Pair pair{i, mode};
    try { total += risky(i, &cleaned); } catch (int) { total += sum(&pair, 0); }
    total += argc > 1 ? even(i) : table(i % 6) + odd(i);
  }
  if (argc > 5) never(data, argc);
  printf("%d %d %d %d\n", total + data[9], cleaned, apply<twice>(shape->sides()), jump(9 * argc));
}
