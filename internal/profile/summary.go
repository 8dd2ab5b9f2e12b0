package profile

import (
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/ir"
)

const (
	moduleFlags = "llvm.module.flags"
	summaryFlag = "ProfileSummary"
	cutoffScale = 1_000_000
	hotCutoff   = 990_000
	coldCutoff  = 999_999
)

// Summary is a module's ProfileSummary, from which LLVM tells hot from cold.
type Summary struct {
	Format     string // "InstrProf", "CSInstrProf" or "SampleProfile"
	TotalCount uint64
	MaxCount   uint64
	Detailed   []Cutoff
}

// Cutoff says that the NumCounts counts of at least MinCount make up Share millionths of the total.
type Cutoff struct{ Share, MinCount, NumCounts uint64 }

// ReadSummary returns the module's summary, or nil if it has none.
func ReadSummary(m *ir.Module) *Summary {
	flags := flagsOf(m)
	at := slices.IndexFunc(flags, isSummary)
	if at < 0 {
		return nil
	}
	summary := &Summary{}
	for _, field := range flags[at].Operands()[2].Node.Operands() {
		pair := field.Node.Operands()
		if len(pair) != 2 {
			continue
		}
		switch pair[0].String() {
		case "ProfileFormat":
			summary.Format = pair[1].String()
		case "TotalCount":
			summary.TotalCount, _ = pair[1].Uint()
		case "MaxCount":
			summary.MaxCount, _ = pair[1].Uint()
		case "DetailedSummary":
			summary.Detailed = readCutoffs(pair[1].Node)
		}
	}
	return summary
}

func readCutoffs(list *ir.Node) []Cutoff {
	var cutoffs []Cutoff
	for _, entry := range list.Operands() {
		if numbers := entry.Node.Operands(); len(numbers) == 3 {
			var c Cutoff
			c.Share, _ = numbers[0].Uint()
			c.MinCount, _ = numbers[1].Uint()
			c.NumCounts, _ = numbers[2].Uint()
			cutoffs = append(cutoffs, c)
		}
	}
	return cutoffs
}

// HotCount returns the least count that LLVM takes for hot.
func (s *Summary) HotCount() uint64 { return s.minCount(hotCutoff) }

// ColdCount returns the greatest count that LLVM takes for cold.
func (s *Summary) ColdCount() uint64 { return s.minCount(coldCutoff) }

func (s *Summary) minCount(share uint64) uint64 {
	for _, cutoff := range s.Detailed {
		if cutoff.Share >= share {
			return cutoff.MinCount
		}
	}
	return 0
}

func flagsOf(m *ir.Module) []*ir.Node {
	if flags := m.Named(moduleFlags); flags != nil {
		return flags.Nodes
	}
	return nil
}

func isSummary(flag *ir.Node) bool {
	operands := flag.Operands()
	return len(operands) == 3 && operands[1].String() == summaryFlag
}

func otherFlags(m *ir.Module) []*ir.Node {
	return slices.DeleteFunc(slices.Clone(flagsOf(m)), isSummary)
}

// WithoutSummary returns a fork of a module that has its other flags.
func WithoutSummary(m *ir.Module) *ir.Module {
	bare := m.Fork()
	bare.SetNamed(moduleFlags, otherFlags(m))
	return bare
}

func setSummary(m *ir.Module, summary *ir.Node) {
	flags := otherFlags(m)
	m.SetNamed(moduleFlags, append(flags, ir.NewNode(`!{i32 1, !"`+summaryFlag+`", !?}`, summary)))
}

// summaryBuilder takes each entry count and each arm's count for one of the profile's counters.
type summaryBuilder struct {
	counts                []uint64
	maxEntry, maxInternal uint64
	functions             int
}

func (b *summaryBuilder) add(kind SiteKind, counts []uint64) {
	b.counts = append(b.counts, counts...)
	if kind == Entry {
		b.functions++
		b.maxEntry = max(b.maxEntry, counts[0])
	} else if len(counts) > 0 {
		b.maxInternal = max(b.maxInternal, slices.Max(counts))
	}
}

func (b *summaryBuilder) node() *ir.Node {
	number := func(name string, n uint64) *ir.Node { return ir.NewNode(fmt.Sprintf(`!{!"%s", i64 %d}`, name, n)) }
	return tuple(
		ir.NewNode(`!{!"ProfileFormat", !"InstrProf"}`),
		number("TotalCount", Sum(b.counts)),
		number("MaxCount", max(b.maxEntry, b.maxInternal)),
		number("MaxInternalCount", b.maxInternal),
		number("MaxFunctionCount", b.maxEntry),
		number("NumCounts", uint64(len(b.counts))),
		number("NumFunctions", uint64(b.functions)),
		ir.NewNode(`!{!"DetailedSummary", !?}`, tuple(b.cutoffs()...)),
	)
}

func (b *summaryBuilder) cutoffs() []*ir.Node {
	slices.Sort(b.counts)
	slices.Reverse(b.counts)
	total := Sum(b.counts)
	var nodes []*ir.Node
	var covered, least uint64
	taken := 0
	for _, share := range []uint64{
		10_000, 100_000, 200_000, 300_000, 400_000, 500_000, 600_000, 700_000, 800_000, 900_000,
		950_000, hotCutoff, 999_000, 999_900, 999_990, coldCutoff,
	} {
		wanted := max(MulDiv(total, share, cutoffScale), min(total, 1))
		// Equal counts are taken together.
		for taken < len(b.counts) && (covered < wanted || taken > 0 && b.counts[taken] == least) {
			least = b.counts[taken]
			covered += least
			taken++
		}
		nodes = append(nodes, ir.NewNode(fmt.Sprintf("!{i32 %d, i64 %d, i32 %d}", share, least, taken)))
	}
	return nodes
}

func tuple(nodes ...*ir.Node) *ir.Node {
	return ir.NewNode("!{"+strings.TrimSuffix(strings.Repeat(ir.NodeHole+", ", len(nodes)), ", ")+"}", nodes...)
}
