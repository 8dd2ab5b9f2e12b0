package load

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"slices"
	"strings"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// The passes that read a profile.
const (
	counterPass = "pgo-instr-use"
	samplePass  = "sample-profile"
)

// Use says how a pass of clang's pipeline gave a module its profile. What clang does next is the rest of that pipeline.
type Use struct {
	Pass    string   // that read the profile; empty if the front end did
	Level   string   // of the pipeline: "O2"
	Prelude string   // passes that clang runs in front of opt's default pipeline, each with its comma
	Coda    string   // likewise, behind it
	Flags   []string // that put the pass into opt's default pipelines, but for -profile-file
	Path    string   // of the profile
	Indexed []byte   // if set, the profile itself, since Path was temporary
	// Input is the module that the pipeline started from. It is empty if several were linked after they got the profile.
	Input string
}

func (l *loader) level() string { return cmp.Or(l.Level, "O2") }

func (l *loader) newUse(t *toolchain.Toolchain, pass, level, input string) *Use {
	use := &Use{Pass: pass, Level: level, Path: l.profile.path, Indexed: l.profile.indexed, Input: input}
	switch pass {
	case counterPass:
		use.Flags = []string{"-pgo-kind=pgo-instr-use-pipeline"}
	case samplePass:
		use.Flags = []string{"-pgo-kind=pgo-sample-use-pipeline"}
	}
	use.Flags = append(use.Flags, l.profile.llvmFlags...)
	for _, flag := range l.CFlags {
		if file, found := strings.CutPrefix(flag, "-fprofile-remapping-file="); found {
			use.Flags = append(use.Flags, "-profile-remapping-file="+file)
		}
	}
	if t.Major >= 19 && strings.Contains(input, "!DILocalVariable(") {
		use.Prelude = "function(declare-to-assign),"
	}
	if pass == samplePass && slices.Contains(l.CFlags, "-fpseudo-probe-for-profiling") {
		use.Prelude, use.Flags = use.Prelude+"pseudo-probe,", append(use.Flags, "-no-discriminators")
		use.Coda = ",pseudo-probe-update"
	}
	return use
}

var passedToLLVM = regexp.MustCompile(`"-mllvm" "(-[^"\\]*)"`)

// askDriver returns the flags that clang would give to LLVM. They differ between releases: 22 infers the gaps in samples.
func (l *loader) askDriver(ctx context.Context) (flags []string) {
	_, clang, err := l.tool("clang", "")
	if err != nil {
		return nil
	}
	args := slices.Concat([]string{clang, "-###", "-" + l.level(), "-x", "c"}, l.CFlags, []string{"-S", "-emit-llvm", os.DevNull})
	if l.profile.sampled {
		args = append(args, "-fprofile-sample-use="+l.profile.path)
	}
	var stderr proc.Capped
	_ = proc.Command{Args: args, Stderr: &stderr}.Run(ctx) // what clang dislikes, it says when it compiles
	for _, match := range passedToLLVM.FindAllStringSubmatch(stderr.String(), -1) {
		flags = append(flags, match[1])
	}
	return flags
}

func (l *loader) noteUse(use *Use) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.use != nil {
		use.Input = ""
	}
	l.use = use
}

// TuningFlags returns the flags under which opt's default pipeline treats loops as clang's does, given clang's flags.
func TuningFlags(level string, cflags []string) (flags []string) {
	chosen := func(feature string, usual bool) bool {
		for _, flag := range cflags {
			usual = flag == "-f"+feature || usual && flag != "-fno-"+feature
		}
		return usual
	}
	if !chosen("unroll-loops", level != "O1") {
		flags = append(flags, "-disable-loop-unrolling", "-interleave-loops=false")
	}
	if !chosen("vectorize", true) {
		flags = append(flags, "-force-vector-width=1")
	}
	if !chosen("slp-vectorize", true) {
		flags = append(flags, "-vectorize-slp=false")
	}
	return flags
}
