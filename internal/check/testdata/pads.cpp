// An int flies past the handlers of char, until inlining joins their landing pads with others.
static volatile int seen;

struct Guard {
  ~Guard() {
    if (seen % 2)
      seen = seen + 1;
  }
};

__attribute__((noinline)) int risky(int x) {
  if (x % 3 == 0)
    throw x;
  if (x % 5 == 0)
    throw 'c';
  return x;
}

static int guarded(int x) {
  Guard guard;
  return risky(x);
}

static int catching(int x) {
  try {
    return risky(x);
  } catch (char) {
    return 1;
  }
}

__attribute__((noinline)) int catchesRoundGuard(int x) {
  try {
    return guarded(x);
  } catch (char) {
    return 2;
  }
}

__attribute__((noinline)) int guardsRoundCatch(int x) {
  Guard guard;
  return catching(x);
}

int main() {
  for (int i = 1; i < 40; i++) {
    try {
      seen = seen + catchesRoundGuard(i);
    } catch (int) {
    }
    try {
      seen = seen + guardsRoundCatch(i);
    } catch (int) {
    }
  }
}
