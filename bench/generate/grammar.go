package generate

// A template may hold $s for a statement, $f for an earlier function, $n for a small number, a key of words,
// and # for a number that makes its names unique. Wherever a word is used, x and y are in scope.

// construct is a statement, and what it needs at the top level.
type construct struct{ definitions, statement string }

// theme is a kind of program.
type theme struct {
	name, extension string
	prelude         string
	round           string // the body of main's loop; %d is the last function
	constructs      []construct
	mostFunctions   int
}

const plainRound = "x = f%d(i, $argument); $plain"

var themes = []theme{
	{"callbacks", ".c", "", plainRound, callbacks, 3},
	{"vectors", ".c", "", plainRound, vectors, 3},
	{"setjmp", ".c", "#include <setjmp.h>\n", plainRound, jumps, 3},
	{"virtual", ".cpp", "", plainRound, virtualCalls, 3},
	{"exceptions", ".cpp", "", "try { x = f%d(i, $argument); } catch (unsigned e) { y += e; } catch (...) { g++; }", exceptions, 2},
	{"coroutines", ".cpp", coroutinePrelude, plainRound, coroutines, 1},
}

const prelude = `#include <stdio.h>
#include <stdlib.h>
unsigned a[80], b[80];
static unsigned g;
volatile unsigned sink;
static unsigned mix(unsigned x, unsigned y) { return x % 3 ? x * 5 + y : y ^ 9; }
`

const mainFunction = `int main(void) {
  unsigned x = 1, y = 2;
  for (unsigned i = 0; i < 80; i++) { a[i] = i * 2654435761u >> 24; b[i] = i * i %% 23; }
  for (unsigned i = 0; i < %d; i++) { %s }
  printf("%%u %%u %%u %%u\n", x, y, g, a[7] + b[11]);
  return 0;
}
`

var words = map[string][]string{
	"$linkage":  {"", "static ", "static ", "__attribute__((noinline)) ", "static __attribute__((noinline)) "},
	"$argument": {"x", "y", "$n", "x % $n", "0"},
	"$e":        {"x + $n", "x * $n + y", "y ^ x >> 2", "a[x % 80]", "g + y", "x % $n", "($c ? x : y + $n)", "(x < y ? x : y)", "b[y % 80] + x"},
	"$test":     {"x % $n == 0", "x % 16 < $n", "y & $n", "x < y", "x > $n", "y == 0", "a[y % 80] > 90", "g % $n != 1"},
	"$c":        {"($test)", "($test)", "($test)", "(($test) && ($test))", "(($test) || ($test))"},
	"$plain":    {"x = $e;", "y += $e;", "g += $e;", "sink = x;", "a[y % 80] = $e;", "if $c y++;", "y += $f(x, $argument);"},
	"$trips":    {"$n", "x % $n", "1 + y % $n"},
	"$length":   {"64", "37", "x % 70", "y % 9", "32 + y % 40", "(x & 1) * 64"},
}

var control = []construct{
	{"", "$plain $plain"},
	{"", "if $c $s else $s"},
	{"", "if $c $s"},
	{"", "if $c return $e;"},
	{"", "switch (x % $n) { case 0: $plain case 1: $plain break; case 3: $s break; default: $plain }"},
	{"", "for (unsigned i# = 0, n# = $trips; i# < n#; i#++) { x += i#; $s }"},
	{"", "for (unsigned i# = 0; i# < $n; i#++) { if $c break; $plain }"},
	{"", "unsigned n# = $trips; do { $s } while (n#-- > 1);"},
}

const twoCallbacks = `static unsigned p#(unsigned x, unsigned y) { $plain return $e; }
$linkage unsigned q#(unsigned x, unsigned y) { if $c return y; return $e; }
typedef unsigned (*fn#)(unsigned, unsigned);
`

var callbacks = []construct{
	{twoCallbacks + "$linkage unsigned each#(fn# f, unsigned n, unsigned y) { while (n--) y += f(n, y); return y; }", "x = each#(p#, $trips, y); if $c y = each#(q#, $trips, x);"},
	{twoCallbacks + "static unsigned once#(fn# f, unsigned x) { return f(x, $n); } static unsigned twice#(fn# f, unsigned x) { return once#(f, once#(f, x)); }", "x = twice#(p#, x); y = once#($c ? q# : $f, y);"},
	{twoCallbacks + "static const fn# table#[] = {p#, q#, $f};", "x = table#[x % 3](x, y); y += table#[$n % 3](y, x);"},
	{twoCallbacks, "fn# f# = $c ? p# : q#; $s x = f#(x, y);"},
	{twoCallbacks + "static fn# hook#;", "if $c hook# = p#; if (hook#) y = hook#(x, y);"},
	{twoCallbacks + "struct ops# { fn# run; unsigned with; }; $linkage unsigned go#(struct ops# *o, unsigned x) { return o->run(x, o->with); }", "struct ops# o# = {q#, y}; x = go#(&o#, x); o#.run = p#; if $c y = go#(&o#, y);"},
	{"static int order#(const void *l, const void *r) { unsigned x = *(const unsigned *)l, y = *(const unsigned *)r; return x < y ? -1 : x > y; }", "qsort(a + y % 60, $trips, sizeof *a, order#); if $c x += order#(a, b);"},
	{"static void last#(void) { unsigned x = g, y = sink; $plain sink = x + y; } static int asked#;", "if (!asked#) { asked# = 1; atexit(last#); } if $c last#();"},
	{"static unsigned down#(unsigned x, unsigned y) { if (x == 0) return y; unsigned less = x % 8 / 2; $plain return down#(less, y + x); }", "y = down#($trips, y);"},
}

func vectorLoop(body string) construct {
	return construct{"", "for (unsigned i# = 0, n# = $length; i# < n#; i#++) { " + body + " }"}
}

var vectors = []construct{
	vectorLoop("if (b[i#] > $n) a[i#] = b[i#] + x;"),
	vectorLoop("if (a[i#] & $n) b[i#] += y; else a[i#] += $n;"),
	vectorLoop("y += a[i#] > 99 ? a[i#] : b[i#];"),
	vectorLoop("if (a[i#] > x) x = a[i#];"),
	vectorLoop("if (b[i#] == $n) y = i#;"),
	vectorLoop("a[i#] += b[b[i#] % 80];"),
	vectorLoop("if (x & 1) a[i#] ^= b[i#]; else b[i#] += $n;"),
	vectorLoop("b[i#] = a[i# + 1];"),
	vectorLoop("if (b[i#] == x % 23) { y += i#; break; }"),
	vectorLoop("if (b[i#] % 4) a[i#] /= b[i#];"),
	{"", "for (unsigned i# = 0, n# = y % 9; i# < n#; i#++) b[i#] = 0;"},
	{"$linkage void blend#(unsigned *to, const unsigned *from, unsigned n) { for (unsigned i = 0; i < n; i++) if (from[i] & $n) to[i] += from[i]; }", "blend#(a + 1, $c ? a : b, $length);"},
}

const leap = `static jmp_buf back#;
$linkage void leap#(unsigned x, unsigned y) { $plain if $c longjmp(back#, 1 + x % 2); g += y; }
`

var jumps = []construct{
	{leap + "$linkage unsigned try#(unsigned x, unsigned y) { if (setjmp(back#)) return g; leap#(x, y); $plain return x; }", "x += try#(x, y);"},
	{leap + "unsigned try#(unsigned x, unsigned y) { switch (setjmp(back#)) { case 0: break; case 1: return 1; default: return g; } for (unsigned i = 0; i < $n; i++) leap#(x + i, y); return $e; }", "y += try#(x, $argument); $s"},
	{leap + "static unsigned retry#(unsigned y) { volatile unsigned tries = 0; setjmp(back#); if (++tries < $n) leap#(tries, y); return tries; }", "x += retry#(y);"},
	{leap + "static void via#(void (*f)(unsigned, unsigned), unsigned x) { f(x, g); sink = x; } static unsigned try#(unsigned x) { if (!setjmp(back#)) { via#(leap#, x); via#(leap#, x + 1); return 0; } return 1; }", "if (try#(x)) $s"},
	{"static void quit#(unsigned x) { static unsigned calls; if (++calls > 9 * $n && x % 2) { printf(\"%u\\n\", x); exit(0); } }", "quit#(x); $s"},
}

const classes = `namespace {
struct Base# { unsigned y = $n; virtual ~Base#() {} virtual unsigned run(unsigned x) { return $e; } unsigned both(unsigned x) { return run(x) + run(1); } };
struct Left# : Base# { unsigned run(unsigned x) override { $plain return $e; } };
}
struct Right# final : Base# { ~Right#() override { if (y & 1) g++; } unsigned run(unsigned x) override { if $c return Base#::run(x); return y; } };
`

var virtualCalls = []construct{
	{classes, "Left# l#; Right# r#; Base# *p# = $c ? (Base# *)&l# : &r#; x = p#->run(x); y += l#.both(y);"},
	{classes + "$linkage Base# *make#(unsigned x, unsigned y) { if $c return new Left#; if $c return new Right#; return new Base#; }", "Base# *p# = make#(x, $argument); x = p#->run(y); delete p#;"},
	{classes + "$linkage unsigned drive#(Base# &o, unsigned n) { unsigned sum = 0; while (n--) sum += o.run(n); return sum; }", "Right# r#; x += drive#(r#, $trips); if $c { Left# l#; y = drive#(l#, $n); }"},
	{classes + "static Right# only#; static Left# other#;", "Base# *all#[] = {&only#, &other#, &only#}; for (Base# *p : all#) x += p->run(x);"},
	{classes, "static Left# kept#; Base# &r# = kept#; y += r#.both(x); $s"},
	{"struct Pad# { virtual void pad() {} }; struct Face# { virtual unsigned get(unsigned) = 0; }; struct Both# : Pad#, Face# { unsigned y = 3; unsigned get(unsigned x) override { return $e; } }; $linkage unsigned ask#(Face# *f, unsigned x) { return f->get(x); }", "Both# o#; x = ask#(&o#, x); y += o#.get(y);"},
	{"template <class F> static void each#(unsigned n, F f) { for (unsigned i = 0; i < n; i++) f(i); }", "each#($trips, [&](unsigned i) { x += i; $plain });"},
}

const thrower = `struct Guard# { unsigned x, y; ~Guard#() { if $c g++; } };
$linkage unsigned risk#(unsigned x, unsigned y) { if (x % 7 == $n) throw x; if (y % 11 == $n) throw 'c'; return $e; }
`

var exceptions = []construct{
	{thrower, "try { x = risk#(x, y); $s } catch (unsigned e#) { y += e#; }"},
	{thrower, "Guard# guard#{x, y}; y += risk#(y, $argument); $s"},
	{thrower, "for (unsigned i# = 0; i# < $n; i#++) try { Guard# guard#{x, i#}; x += risk#(x + i#, y); } catch (char) { break; } catch (...) { $plain }"},
	{thrower, "try { try { y = risk#(x, y); } catch (unsigned) { if $c throw; x++; } } catch (...) { $s }"},
	{thrower + "static unsigned via#(unsigned (*f)(unsigned, unsigned), unsigned x) { Guard# guard{x, 1}; return f(x, g); }", "try { x = via#(risk#, x) + 1; y = via#($f, y); } catch (char) { y++; }"},
	{"", "try { if $c throw y; $s } catch (unsigned e#) { x += e#; }"},
}

const coroutinePrelude = `#include <coroutine>
template <class Start> struct Co {
  struct promise_type {
    unsigned value = 0;
    Co get_return_object() { return Co{std::coroutine_handle<promise_type>::from_promise(*this)}; }
    Start initial_suspend() noexcept { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(unsigned v) noexcept { value = v; return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<promise_type> h;
  ~Co() { h.destroy(); }
  bool next() { if (!h.done()) h.resume(); return !h.done(); }
  unsigned value() { return h.promise().value; }
};
using Lazy = Co<std::suspend_always>;
using Eager = Co<std::suspend_never>;
`

const generator = "$linkage Lazy count#(unsigned x, unsigned y) { for (unsigned i = 0, n = $trips; i < n; i++) { $plain co_yield $e; } }\n"

var coroutines = []construct{
	{generator, "Lazy c# = count#(x, y); while (c#.next()) x += c#.value();"},
	{generator, "Lazy c# = count#(y, $argument); while (c#.next()) { y += c#.value(); if $c break; }"},
	{"$linkage Eager steps#(unsigned x, unsigned y) { if $c co_yield x; $plain if $c co_return; co_yield y; }", "Eager c# = steps#(x, y); if $c c#.next(); y += c#.value();"},
	{generator + "static Lazy some#(unsigned x, unsigned y) { Lazy in = count#(x, y); while (in.next()) { x = in.value(); if $c co_yield x; } }", "Lazy c# = some#(x, y); while (c#.next()) y += c#.value();"},
	{"struct Wait# { unsigned x, y; bool await_ready() { return $c; } bool await_suspend(std::coroutine_handle<>) { return $c; } unsigned await_resume() { return $e; } };\n" +
		"$linkage Eager wait#(unsigned x, unsigned y) { for (unsigned i = 0; i < $n; i++) x += co_await Wait#{x + i, y}; g += x; }", "Eager c# = wait#(x, y); for (unsigned i# = $trips; i# && c#.next(); i#--) y++;"},
}
