// Makes clang write many forms of IR. It includes nothing, so it compiles for any target.
struct Shape {
  virtual ~Shape() {}
  virtual double area() const = 0;
};
struct Square : Shape {
  double side = 1.5;
  double area() const override { return side * side; }
};
struct __attribute__((packed)) Header { char tag; int bits : 5; long double wide; };
Header header = {'h', 3, 0.1L};
thread_local int depth;
extern void mayThrow(Shape &, ...);
typedef int Four __attribute__((vector_size(16)));

int guarded(int n, float *data) {
  Square square;
  try {
    mayThrow(square, n, header);
  } catch (int code) {
    return code + depth;
  } catch (...) {
    throw;
  }
  for (int i = 0; i < n; i++) data[i] = data[i] > 0 ? -data[i] : 0.1f;
  return __atomic_fetch_add(&depth, 1, __ATOMIC_ACQ_REL);
}

int jump(int i, Four four) {
  static void *targets[] = {&&one, &&two};
  goto *targets[i];
one:
  return __builtin_shufflevector(four, four, 3, 2, 1, 0)[i];
two:
  switch (four[1]) {
  case 1: return (int)((__int128)i * i >> 70);
  case -9: return jump(i - 1, four + four);
  }
  return 0;
}
