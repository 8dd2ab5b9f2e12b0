package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"weighbridge/internal/check"
	"weighbridge/internal/engine"
	"weighbridge/internal/engine/interp"
	"weighbridge/internal/ir"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
)

// measurement is what one run of a module shows.
type measurement struct {
	behavior engine.Behavior
	sites    int
	off      []string
}

func (m *measurement) note(off bool, function, block, kind string, claimed any, measured []uint64) {
	if m.sites++; off {
		m.off = append(m.off, fmt.Sprintf("@%s %%%s %s: claimed %v, measured %v", function, block, kind, claimed, measured))
	}
}

func (s *sweep) measure(ctx context.Context, m *ir.Module) (measurement, error) {
	if s.truth != "" {
		return s.askTruth(ctx, m)
	}
	return interpret(ctx, m)
}

func interpret(ctx context.Context, m *ir.Module) (measurement, error) {
	runner := interp.New(engine.Options{Timeout: timeLimit})
	defer runner.Close()
	runs, err := runner.Run(ctx, []*ir.Module{m})
	if err != nil {
		return measurement{}, err
	}
	result := measurement{behavior: runs[0].Behavior}
	for _, f := range m.Funcs() {
		if !f.Defined {
			continue
		}
		for _, site := range profile.Sites(f) {
			claim, counts := profile.ClaimOf(site), runs[0].Counts[f.Name].Of(site)
			off := profile.Sum(counts) > 0
			if claim.Weights != nil {
				off = profile.Exceeds(profile.Error(claim, counts), check.DefaultTolerance)
			}
			result.note(off, f.Name, site.Block().Name, string(site.Kind), claim.Weights, counts)
		}
	}
	return result, runs[0].Err
}

func (s *sweep) askTruth(ctx context.Context, m *ir.Module) (measurement, error) {
	path := filepath.Join(s.dir, "module.ll")
	if err := os.WriteFile(path, []byte(m.String()), 0o600); err != nil {
		return measurement{}, err
	}
	text, err := proc.Command{Args: []string{s.truth, "--json", path}, Timeout: timeLimit}.Output(ctx)
	if err != nil {
		return measurement{}, err
	}
	var answer struct {
		Status int
		Stdout string
		Sites  []struct {
			Function, Block, Site string
			Claimed               any
			Measured              []uint64
			Off                   bool
		}
	}
	if err := json.Unmarshal(text, &answer); err != nil {
		return measurement{}, fmt.Errorf("%s: %w", s.truth, err)
	}
	result := measurement{behavior: engine.Behavior{Status: answer.Status, OutputHash: sha256.Sum256([]byte(answer.Stdout))}}
	for _, site := range answer.Sites {
		result.note(site.Off, site.Function, site.Block, site.Site, site.Claimed, site.Measured)
	}
	return result, nil
}
