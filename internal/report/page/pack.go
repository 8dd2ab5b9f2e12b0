package page

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"runtime"
	"slices"

	"weighbridge/internal/bug"
	"weighbridge/internal/finding"
)

const (
	chunkFindings = 48
	waveChunks    = 8 // made at once, before the space that is left is looked at again
	waveShare     = 6 // a wave may take this part of that space, however many come after it
	// textBytes is what a finding takes, compressed, without pictures and difference.
	textBytes = 150
)

// chunk holds the details of some findings.
type chunk struct {
	findings []*finding.Finding
	data     string // base64 of gzip of JSON
}

// depth is how much a finding's details show, and roughly how many bytes that takes.
type depth struct{ blocks, lines, bytes int }

// depthFor returns the greatest depth at which a finding takes at most the given bytes.
func depthFor(bytes int) depth {
	for _, d := range []depth{{14, 120, 3400}, {10, 60, 2400}, {7, 36, 1700}, {5, 20, 1200}, {3, 9, 700}} {
		if d.bytes <= bytes {
			return d
		}
	}
	return depth{bytes: textBytes}
}

// pack makes the chunks, first those that are most likely to be read. These get the most
// room; after each wave, the rest share what is left of the budget.
func pack(r *finding.Report, examples []*finding.Finding, options Options, budget int) ([]*chunk, error) {
	chunks, left := plan(examples, finding.WorstFirst(r.Findings)), len(r.Findings)
	for wave := range slices.Chunk(chunks, waveChunks) {
		size := 0
		for _, c := range wave {
			size += len(c.findings)
		}
		spare := budget - (left-size)*textBytes
		room := min(max(budget/left*3/2, spare/waveShare/size), spare/size)
		for d := depthFor(room); ; d = depthFor(d.bytes - 1) {
			used, err := encodeAll(wave, r, options, d)
			if err != nil {
				return nil, err
			}
			if used <= spare || d.blocks == 0 {
				budget, left = budget-used, left-size
				break
			}
		}
	}
	return chunks, nil
}

// plan puts the causes' examples first. Of the rest, it keeps the findings of one step
// in one function together, so that the function is parsed and compared once.
func plan(examples, ranked []*finding.Finding) []*chunk {
	isExample := setOf(examples)
	groups := make(map[*finding.Evidence][]*finding.Finding)
	for _, f := range ranked {
		if !isExample[f] {
			groups[f.Evidence] = append(groups[f.Evidence], f)
		}
	}
	ordered := slices.Clone(examples)
	for _, f := range ranked {
		ordered = append(ordered, groups[f.Evidence]...)
		delete(groups, f.Evidence)
	}
	var chunks []*chunk
	for some := range slices.Chunk(ordered, chunkFindings) {
		chunks = append(chunks, &chunk{findings: some})
	}
	return chunks
}

func encodeAll(chunks []*chunk, r *finding.Report, options Options, d depth) (size int, err error) {
	var group bug.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, c := range chunks {
		group.Go(func() error { return c.encode(&detailer{report: r, options: options, depth: d}) })
	}
	err = group.Wait()
	for _, c := range chunks {
		size += len(c.data) + len("<div></div>\n")
	}
	return size, err
}

func (c *chunk) encode(d *detailer) error {
	details := make([]detail, len(c.findings))
	for i, f := range c.findings {
		var err error
		if details[i], err = d.describe(f); err != nil {
			return err
		}
	}
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	encoder := json.NewEncoder(zipper)
	encoder.SetEscapeHTML(false)
	if err := cmp.Or(encoder.Encode(details), zipper.Close()); err != nil {
		return err
	}
	c.data = base64.StdEncoding.EncodeToString(packed.Bytes())
	return nil
}

func setOf(findings []*finding.Finding) map[*finding.Finding]bool {
	set := make(map[*finding.Finding]bool, len(findings))
	for _, f := range findings {
		set[f] = true
	}
	return set
}
