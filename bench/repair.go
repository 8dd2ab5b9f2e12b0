package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"weighbridge/internal/finding"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/testkit"
)

// truthAfter runs a command that writes a module to the file after -o, and lets tools/truth judge that module.
func (l *lab) truthAfter(args ...string) (result testkit.TruthResult, c cost, err error) {
	output := filepath.Join(l.dir, "optimised.ll")
	if c, err = l.time(append(args, "-o", output)...); err != nil {
		return result, c, err
	}
	text, err := proc.Command{Args: []string{"tools/truth", "--json", output}}.Output(l.ctx)
	if err != nil {
		return result, c, err
	}
	return result, c, json.Unmarshal(text, &result)
}

// offByKind runs a command that writes a module to the file after -o, and holds that module against its own run.
func (l *lab) offByKind(args ...string) (finding.Tallies, error) {
	output := filepath.Join(l.dir, "optimised.ll")
	if _, err := l.time(append(args, "-o", output)...); err != nil {
		return nil, err
	}
	report, _, err := l.checkAt("--passes=verify", output)
	if err != nil {
		return nil, err
	}
	return report.InputByKind, nil
}

// repairOtherSites counts the kinds of site that tools/truth does not know.
func repairOtherSites(l *lab) error {
	titles := []any{"program"}
	for _, kind := range otherKinds() {
		titles = append(titles, kind)
	}
	header(titles...)
	for _, name := range programNames() {
		input, err := l.measured(name)
		if err != nil {
			return err
		}
		before, err := l.offByKind(l.llvm.Opt, "-S", "-O2", input)
		if err != nil {
			return err
		}
		after, err := l.offByKind(l.weighbridge, "repair", "--opt", l.llvm.Opt, "-O2", input)
		if err != nil {
			return err
		}
		row(kindsRow(name, before, after)...)
	}
	return nil
}

func kindsRow(name string, before, after finding.Tallies) []any {
	cells := []any{name}
	for _, kind := range otherKinds() {
		cells = append(cells, fmt.Sprintf("%d of %d, then %d", before[kind].Off, before[kind].Sites, after[kind].Off))
	}
	return cells
}

func otherKinds() []profile.SiteKind {
	return []profile.SiteKind{profile.Call, profile.Invoke, profile.Targets, profile.Sizes, profile.Trips, profile.Block}
}

func repairPrograms(l *lab) error {
	header("program", "off after opt", "after repair", "newly off", "after repair --feed", "repair, times opt", "with --feed")
	for _, name := range programNames() {
		input, err := l.program(name)
		if err != nil {
			return err
		}
		plain, optimising, err := l.truthAfter(l.llvm.Opt, "-S", "-O2", input)
		if err != nil {
			return err
		}
		repaired, repairing, err := l.truthAfter(l.weighbridge, "repair", "--opt", l.llvm.Opt, "-O2", input)
		if err != nil {
			return err
		}
		fed, feeding, err := l.truthAfter(l.weighbridge, "repair", "--opt", l.llvm.Opt, "-O2", "--feed", input)
		if err != nil {
			return err
		}
		if len(repaired.Sites) != len(plain.Sites) || repaired.Stdout != plain.Stdout || fed.Stdout != plain.Stdout {
			return fmt.Errorf("%s: repair changed more than the weights", name)
		}
		spoiled := 0
		for i, site := range repaired.Sites {
			if site.Off && !plain.Sites[i].Off {
				spoiled++
			}
		}
		row(name, offOf(plain), len(repaired.Off()), spoiled, offOf(fed), ratio(repairing.wall, optimising.wall), ratio(feeding.wall, optimising.wall))
	}
	fmt.Println("\ntools/truth counts the sites that are off. With --feed the code differs, and so does the number of sites.")
	return nil
}

func offOf(result testkit.TruthResult) string {
	return fmt.Sprintf("%d of %d", len(result.Off()), len(result.Sites))
}
