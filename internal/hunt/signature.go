package hunt

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/llvm/toolchain"
)

// Crash is the kind of a group in which the optimiser itself fails.
const Crash finding.Kind = "crash"

// Signature is what the findings of a group have in common: their cause and their verdict. It holds no name, count or version.
type Signature struct {
	Pass    string          `json:"pass"`
	Kind    finding.Kind    `json:"kind"`
	Verdict finding.Verdict `json:"verdict"`
	Shape   string          `json:"shape"` // what the step did to the site, in words
}

// ID names the group in every database.
func (s Signature) ID() string {
	return fmt.Sprintf("%.5x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", s.Pass, s.Kind, s.Verdict, s.Shape)))
}

// example is what the store keeps of a group's best finding.
type example struct {
	Signature
	Finding *finding.Finding `json:"finding,omitempty"` // nil for a crash
}

// waivedMark follows a group's id where the store keeps its waived findings, so that they count for no bug.
const waivedMark = "-waived"

// groupFindings are the findings of one check in one group.
type groupFindings struct {
	example      // that in the smallest function
	size     int // of that function, in instructions
	findings int
}

// group sorts findings by their keys in the store. Those of step 0 are no pass's doing, and are left out.
func group(findings []*finding.Finding) map[string]*groupFindings {
	groups := map[string]*groupFindings{}
	for _, f := range findings {
		if f.Step == 0 {
			continue
		}
		signature := Signature{Pass: f.Pass, Kind: f.Kind, Verdict: f.Verdict, Shape: f.Shape}
		key := signature.ID()
		if f.Waived != "" {
			key += waivedMark
		}
		g := groups[key]
		if g == nil {
			g = new(groupFindings)
			groups[key] = g
		}
		if g.findings++; g.Finding == nil || f.FunctionSize < g.size {
			g.example, g.size = example{signature, f}, f.FunctionSize
		}
	}
	return groups
}

var (
	runningPass = regexp.MustCompile(`Running pass ["']([\w-]+)`)
	complaint   = regexp.MustCompile("Assertion .*failed|UNREACHABLE executed|LLVM ERROR: .*")
	particulars = regexp.MustCompile(`0x[0-9a-f]+|\d+|[@%][\w.$-]+`)
)

// crashSignature takes the innermost pass from opt's stack dump, and its complaint without names and numbers.
func crashSignature(e *toolchain.OptError) Signature {
	s := Signature{Pass: "opt", Kind: Crash, Shape: "dies without a message"}
	if passes := runningPass.FindAllStringSubmatch(e.Message, -1); passes != nil {
		s.Pass = passes[len(passes)-1][1]
	}
	if text := complaint.FindString(e.Message); text != "" {
		s.Shape = fmt.Sprintf("%.200s", strings.TrimSpace(particulars.ReplaceAllString(text, "_")))
	}
	if e.Failure == toolchain.TimedOut {
		s.Shape = "does not end"
	}
	return s
}
