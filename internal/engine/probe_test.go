package engine

import (
	"context"
	"slices"
	"testing"
	"time"

	"weighbridge/internal/ir"
)

// scripted gives each scattered run the same result.
type scripted struct {
	Engine
	result Result
	seen   []Scattering
}

func (s *scripted) Scatter(_ context.Context, _ *ir.Module, scatterings []Scattering) ([]Result, error) {
	s.seen = append(s.seen, scatterings...)
	return slices.Repeat([]Result{s.result}, len(scatterings)), nil
}

func TestSensitiveProgramsGetMoreProbes(t *testing.T) {
	for _, c := range []struct {
		result      Result
		asked, want int
	}{
		{Result{}, 1, 1},
		{Result{Sensitive: true}, 1, closeLookRuns},
		{Result{Sensitive: true, Elapsed: time.Minute}, 1, 2},
		{Result{Sensitive: true}, 20, 20},
	} {
		e := &scripted{result: c.result}
		results, err := Probe(t.Context(), e, nil, c.asked)
		if err != nil || len(results) != c.want || len(slices.Compact(e.seen)) != c.want {
			t.Errorf("%+v: %d results from %v, %v", c, len(results), e.seen, err)
		}
	}
}

func TestScatteringsComeInOppositePairs(t *testing.T) {
	if a, b, c := Scattering(1).Bits(7), Scattering(2).Bits(7), Scattering(3).Bits(7); a != ^b || a == c || Scattering(0).Bits(7) != 0 {
		t.Errorf("got %#x, %#x and %#x", a, b, c)
	}
}
