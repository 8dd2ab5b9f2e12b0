package weigh

import (
	"weighbridge/internal/bug"
	"weighbridge/internal/derive"
	"weighbridge/internal/ir"
	"weighbridge/internal/step"
)

// Background weighs inlined copies while the inliner goes on. Deriving reads no claims but those of the
// functions that a step changed, and only Await writes any, so the result does not depend on timing.
type Background struct {
	slots   chan struct{}
	pending map[string]*weighing // by caller
	order   []string
}

type weighing struct {
	step   *step.Step
	work   bug.Group
	claims []step.Weights
}

// NewBackground returns one that weighs so many steps at once.
func NewBackground(jobs int) *Background {
	return &Background{slots: make(chan struct{}, jobs), pending: map[string]*weighing{}}
}

// Copies begins to move the estimates for the sites that a step inlined into the first function of its
// changes into their bounds. Nothing may read that function's claims before Await.
func (b *Background) Copies(s *step.Step, others derive.Premises, estimates map[*ir.Instr][]float64) {
	if !anyRuns(estimates) {
		Trips(s)
		return
	}
	w := &weighing{step: s}
	b.pending[s.Function], b.order = w, append(b.order, s.Function)
	b.slots <- struct{}{}
	w.work.Go(func() (err error) {
		defer func() { <-b.slots }()
		w.claims, err = claimsOfCopies(s, others, estimates)
		return err
	})
}

// Await writes the weights of a function's copies, if they are still due.
func (b *Background) Await(function string) error {
	w := b.pending[function]
	if w == nil {
		return nil
	}
	delete(b.pending, function)
	err := w.work.Wait()
	write(w.claims)
	Trips(w.step)
	return err
}

// AwaitAll writes all weights that are due, and returns the first error.
func (b *Background) AwaitAll() (first error) {
	for _, function := range b.order {
		if err := b.Await(function); first == nil {
			first = err
		}
	}
	b.order = nil
	return first
}
