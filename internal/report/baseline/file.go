package baseline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
)

// Version is the format version that this package writes, and the latest that it reads.
const Version = 1

// Marshal returns the file's text: JSON with one entry a line, so that its diffs are readable.
func (b *Baseline) Marshal() []byte {
	var out, line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	held, _ := json.Marshal(lacking(b.Lacks)) // strings cannot fail to encode
	fmt.Fprintf(&out, "{\n  \"version\": %d,\n  \"holds\": %s,\n  \"entries\": [", Version, held)
	for i, e := range b.Entries {
		if i > 0 {
			out.WriteByte(',')
		}
		line.Reset()
		_ = encoder.Encode(e) // strings and integers cannot fail to encode
		fmt.Fprintf(&out, "\n    %s", bytes.TrimSpace(line.Bytes()))
	}
	out.WriteString("\n  ]\n}\n")
	return out.Bytes()
}

// Write writes the file's text.
func (b *Baseline) Write(w io.Writer) error {
	_, err := w.Write(b.Marshal())
	return err
}

// Parse reads a baseline in any encoding that IR may have. The name is for messages.
func Parse(name string, data []byte) (*Baseline, error) {
	text, err := ir.DecodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	data = []byte(text)
	// The version comes first, since a later one may have changed all the rest.
	var header struct {
		Version *int
		Entries json.RawMessage
	}
	switch err := json.Unmarshal(data, &header); {
	case err != nil:
		return nil, syntaxError(name, data, err)
	case header.Version != nil && *header.Version > Version:
		return nil, fmt.Errorf("%s: the baseline has format version %d, and this weighbridge reads up to %d: upgrade it, or write the baseline again with --write-baseline",
			name, *header.Version, Version)
	case header.Version == nil || *header.Version < 1 || header.Entries == nil:
		return nil, fmt.Errorf(`%s: not a baseline: it needs a "version" and "entries", as --write-baseline writes them`, name)
	}
	var file struct {
		Entries []Entry
		Holds   []string
	}
	if err := json.Unmarshal(data, &file); err != nil {
		return nil, syntaxError(name, data, err)
	}
	b := Baseline{Entries: file.Entries, Lacks: lacking(file.Holds)}
	for i, e := range b.Entries {
		if e.Count < 1 || !slices.Contains([]finding.Kind{finding.Wrong, finding.Missing, finding.Unknown, finding.Invented, finding.Behavior}, e.Kind) {
			return nil, fmt.Errorf(`%s: entry %d needs a "count" of at least 1 and a "kind" of wrong, missing, unknown, invented or behavior`, name, i+1)
		}
	}
	return &b, nil
}

func syntaxError(name string, data []byte, err error) error {
	var offset int64
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = mismatch.Offset, fmt.Errorf("unexpected %s for %s", mismatch.Value, cmp.Or(strings.ToLower(mismatch.Field), "the whole file"))
	}
	line := 1 + bytes.Count(data[:max(0, min(offset, int64(len(data)))-1)], []byte("\n"))
	return fmt.Errorf("%s:%d: not a baseline: %w", name, line, err)
}
