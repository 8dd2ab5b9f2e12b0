package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/proc"
	"weighbridge/internal/testkit"
)

// pgoBuild is one real program, profiled and then built by clang -O2 -fprofile-use.
type pgoBuild struct {
	*lab
	source, dir string
	clang       string
}

func (l *lab) newBuild(name string) (*pgoBuild, error) {
	tool := "clang"
	if strings.HasSuffix(name, ".cpp") {
		tool = "clang++"
	}
	clang, err := l.llvm.Tool(tool)
	if err != nil {
		return nil, err
	}
	b := &pgoBuild{lab: l, source: "testdata/programs/" + name, dir: filepath.Join(l.dir, name+".build"), clang: clang}
	return b, os.MkdirAll(b.dir, 0o700)
}

func (b *pgoBuild) path(name string) string { return filepath.Join(b.dir, name) }

func (b *pgoBuild) use(profile string) string { return "-fprofile-use=" + b.path(profile) }

// compile builds the program under a name. A wrapper's words, if there are any, go in front.
func (b *pgoBuild) compile(wrapper []string, name string, flags ...string) (cost, error) {
	return b.time(slices.Concat(wrapper, []string{b.clang, "-w", "-O2", "-I/usr/share/duktape", b.source, "-lm", "-o", b.path(name)}, flags)...)
}

func (b *pgoBuild) wrapper(log string, flags ...string) []string {
	return slices.Concat([]string{b.weighbridge, "wrap", "--log", b.path(log)}, flags, []string{"--"})
}

// profile runs an instrumented program, and merges what it wrote with some earlier profiles.
func (b *pgoBuild) profile(program, name string, earlier ...string) error {
	profdata, err := b.llvm.Tool("llvm-profdata")
	if err != nil {
		return err
	}
	if _, err := b.timeCommand(proc.Command{Args: []string{b.path(program)}, Env: []string{"LLVM_PROFILE_FILE=" + b.path("raw")}}); err != nil {
		return err
	}
	_, err = b.time(append([]string{profdata, "merge", "-o", b.path(name), b.path("raw")}, earlier...)...)
	return err
}

func (b *pgoBuild) checkLog(log string) (*finding.Report, cost, error) {
	var out bytes.Buffer
	c, err := b.timeCommand(proc.Command{Args: []string{b.weighbridge, "check", b.path(log), "--format", "json", "--fail-on", "none"}, Stdout: &out})
	report := &finding.Report{}
	if err == nil {
		err = json.Unmarshal(out.Bytes(), report)
	}
	return report, c, err
}

// offInClangsOutput lets tools/truth judge the module that clang hands to code generation.
func (b *pgoBuild) offInClangsOutput(profile string) (int, error) {
	if _, err := b.compile(nil, "shipped.ll", b.use(profile), "-S", "-emit-llvm"); err != nil {
		return 0, err
	}
	text, err := proc.Command{Args: []string{"tools/truth", "--json", b.path("shipped.ll")}}.Output(b.ctx)
	var truth testkit.TruthResult
	if err == nil {
		err = json.Unmarshal(text, &truth)
	}
	return len(truth.Off()), err
}

// buildFigures holds one program's rows.
type buildFigures struct{ accuracy, costs, code []any }

func checkBuilds(l *lab) error {
	var all []buildFigures
	for _, name := range programNames() {
		b, err := l.newBuild(name)
		if err != nil {
			return err
		}
		figures := buildFigures{[]any{name}, []any{name}, []any{name}}
		for _, stage := range []func(*buildFigures) error{b.count, b.feed, b.compareCode} {
			if err := stage(&figures); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		all = append(all, figures)
	}
	header("program", "off by tools/truth", "off by the log", "blame that agrees with an exact check", "off after --feed", "off after a second profile")
	for _, figures := range all {
		row(figures.accuracy...)
	}
	fmt.Println()
	header("program", "plain build", "with --count", "check", "both, times the plain build", "peak memory, times clang's", "a counted run, times -fprofile-generate's")
	for _, figures := range all {
		row(figures.costs...)
	}
	fmt.Println()
	header("program", "instructions", "with --feed", "with a second profile", "taken branches", "with --feed", "with a second profile")
	for _, figures := range all {
		row(figures.code...)
	}
	return nil
}

// count makes the first profile and the plain and counted programs, and checks the log.
func (b *pgoBuild) count(figures *buildFigures) error {
	forgetOwnPeak()
	if _, err := b.compile(nil, "instrumented", "-fprofile-generate="+b.dir); err != nil {
		return err
	}
	if err := b.profile("instrumented", "first.profdata"); err != nil {
		return err
	}
	plain, err := b.compile(nil, "plain", b.use("first.profdata"))
	if err != nil {
		return err
	}
	wrapped, err := b.compile(b.wrapper("log", "--count"), "counted", b.use("first.profdata"))
	if err != nil {
		return err
	}
	if _, err := b.time(b.path("counted")); err != nil {
		return err
	}
	report, checking, err := b.checkLog("log")
	if err != nil {
		return err
	}
	truth, err := b.offInClangsOutput("first.profdata")
	if err != nil {
		return err
	}
	agreement, err := b.agreementWithExactCheck(b.path("log"), report)
	if err != nil {
		return err
	}
	const runs = 21
	counted, err := b.median(runs, b.path("counted"))
	if err != nil {
		return err
	}
	instrumented, err := b.median(runs, b.path("instrumented"))
	figures.accuracy = append(figures.accuracy, truth, report.Result.Off, fmt.Sprintf("%.1f%%", 100*agreement))
	figures.costs = append(figures.costs, plain.wall, wrapped.wall, checking.wall, ratio(wrapped.wall+checking.wall, plain.wall),
		ratio(max(checking.peak, wrapped.peak), plain.peak), ratio(counted.wall, instrumented.wall))
	return err
}

// feed makes the two better programs: one from the log, and one from clang's context-sensitive profile.
func (b *pgoBuild) feed(figures *buildFigures) error {
	if _, err := b.compile(b.wrapper("log", "--feed"), "fed", b.use("first.profdata")); err != nil {
		return err
	}
	report, _, err := b.checkLog("log")
	if err != nil {
		return err
	}
	if _, err := b.compile(nil, "instrumented-again", b.use("first.profdata"), "-fcs-profile-generate"); err != nil {
		return err
	}
	if err := b.profile("instrumented-again", "second.profdata", b.path("first.profdata")); err != nil {
		return err
	}
	if _, err := b.compile(nil, "second", b.use("second.profdata")); err != nil {
		return err
	}
	off, err := b.offInClangsOutput("second.profdata")
	figures.accuracy = append(figures.accuracy, report.Result.Off, off)
	return err
}

func (b *pgoBuild) compareCode(figures *buildFigures) error {
	var instructions, taken []any
	var plain work
	for _, program := range []string{"plain", "fed", "second"} {
		w, err := b.callgrind(b.path(program))
		if err != nil {
			return err
		}
		if program == "plain" {
			plain, instructions, taken = w, []any{w.instructions}, []any{w.takenBranches}
			continue
		}
		instructions, taken = append(instructions, change(w.instructions, plain.instructions)), append(taken, change(w.takenBranches, plain.takenBranches))
	}
	figures.code = slices.Concat(figures.code, instructions, taken)
	return nil
}

func change(now, was uint64) string { return fmt.Sprintf("%+.2f%%", 100*(float64(now)/float64(was)-1)) }
