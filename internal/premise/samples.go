package premise

import (
	"weighbridge/internal/derive"
	"weighbridge/internal/profile"
)

// readSamples reads a sample profile. Its weights are only ratios, and its entry counts bound nothing.
// Where it does not fit the code that is noise and no contradiction, so the site is not believed.
func (r *reader) readSamples() (*Profile, error) {
	p := &Profile{Functions: map[string]*Reading{}, Exits: derive.AssumeReturns()}
	r.findLeavers()
	for _, b := range r.bodies {
		if !b.weighted && b.entry == 0 {
			continue // no sample is not "never ran"
		}
		b.entry, b.counted = 0, false
		for range mostAmended {
			reading, contradiction, err := r.readChecked(b)
			if err != nil {
				return nil, err
			}
			if contradiction == nil {
				reading.Rounded, reading.Sampled, p.Functions[b.Name] = true, true, reading
				break
			}
			b.weights[profile.IndexOfSlot(b.sites, contradiction.Site.Slot)] = nil
		}
	}
	return p, nil
}
