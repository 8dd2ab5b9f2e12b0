// Exceptions, virtual calls, templates, statics, and members of the library that are available_externally.
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

void *operator new(std::size_t size) { return size > 100 ? std::calloc(size, 1) : std::malloc(size); }
void operator delete(void *p) noexcept { std::free(p); }
void operator delete(void *p, std::size_t) noexcept { std::free(p); }

struct Shape {
  Shape();
  virtual ~Shape() { std::puts("gone"); }
  virtual int corners() const = 0;
  int halves(int n) const { return n / 2; }
};
Shape::Shape() {}

template <int N> struct Polygon : Shape {
  int corners() const override {
    if (N > 4) throw std::out_of_range("a polygon with very many corners");
    return N;
  }
};

inline int next() {
  static int counter = std::atoi("40");
  return ++counter;
}

Polygon<3> triangle;
thread_local std::string note = "longer than the small string buffer";

int main() {
  Polygon<5> pentagon;
  const Shape *shapes[] = {&triangle, &pentagon, &triangle};
  for (const Shape *shape : shapes) {
    try {
      note += std::to_string(shape->corners());
    } catch (const std::exception &error) {
      std::puts(error.what());
    }
  }
  int (Shape::*volatile member)(int) const = &Shape::halves;
  next();
  std::printf("%s %d %d\n", note.c_str(), (triangle.*member)(next()), dynamic_cast<const Polygon<5> *>(shapes[1]) != nullptr);
}
