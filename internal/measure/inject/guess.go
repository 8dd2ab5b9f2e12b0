package inject

import (
	"maps"

	"weighbridge/internal/measure/placeholder"
	"weighbridge/internal/premise"
	"weighbridge/internal/profile"
)

// mostCorrections is how many of one function's guessed claims may contradict its code.
const mostCorrections = 16

// Guess returns the result for a module through which no call has got, such as a test that branches on undef or
// loops for ever. Its functions get LLVM's static guess, corrected where the code is known to rule that out.
func (r *Result) Guess(tolerance float64) (*Result, error) {
	guessed := &Result{
		Module: placeholder.Fill(r.original), Injected: maps.Clone(r.Failed), Failed: map[string]bool{}, Guessed: true, original: r.original,
	}
	for range mostCorrections {
		reading, err := premise.Read(guessed.Module, premise.Options{Tolerance: tolerance, Unrelated: guessed.Injected})
		if err != nil || len(reading.Contradictions) == 0 {
			return guessed, err
		}
		guessed.Module = guessed.Module.Fork()
		for _, c := range reading.Contradictions {
			var claim profile.Claim
			if c.Bounds.Counts != nil && c.Bounds.Runs() && c.Bounds.Narrow(tolerance) {
				claim = profile.Claim{Kind: profile.Weights, Weights: c.Bounds.Ratio()}
			}
			f := c.Site.Func.Clone()
			sites := profile.Sites(f)
			profile.SetClaim(sites[profile.IndexOfSlot(sites, c.Site.Slot)], claim)
			guessed.Module.SetFunc(f)
		}
	}
	return guessed, nil
}

// GuessedNote is among the notes on a module whose weights were guessed.
const GuessedNote = "No made-up call was valid, so the weights were guessed, and only those that a pass loses are reported."
