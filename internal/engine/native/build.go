package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"weighbridge/internal/engine"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// The sizes of the files of IR. Below the least, starting clang costs more than
// a second core gains; the greatest bounds clang's memory.
const (
	leastUnit    = 128 << 10
	greatestUnit = 2 << 20
)

// object is an object file that holds many bodies.
type object struct {
	path   string // empty once the file is removed
	bodies []*body
}

// builder drives clang, and owns the files that it makes.
type builder struct {
	toolchain *toolchain.Toolchain
	target    target
	symbols   *symbolTable
	options   engine.Options

	clang       string
	readerFlags []string // LLVM's own, to read the modules
	dir         string
	files       atomic.Int64 // numbers them

	mu       sync.Mutex // guards the lists while clangs run in parallel
	objects  []*object
	programs []*program
}

func newBuilder(llvm *toolchain.Toolchain, t target, symbols *symbolTable, options engine.Options) *builder {
	return &builder{toolchain: llvm, target: t, symbols: symbols, options: options}
}

// open finds clang and makes the directory, the first time that they are needed.
func (b *builder) open() (err error) {
	if b.dir != "" {
		return nil
	}
	if b.clang, err = b.toolchain.Tool("clang"); err != nil {
		return fmt.Errorf("the native engine needs clang: %w", err)
	}
	b.dir, err = os.MkdirTemp("", "weighbridge-native-")
	return err
}

func (b *builder) close() error {
	dir := b.dir
	b.dir, b.objects, b.programs = "", nil, nil
	return os.RemoveAll(dir)
}

// newPath names a file. All names are equally long, since a program's lies on its stack.
func (b *builder) newPath(suffix string) string {
	return filepath.Join(b.dir, fmt.Sprintf("%08d%s", b.files.Add(1), suffix))
}

func (b *builder) retain(live map[*object]bool) {
	b.objects = slices.DeleteFunc(b.objects, func(o *object) bool {
		if !live[o] {
			_ = os.Remove(o.path) // close tries again
			o.path = ""
		}
		return !live[o]
	})
}

// runClang gives clang a file of IR, then the other arguments.
func (b *builder) runClang(ctx context.Context, text string, args ...string) (messages string, err error) {
	for _, flag := range b.readerFlags {
		args = append(args, "-mllvm", flag)
	}
	var stderr strings.Builder
	err = proc.Command{
		Args:   slices.Concat([]string{b.clang}, b.target.compileFlags(), []string{"-x", "ir", "-", "-x", "none"}, args),
		Env:    []string{"TMPDIR=" + b.dir, "LC_ALL=C"},
		Stdin:  strings.NewReader(text),
		Stderr: &stderr,
	}.Run(ctx)
	return stderr.String(), err
}

// rejected reports whether clang ran and disliked its input. A machine that
// is out of room, or someone's SIGKILL, says nothing about the input.
func rejected(err error, messages string) bool {
	var failure *proc.Error
	return errors.As(err, &failure) && (failure.Status > 0 || failure.Signal != 0 && failure.Signal != os.Kill) &&
		!strings.Contains(messages, "No space left on device")
}

// excerpt returns the beginning of a tool's messages, as indented lines.
func excerpt(messages string) string {
	const keptLines, keptBytes = 8, 400
	var out strings.Builder
	lines := strings.Split(strings.TrimSpace(messages), "\n")
	for _, line := range lines[:min(len(lines), keptLines)] {
		out.WriteString("\n  " + line[:min(len(line), keptBytes)])
	}
	return out.String()
}

// compile builds the bodies that the jobs need and that no object file holds yet.
func (b *builder) compile(ctx context.Context, jobs []*job) error {
	err := b.compileVersions(ctx, func(yield func(*version) bool) {
		for _, j := range jobs {
			for _, v := range j.chosen {
				if v != nil && !yield(v) {
					return
				}
			}
		}
	}, b.options.Jobs)
	for _, j := range jobs {
		for _, v := range j.chosen {
			if v != nil && j.err == nil {
				if j.err = v.err; v.body != nil {
					j.err = v.body.err
				}
			}
		}
	}
	return err
}

func (b *builder) compileVersions(ctx context.Context, versions iter.Seq[*version], clangs int) error {
	var bodies []*body
	seen, size := map[*body]bool{}, 0
	for v := range versions {
		if v.body != nil && v.body.text != "" && !seen[v.body] {
			seen[v.body], bodies, size = true, append(bodies, v.body), size+len(v.body.text)
		}
	}
	if len(bodies) > 0 {
		if err := b.open(); err != nil {
			return err
		}
	}
	rounds := size/(clangs*greatestUnit) + 1
	units := pack(bodies, max(size/(clangs*rounds)+1, leastUnit))
	return inParallel(ctx, clangs, len(units), func(ctx context.Context, i int) error {
		return b.compileUnit(ctx, units[i].bodies)
	})
}

// unit is the bodies of one file of IR.
type unit struct {
	bodies []*body
	needs  needSet
	size   int
}

// pack deals bodies into units of about the given size, largest first. Two bodies that
// declare one name differently, as when a pass changed a signature, go to different units.
func pack(bodies []*body, size int) []*unit {
	var units []*unit
	for _, b := range bodies {
		i := slices.IndexFunc(units, func(u *unit) bool { return u.size < size && u.needs.admits(b.needs) })
		if i < 0 {
			i, units = len(units), append(units, new(unit))
		}
		u := units[i]
		u.bodies, u.size = append(u.bodies, b), u.size+len(b.text)
		u.needs.add(b.needs...)
	}
	slices.SortStableFunc(units, func(a, b *unit) int { return cmp.Compare(b.size, a.size) })
	return units
}

// compileUnit makes one object file. If clang refuses, it halves the unit to
// find the bodies at fault, so that only the modules that hold those fail.
func (b *builder) compileUnit(ctx context.Context, bodies []*body) error {
	o := &object{path: b.newPath(".o"), bodies: bodies}
	messages, err := b.runClang(ctx, unitText(bodies), "-c", "-o", o.path)
	switch {
	case err == nil:
		b.mu.Lock()
		defer b.mu.Unlock()
		b.objects = append(b.objects, o)
		for _, body := range bodies {
			body.object, body.text, body.needs = o, "", nil
		}
		return nil
	case !rejected(err, messages):
		return fmt.Errorf("%w%s", err, excerpt(messages))
	case len(bodies) == 1:
		b.reject(bodies[0], messages)
		return nil
	}
	half := len(bodies) / 2
	return cmp.Or(b.compileUnit(ctx, bodies[:half]), b.compileUnit(ctx, bodies[half:]))
}

func (b *builder) reject(body *body, messages string) {
	what := fmt.Sprintf("@%s, which the clang of %v does not compile:%s", body.function, b.toolchain, excerpt(messages))
	body.err, body.text, body.needs = unsupported(what), "", nil
}

func unitText(bodies []*body) string {
	var needs needSet
	var text strings.Builder
	size := 0
	for _, b := range bodies {
		needs.add(b.needs...)
		size += len(b.text)
	}
	needs.write(&text)
	text.Grow(size)
	for _, b := range bodies {
		text.WriteString(b.text)
	}
	return text.String()
}
