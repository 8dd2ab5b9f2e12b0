package bug

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Group is an errgroup.Group whose Wait panics if one of its goroutines did. The zero value is ready.
type Group struct {
	group *errgroup.Group // nil until it is needed
	once  sync.Once
	first atomic.Pointer[Panic]
}

// WithContext returns a group, and a context that its first error or panic cancels.
func WithContext(ctx context.Context) (*Group, context.Context) {
	group, ctx := errgroup.WithContext(ctx)
	return &Group{group: group}, ctx
}

func (g *Group) inner() *errgroup.Group {
	g.once.Do(func() { g.group = cmp.Or(g.group, new(errgroup.Group)) })
	return g.group
}

// SetLimit makes Go wait while n goroutines are at work.
func (g *Group) SetLimit(n int) { g.inner().SetLimit(n) }

// Go starts work.
func (g *Group) Go(work func() error) {
	g.inner().Go(func() (err error) {
		if caught := Catch(func() { err = work() }); caught != nil {
			g.first.CompareAndSwap(nil, caught)
			err = caught
		}
		return err
	})
}

// Wait returns the first error, once all work has ended.
func (g *Group) Wait() error {
	err := g.inner().Wait()
	if caught := g.first.Load(); caught != nil {
		panic(caught)
	}
	return err
}
