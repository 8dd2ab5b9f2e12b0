package build

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
)

// findEffects generates code for the functions that have a site off, with their claims and with the true ones.
func (c *checker) findEffects(ctx context.Context, m *module, shipped *ir.Module, e *ending) {
	asShipped, corrected := withAndWithoutCorrections(shipped, e, c.Tolerance)
	before, err := c.generate(ctx, m, asShipped)
	var after map[string]string
	if err == nil {
		after, err = c.generate(ctx, m, corrected)
	}
	if err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		m.report.Notes = append(m.report.Notes, "The effect of its findings is not known, since no code could be generated: "+cause)
		return
	}
	for i, miss := range m.misses {
		if code, found := before[miss.function]; code != after[miss.function] {
			m.misses[i].effect = finding.ChangesCode
		} else if found {
			m.misses[i].effect = finding.NoEffect
		}
	}
}

var blockAddress = regexp.MustCompile(`blockaddress\(@("[^"]*"|[^,]*),`)

// withAndWithoutCorrections returns two modules in which the functions that need none are stubs.
func withAndWithoutCorrections(shipped *ir.Module, e *ending, tolerance float64) (without, with *ir.Module) {
	corrected := map[string]*ir.Function{}
	for _, w := range e.counted.Corrections(tolerance) {
		name, site := w.Site.Func.Name, w.Site
		if corrected[name] == nil {
			corrected[name] = site.Func.Clone()
		}
		if site.Func = corrected[name]; site.Instr != nil {
			site.Instr = site.Func.Counterpart(site.Instr)
		}
		profile.SetClaim(site, w.Claim)
	}
	needsBlocks := map[string]bool{}
	for _, named := range blockAddress.FindAllStringSubmatch(e.text, -1) {
		needsBlocks[ir.Unquote(named[1])] = true
	}
	without = shipped.Fork()
	for _, f := range shipped.Funcs() {
		if f.Defined && corrected[f.Name] == nil && !needsBlocks[f.Name] {
			without.SetFunc(f.Stub())
		}
	}
	with = without.Fork()
	for _, f := range corrected {
		with.SetFunc(f)
	}
	return without, with
}

var (
	levelOfPasses = regexp.MustCompile(`<O([0-3])>`)
	functionStart = regexp.MustCompile(`^\s*\.type\s+(.*),\s*[@%]function\s*$`)
	// These labels are numbered through the module, and these directives only describe the code.
	temporaryLabel = regexp.MustCompile(`\.L(tmp|func_begin|exception)\d+`)
	notCode        = regexp.MustCompile(`^\s*(\.loc|\.file|\.cfi_|\.Ltmp\d+:)`)
)

// generate returns the assembly of each function of a module.
func (c *checker) generate(ctx context.Context, m *module, code *ir.Module) (map[string]string, error) {
	llvm, err := toolchain.Find(ctx, cmp.Or(c.Opt, m.Opt))
	if err != nil {
		return nil, err
	}
	llc, err := llvm.Tool("llc")
	if err != nil {
		return nil, err
	}
	level := "2"
	if named := levelOfPasses.FindStringSubmatch(m.Passes); named != nil {
		level = named[1]
	}
	assembly, err := proc.Command{
		Args:  []string{llc, "-O" + level, "-relocation-model=pic", "-asm-verbose=false", "-disable-verify", "-o", "-"},
		Stdin: strings.NewReader(code.String()),
	}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("llc: %w", err)
	}
	return functionsOf(string(assembly)), nil
}

func functionsOf(assembly string) map[string]string {
	functions := map[string]string{}
	var name string
	var body strings.Builder
	for line := range strings.Lines(assembly) {
		switch {
		case strings.Contains(line, ".type") && functionStart.MatchString(line):
			name = strings.Trim(functionStart.FindStringSubmatch(line)[1], `"`)
			body.Reset()
		case name == "" || notCode.MatchString(line):
		case strings.HasPrefix(line, ".Lfunc_end"):
			functions[name], name = temporaryLabel.ReplaceAllString(body.String(), ".L"), ""
		default:
			body.WriteString(line)
		}
	}
	return functions
}
