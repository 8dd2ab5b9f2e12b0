package native

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/engine"
)

// program is an executable: one world, and any choice of its bodies.
type program struct {
	world    *world
	revision int // the world's plus the symbol table's
	objects  []*object
	path     string
	bodies   []*body
	numbers  map[*body]uint32 // what chooses each body; 0 chooses a trap
	missing  []string         // symbols that no library has; they trap
	err      error

	// The memory shared with a run is in words: a flag that it started and its clock's delay, the
	// choice for each slot of the jump table (two to a word), then the counters.
	counters []int // where each slot's begin, and after those, where they all end
}

// link gives each job a program. One that fits a recent program costs nothing.
func (b *builder) link(ctx context.Context, jobs []*job) error {
	var fresh []*program
	for _, group := range byWorld(jobs) {
		var p *program
		if i := slices.IndexFunc(b.programs, func(p *program) bool { return p.world == group[0].world }); i >= 0 {
			p = b.programs[i]
			b.programs = slices.Delete(b.programs, i, i+1)
		}
		if p == nil || !p.runs(group, b.symbols) {
			old := p
			p = newProgram(group[0].world, objectsFor(group, old), b.symbols)
			fresh = append(fresh, p)
			old.remove()
		} else {
			b.programs = append(b.programs, p)
		}
		for _, j := range group {
			j.program = p
		}
	}
	if len(fresh) > 0 {
		if err := b.open(); err != nil {
			return err
		}
	}
	err := inParallel(ctx, b.options.Jobs, len(fresh), func(ctx context.Context, i int) error {
		return b.linkProgram(ctx, fresh[i])
	})
	if err != nil {
		return err
	}
	b.programs = append(b.programs, fresh...)
	for _, j := range jobs {
		if j.err == nil {
			j.err = b.refusal(j)
		}
	}
	return nil
}

// byWorld returns the jobs that can still run, in groups that share a world.
func byWorld(jobs []*job) (groups [][]*job) {
	index := map[*world]int{}
	for _, j := range jobs {
		if j.err != nil {
			continue
		}
		if _, found := index[j.world]; !found {
			index[j.world], groups = len(groups), append(groups, nil)
		}
		groups[index[j.world]] = append(groups[index[j.world]], j)
	}
	return groups
}

func (b *builder) removeOldPrograms() {
	for len(b.programs) > keptWorlds {
		b.programs[0].remove()
		b.programs = slices.Delete(b.programs, 0, 1)
	}
}

func (p *program) remove() {
	if p != nil {
		_ = os.Remove(p.path) // close tries again
	}
}

// objectsFor returns the object files that the jobs need, and those of the program
// that was not enough for them, since later jobs may go back to its bodies.
func objectsFor(jobs []*job, old *program) (objects []*object) {
	seen := map[*object]bool{}
	add := func(o *object) {
		if !seen[o] && o.path != "" {
			seen[o], objects = true, append(objects, o)
		}
	}
	for _, j := range jobs {
		for _, v := range j.chosen {
			if v != nil && v.body != nil {
				add(v.body.object)
			}
		}
	}
	if old != nil {
		for _, o := range old.objects {
			add(o)
		}
	}
	return objects
}

func newProgram(w *world, objects []*object, symbols *symbolTable) *program {
	p := &program{world: w, revision: w.revision + symbols.revision, objects: objects, numbers: map[*body]uint32{}}
	room := make([]int, len(symbols.code))
	for _, o := range objects {
		for _, b := range o.bodies {
			p.bodies = append(p.bodies, b)
			p.numbers[b], room[b.slot] = uint32(len(p.bodies)), max(room[b.slot], b.slots, b.room)
		}
	}
	p.counters = append(make([]int, 0, len(room)+1), 1+(len(room)+1)/2)
	for slot, n := range room {
		p.counters = append(p.counters, p.counters[slot]+n)
	}
	return p
}

func (p *program) slots() int { return len(p.counters) - 1 }

// sharedSize returns the bytes of the shared memory, which is whole pages.
func (p *program) sharedSize(t target) int {
	return (8*p.counters[p.slots()]/t.pageSize + 1) * t.pageSize
}

// runs reports whether the program holds all that the jobs need.
func (p *program) runs(jobs []*job, symbols *symbolTable) bool {
	if p.revision != p.world.revision+symbols.revision {
		return false
	}
	for _, j := range jobs {
		for _, v := range j.chosen {
			if v != nil && v.body != nil && p.numbers[v.body] == 0 {
				return false
			}
		}
	}
	return true
}

// refusal says why a job cannot run in its program, or is nil.
func (b *builder) refusal(j *job) error {
	for _, name := range j.program.missing {
		// A symbol that no module names is a helper that clang's code calls, or a library's need.
		if j.uses(name) || b.symbols.current[name] == nil {
			return &engine.Unresolved{Symbol: name}
		}
	}
	return j.program.err
}

func (j *job) uses(name string) bool {
	for _, v := range j.chosen {
		if v != nil && v.body != nil && slices.Contains(v.body.uses, name) {
			return true
		}
	}
	for s, v := range j.world.variables {
		if j.module.Global(s.name) != nil && slices.Contains(v.uses, name) {
			return true
		}
	}
	return false
}

// linkProgram builds the executable. An object file may hold bodies of other modules,
// so an undefined symbol must not fail the link: it gets a trap, and a second try.
func (b *builder) linkProgram(ctx context.Context, p *program) error {
	p.path = b.newPath("")
	for {
		image := newImage(b.target, b.symbols, p)
		messages, err := b.runClang(ctx, image.text(), slices.Concat(p.objectPaths(), []string{"-o", p.path}, image.linkFlags(), b.libraries())...)
		if err == nil {
			return nil
		}
		if !rejected(err, messages) {
			return fmt.Errorf("%w%s", err, excerpt(messages))
		}
		before := len(p.missing)
		for _, name := range b.undefinedIn(messages) {
			if !slices.Contains(p.missing, name) {
				p.missing = append(p.missing, name)
			}
		}
		if len(p.missing) == before {
			p.err = unsupported(fmt.Sprintf("a program that the clang of %v does not link:%s", b.toolchain, excerpt(messages)))
			return nil
		}
	}
}

func (p *program) objectPaths() (paths []string) {
	for _, o := range p.objects {
		paths = append(paths, o.path)
	}
	return paths
}

// libraries returns the user's flags, then the libraries that programs take for granted.
// The C++ library is costly to link and to load, so it comes only where some name asks for it.
func (b *builder) libraries() []string {
	cxx := ""
	for name, s := range b.symbols.current {
		switch {
		case s.class != library:
		case strings.HasPrefix(name, "_Z") && strings.Contains(name, "St3__1"):
			cxx = "-lc++"
		case cxx == "" && isCxxRuntime(name):
			cxx = "-lstdc++"
		}
	}
	if cxx != "" && b.target.darwin() {
		cxx = "-lc++"
	}
	flags := append(slices.Clone(b.options.LDFlags), "-lm", "-pthread")
	if cxx != "" {
		flags = append(flags, cxx)
	}
	return flags
}

func isCxxRuntime(name string) bool {
	return strings.HasPrefix(name, "_Z") || strings.HasPrefix(name, "__gxx_") || name == "__dynamic_cast" ||
		strings.HasPrefix(name, "__cxa_") && name != "__cxa_atexit"
}

// undefinedSymbol matches the complaints of GNU ld and gold, of lld and mold, and of Apple's ld.
var undefinedSymbol = regexp.MustCompile("(?m)undefined reference to [`'](.*)'$|undefined (?:hidden )?symbol: (.*)$|^ +\"(.*)\", referenced from:$")

// undefinedIn returns the names, as the IR has them, that a linker's messages call undefined.
func (b *builder) undefinedIn(messages string) []string {
	var names []string
	for _, match := range undefinedSymbol.FindAllStringSubmatch(messages, -1) {
		name := match[1] + match[2] + match[3]
		switch verbatim := "\x01" + name; {
		case b.symbols.current[verbatim] != nil:
			name = verbatim
		case b.target.darwin():
			name = strings.TrimPrefix(name, "_")
		}
		names = append(names, name)
	}
	return names
}
