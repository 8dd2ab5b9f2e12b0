package runs

import (
	"cmp"
	"context"

	"weighbridge/internal/bug"
	"weighbridge/internal/measure"
)

// batchBytes is how much text is parsed for the observer at a time.
const batchBytes = 1 << 20

// batch is some counted steps, parsed.
type batch struct {
	steps    []*analysedStep
	versions []map[string]*measure.Version // by step
	size     int64
}

// tell hands the steps to the observer, and lets go of each. One batch is parsed while the one before it is judged.
func (c *counter) tell(ctx context.Context, steps []*analysedStep) error {
	if c.exits == nil {
		if err := c.findExits(); err != nil {
			return err
		}
	}
	parsing, stop := context.WithCancel(ctx)
	batches := make(chan *batch)
	var parser bug.Group
	parser.Go(func() error {
		defer close(batches)
		for len(steps) > 0 {
			b, err := c.stream.parseBatch(steps)
			if err != nil {
				return err
			}
			clear(steps[:len(b.steps)])
			select {
			case batches <- b:
				steps = steps[len(b.steps):]
			case <-parsing.Done():
				return nil
			}
		}
		return nil
	})
	defer stop()
	for b := range batches {
		if err := c.tellBatch(ctx, b); err != nil {
			stop()
			return cmp.Or(err, parser.Wait())
		}
	}
	return cmp.Or(parser.Wait(), ctx.Err())
}

func (p pace) parseBatch(steps []*analysedStep) (*batch, error) {
	b := new(batch)
	for i := 0; i < len(steps) && b.size < batchBytes; i++ {
		versions, err := steps[i].versions()
		if err != nil {
			return nil, err
		}
		b.steps, b.versions, b.size = append(b.steps, steps[i]), append(b.versions, versions), b.size+p.sizeOf(steps[i].Step)
	}
	return b, nil
}

// versions parses the definitions after a step. Those that it deleted are nil.
func (s *analysedStep) versions() (map[string]*measure.Version, error) {
	versions := make(map[string]*measure.Version, len(s.edits))
	for _, e := range s.edits {
		if versions[e.name] = nil; e.change.After != nil {
			if err := e.change.Load(); err != nil {
				return nil, err
			}
			versions[e.name] = measure.NewVersion(e.change.After)
		}
	}
	return versions, nil
}

func (c *counter) tellBatch(ctx context.Context, b *batch) error {
	told := make([]*measure.Step, len(b.steps))
	for i, s := range b.steps {
		if s.misbehavior != "" {
			told[i] = &measure.Step{Step: s.Step, Misbehavior: s.misbehavior}
		} else {
			told[i] = c.enter(s, b.versions[i])
		}
	}
	_, err := c.observer.Steps(ctx, told)
	c.states.ForgetPast()
	c.stream.room.Release(b.size)
	return err
}
