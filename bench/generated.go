package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"weighbridge/bench/generate"
	"weighbridge/internal/finding"
)

// generatedTally adds up the checks of some generated programs.
type generatedTally struct {
	programs, failed, tested, outside, unsolved, miscompiles int
	bugs, notBorneOut                                        int // of --no-run
}

// auditGenerated holds the bounds against a run on what csmith does not write. It names each program that goes wrong.
func auditGenerated(l *lab) error {
	const first, programs = 900, 300 // the rules were developed on the seeds before these
	tallies := map[string]*generatedTally{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for seed := first; seed < first+programs; seed++ {
		group.Go(func() error {
			program := generate.New(seed)
			level, cflags := flagsOf(seed)
			run, unrun, err := l.checkBothWays(program, level, cflags)
			mu.Lock()
			defer mu.Unlock()
			if tallies[program.Theme] == nil {
				tallies[program.Theme] = &generatedTally{}
			}
			for _, fault := range tallies[program.Theme].add(run, unrun, err) {
				fmt.Printf("%s %s %s: %s\n", program.Name, level, cflags, fault)
			}
			return l.ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	header("theme", "programs", "not checked", "sites tested", "outside their bounds", "unsolved", "miscompiles", "bugs of --no-run", "not borne out")
	for _, theme := range slices.Sorted(maps.Keys(tallies)) {
		t := tallies[theme]
		row(theme, t.programs, t.failed, t.tested, t.outside, t.unsolved, t.miscompiles, t.bugs, t.notBorneOut)
	}
	return nil
}

// generated returns the path of a generated program's IR with its exact profile.
func (l *lab) generated(program generate.Program, cflags string) (string, error) {
	source := filepath.Join(l.dir, program.Name)
	if err := os.WriteFile(source, []byte(program.Source), 0o600); err != nil {
		return "", err
	}
	if strings.HasSuffix(source, ".cpp") {
		cflags += " -std=c++20"
	}
	_, err := l.time(l.weighbridge, "measure", source, "--opt", l.llvm.Opt, "--cflags="+cflags, "-o", source+".ll")
	return source + ".ll", err
}

// flagsOf takes each theme through both levels, with AVX2 and without.
func flagsOf(seed int) (level, cflags string) {
	turn := seed / generate.Period
	return []string{"-O2", "-O3"}[turn%2], []string{"", "-mavx2"}[turn/2%2]
}

// checkBothWays checks a program with an audit and without a run.
func (l *lab) checkBothWays(program generate.Program, level, cflags string) (run, unrun *finding.Report, err error) {
	input, err := l.generated(program, cflags)
	if err != nil {
		return nil, nil, err
	}
	if run, _, err = l.checkAt(level, input, "--audit"); err != nil {
		return nil, nil, err
	}
	unrun, _, err = l.checkAt(level, input, "--no-run")
	return run, unrun, err
}

// add counts the checks of one program, and describes what is wrong with them.
func (t *generatedTally) add(run, unrun *finding.Report, err error) (faults []string) {
	if t.programs++; err != nil {
		t.failed++
		return []string{err.Error()}
	}
	for _, reach := range run.Audit.Passes {
		t.tested, t.unsolved = t.tested+reach.Tested, t.unsolved+reach.Unsolved
	}
	if t.outside += run.Unsound; run.Unsound > 0 {
		faults = append(faults, fmt.Sprintf("outside their bounds: %+v", run.Audit.Outside))
	}
	for _, f := range run.Findings {
		if f.Kind == finding.Behavior {
			t.miscompiles++
			faults = append(faults, "a miscompile in "+f.Pass)
		}
	}
	unseen := unrun.NotSeenIn(run)
	for _, f := range unrun.Findings {
		if !f.Accuses() {
			continue
		}
		if t.bugs++; slices.Contains(unseen, f) {
			t.notBorneOut++
			faults = append(faults, fmt.Sprintf("the run does not bear out step %d (%s) in @%s, %%%s: %s", f.Step, f.Pass, f.Function, f.Block, f.Because))
		}
	}
	return faults
}
