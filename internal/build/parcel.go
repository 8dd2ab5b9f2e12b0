package build

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"weighbridge/internal/measure/counted"
	"weighbridge/internal/runlog"
	"weighbridge/internal/step"
)

// parcel is a unit that needs no log.
type parcel struct {
	runlog.Pipeline
	File   string        `json:"file"`
	Packed []byte        `json:"packed"`
	Counts runlog.Counts `json:"counts"`
}

// Parcel returns all that Unpack needs to make the unit again on another machine.
func (u *Unit) Parcel(ctx context.Context) ([]byte, error) {
	p := parcel{Pipeline: u.Pipeline, File: u.File}
	r, err := u.play()
	if err != nil {
		return nil, err
	}
	last, err := r.Optimize(ctx, nil, "")
	if err != nil {
		return nil, err
	}
	_, counters, err := counted.Layout(last)
	if err != nil {
		return nil, err
	}
	if p.Counts, err = u.Counts(counters); err != nil {
		return nil, err
	}
	if p.Packed, err = u.Packed(); err != nil {
		return nil, err
	}
	return json.Marshal(p)
}

// Unpack returns the unit of a Parcel.
func Unpack(data []byte) (*Unit, error) {
	var p parcel
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, err
	}
	return &Unit{
		Pipeline: p.Pipeline, File: p.File,
		Packed: func() ([]byte, error) { return p.Packed, nil },
		Counts: func(counters int) (runlog.Counts, error) {
			if p.Counts.Sums != nil && len(p.Counts.Sums) != counters {
				return runlog.Counts{}, fmt.Errorf("%w: it has %d counts for %d counters", runlog.ErrDamaged, len(p.Counts.Sums), counters)
			}
			return p.Counts, nil
		},
	}, nil
}

// Step returns one of the unit's steps, counting from 1.
func (u *Unit) Step(ctx context.Context, index int) (found *step.Step, err error) {
	r, err := u.play()
	if err != nil {
		return nil, err
	}
	errFound := errors.New("found")
	err = r.Steps(ctx, step.Request{Step: func(s *step.Step) error {
		if s.Index != index {
			return nil
		}
		found = s
		return errFound
	}})
	if found == nil {
		return nil, errors.Join(fmt.Errorf("there is no step %d", index), err)
	}
	return found, nil
}
