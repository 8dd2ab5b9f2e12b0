package record

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// The frames that the plugin sends. plugin/channel.h is the other end.
const (
	pipelineFrame = 'P'
	enterFrame    = 'E'
	analysisFrame = 'A'
	startFrame    = 'B'
	stepFrame     = 'S'
	amendFrame    = 'F'
)

// wireReader reads the plugin's numbers and texts. After an error it gives zeros.
type wireReader struct {
	*bufio.Reader
	err error
}

func (w *wireReader) number() int {
	if w.err != nil {
		return 0
	}
	n, err := binary.ReadUvarint(w.Reader)
	if err == nil && n > ir.MaxFileSize {
		err = fmt.Errorf("the module has grown past %d MiB, which is the limit", ir.MaxFileSize>>20)
	}
	if w.err = err; err != nil {
		return 0
	}
	return int(n)
}

func (w *wireReader) text() string {
	var text strings.Builder
	size := w.number()
	text.Grow(size)
	for w.err == nil && text.Len() < size {
		var part []byte
		part, w.err = w.Peek(min(size-text.Len(), w.Size()))
		text.Write(part)
		_, _ = w.Discard(len(part)) // they are buffered
	}
	return text.String()
}

func (w *wireReader) texts() []string {
	texts := make([]string, w.number())
	for i := range texts {
		texts[i] = w.text()
	}
	return texts
}

func (w *wireReader) delta() delta {
	d := delta{removed: w.texts(), shared: w.text(), definitions: w.text(), origins: map[string]step.Origins{}}
	names := append([]string{""}, w.texts()...)
	for range w.number() {
		function := w.text()
		d.origins[function] = w.origins(names)
	}
	return d
}

// origins reads runs of instructions that came from consecutive ones.
func (w *wireReader) origins(names []string) (origins step.Origins) {
	place := func() step.Call {
		return step.Call{Func: names[min(w.number(), len(names)-1)], Index: int32(w.number())}
	}
	for total := w.number(); origins.Len() < total && w.err == nil; {
		length, first := w.number(), place()
		origin := step.Origin{Func: first.Func, Index: first.Index, Same: w.number() == 1 && first.Func != ""}
		for range w.number() {
			origin.Via = append(origin.Via, place())
		}
		origin.Via = slices.Clip(origin.Via)
		origins.Add(origin, length)
	}
	return origins
}

// message is what is sent to the plugin.
type message []byte

func (m *message) number(n uint64) { *m = binary.AppendUvarint(*m, n) }

func (m *message) count(n int) { m.number(uint64(n)) }

func (m *message) text(text string) {
	m.count(len(text))
	*m = append(*m, text...)
}

func (m *message) sendTo(w io.Writer) {
	_, _ = w.Write(*m) // this fails only if opt has ended, which its status will explain
}

func greeting(request step.Request) *message {
	m := new(message)
	m.text(request.Pipeline)
	if request.Feed != nil {
		m.number(1)
	} else {
		m.number(0)
	}
	skipped := slices.DeleteFunc(slices.Sorted(maps.Keys(request.Skip)), func(name string) bool { return !request.Skip[name] })
	m.count(len(skipped))
	for _, name := range skipped {
		m.text(name)
	}
	return m
}

// feedback encodes claims as plugin/feed.h reads them.
func feedback(weights []step.Weights) *message {
	byFunction := map[string][]step.Weights{}
	for _, w := range weights {
		byFunction[w.Site.Func.Name] = append(byFunction[w.Site.Func.Name], w)
	}
	m := new(message)
	m.count(len(byFunction))
	for _, name := range slices.Sorted(maps.Keys(byFunction)) {
		m.text(name)
		m.count(len(byFunction[name]))
		for _, w := range byFunction[name] {
			if w.Site.Instr == nil {
				m.count(0)
			} else {
				m.count(w.Site.Instr.Index + 1)
			}
			m.tuple(profile.ClaimNode(w.Site, w.Claim))
		}
	}
	return m
}

func (m *message) tuple(node *ir.Node) {
	operands := node.Operands()
	m.count(len(operands))
	for _, operand := range operands {
		if value, isNumber := operand.Uint(); isNumber && !operand.IsString() {
			bits, _ := strconv.Atoi(strings.Fields(operand.Text)[0][1:])
			m.count(bits)
			m.number(value)
		} else {
			m.count(0)
			m.text(operand.String())
		}
	}
}
