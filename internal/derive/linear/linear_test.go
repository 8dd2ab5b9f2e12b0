package linear

import (
	"flag"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"weighbridge/internal/derive/rule"
)

// A system built around a known solution must keep that solution inside every answer.
func TestAnswersEncloseAKnownSolution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := New()
		value := map[Var]int64{}
		var vars []Var
		add := func(n int64) Var {
			lo, hi := rapid.Int64Range(0, n).Draw(t, "lo"), n+rapid.Int64Range(0, 9).Draw(t, "slack")
			if rapid.Bool().Draw(t, "open") {
				lo, hi = 0, Inf
			}
			v := s.Bounded(uint64(lo), uint64(hi))
			value[v], vars = n, append(vars, v)
			return v
		}
		for range 5 {
			add(rapid.Int64Range(0, 40).Draw(t, "value"))
		}
		var part, total Var
		for range rapid.IntRange(1, 8).Draw(t, "rows") {
			part = rapid.SampledFrom(vars).Draw(t, "part")
			other, coef := rapid.SampledFrom(vars).Draw(t, "other"), rapid.Int64Range(1, 3).Draw(t, "coef")
			total = add(value[part] + coef*value[other])
			s.Add(Term{1, part}, Term{coef, other}, Term{-1, total})
		}
		if !s.Propagate() {
			t.Fatal("Propagate found no solution")
		}
		p := s.Around(part, total)
		if p == nil {
			t.Fatal("the simplex found no solution")
		}
		if lo, hi := p.Range(part); value[part] < lo || value[part] > hi {
			t.Fatalf("%d is outside [%d, %d]", value[part], lo, hi)
		}
		if value[total] > 0 {
			share := big.NewRat(value[part], value[total])
			if lo, hi := p.Share(part, total); share.Cmp(lo) < 0 || share.Cmp(hi) > 0 {
				t.Fatalf("%v is outside [%v, %v]", share, lo, hi)
			}
		}
	})
}

func TestSimplexSettlesWhatIntervalsCannot(t *testing.T) {
	s := New()
	x, y, z := s.Var(), s.Var(), s.Var()
	s.Equate(s.Bounded(10, 10), x, y)
	s.Equate(s.Bounded(12, 12), y, z)
	s.Equate(s.Bounded(14, 14), x, z)
	s.Propagate()
	if lo, hi := s.Around(x).Range(x); lo != 6 || hi != 6 {
		t.Errorf("x is in [%d, %d], want 6", lo, hi)
	}
}

func TestShareOfUnboundedCounts(t *testing.T) {
	s := New()
	x, y := s.Bounded(1, Inf), s.Var()
	s.Add(Term{3, x}, Term{-1, y})
	total := s.Sum(x, y)
	s.Propagate()
	quarter := big.NewRat(1, 4)
	if lo, hi := s.Around(x, total).Share(x, total); lo.Cmp(quarter) != 0 || hi.Cmp(quarter) != 0 {
		t.Errorf("share is in [%v, %v], want 1/4", lo, hi)
	}
}

func TestContradictionIsFound(t *testing.T) {
	s := New()
	s.Equate(s.Bounded(5, 5), s.Bounded(6, 9), s.Var())
	if s.Propagate() {
		t.Error("5 was accepted as at least 6")
	}
}

func TestGateStopsACycleThatIsNeverEntered(t *testing.T) {
	s := New()
	entry, loop := s.Var(), s.Var()
	s.Gate(entry, []Var{loop})
	s.Equate(s.Bounded(4, 4), entry, s.Bounded(4, 4))
	s.Propagate()
	if _, hi := s.Interval(loop); hi != 0 {
		t.Errorf("the loop may run %d times", hi)
	}
}

func TestSupportNamesOnlyWhatWasUsed(t *testing.T) {
	s := New()
	total, part, unrelated, rest := s.Bounded(9, 9), s.Bounded(4, 4), s.Bounded(20, 20), s.Var()
	s.Equate(total, part, rest)
	s.Equate(unrelated, rest, s.Var())
	s.Propagate()
	if got, _ := s.Support(rest); len(got) != 2 || got[0] != total || got[1] != part {
		t.Errorf("support is %v, want %v and %v", got, total, part)
	}
}

// Each equation has a rule of its own. Without those that RulesOf leaves out, the answer must be as narrow.
func TestRulesOfLeavesOutNothingThatMattered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Uint64Range(0, 20), 6, 6).Draw(t, "values")
		var rows [][3]Var
		for range rapid.IntRange(1, 10).Draw(t, "rows") {
			a, b := rapid.IntRange(1, len(values)).Draw(t, "a"), rapid.IntRange(1, len(values)).Draw(t, "b")
			values = append(values, values[a-1]+values[b-1])
			rows = append(rows, [3]Var{Var(len(values)), Var(a), Var(b)})
		}
		given := rapid.SliceOfN(rapid.Bool(), len(values), len(values)).Draw(t, "given")
		target := Var(rapid.IntRange(1, len(values)).Draw(t, "target"))
		answer := func(kept rule.Set) (lo, hi int64, rules rule.Set) {
			s := New()
			for i, n := range values {
				if given[i] {
					s.Bounded(n, n)
				} else {
					s.Var()
				}
			}
			for i, row := range rows {
				if s.Rules = 1 << i; kept.Has(s.Rules) {
					s.Equate(row[0], row[1], row[2])
				}
			}
			s.Propagate()
			lo, hi = s.Around(target).Range(target)
			return lo, hi, s.RulesOf(target)
		}
		lo, hi, rules := answer(^rule.Set(0))
		if low, high, _ := answer(rules); low != lo || high != hi {
			t.Fatalf("all equations give [%d, %d], and those of %b give [%d, %d]", lo, hi, uint64(rules), low, high)
		}
	})
}

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil { // the command line may give another
		panic(err)
	}
	m.Run()
}

func TestAFormIsFoundBehindThousandsOfUnrelatedEquations(t *testing.T) {
	s := New()
	open := func() Var { return s.Bounded(0, Inf) }
	runs, entry := open(), open()
	var taken Var
	for i := range 10_000 {
		if i == 5000 {
			s.Add(Term{1, runs}, Term{-1, entry})
		}
		taken = open()
		s.Add(Term{1, taken}, Term{-2, runs})
	}
	s.Propagate()
	forms := s.Given(func(v Var) bool { return v == entry }).Express([]Var{taken}, func(Var, bool, bool) int { return 1 })
	if len(forms) != 1 || len(forms[0].Terms) != 1 || forms[0].Terms[0] != (Term{2, entry}) || forms[0].Over != 1 {
		t.Errorf("got %v, want twice the entry count", forms)
	}
}
