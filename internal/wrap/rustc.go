package wrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"weighbridge/internal/llvm/record"
	"weighbridge/internal/proc"
	"weighbridge/internal/runlog"
)

// crate is a command of rustc, as options and their values.
type crate []rustOption

type rustOption struct {
	name, value string   // "--emit", "-Copt-level"; the input has no name
	words       []string // as they came
}

var rustTakesValue = regexp.MustCompile(`^(-[CZLloAWDF]|--(cfg|check-cfg|crate-(name|type)|edition|emit|print|out-dir|explain|target|allow|warn|force-warn|deny|forbid|` +
	`cap-lints|codegen|extern|sysroot|error-format|json|color|diagnostic-width|remap-path-(prefix|scope)))$`)

// readCrate reads arguments. Each line of a response file is one.
func readCrate(args []string) (c crate) {
	var words []string
	for _, arg := range args {
		if text, err := readRegular(strings.TrimPrefix(arg, "@")); strings.HasPrefix(arg, "@") && err == nil {
			words = append(words, strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")...)
		} else {
			words = append(words, arg)
		}
	}
	for len(words) > 0 {
		o := rustOption{name: words[0], words: words[:1]}
		switch {
		case rustTakesValue.MatchString(o.name) && len(words) > 1:
			o.value, o.words = words[1], words[:2]
		case strings.HasPrefix(o.name, "--"):
			o.name, o.value, _ = strings.Cut(o.name, "=")
		case strings.HasPrefix(o.name, "-") && len(o.name) > 1:
			o.name, o.value = o.name[:2], o.name[2:]
		default:
			o.name, o.value = "", o.name
		}
		switch o.name {
		case "-C", "--codegen":
			key, value, _ := strings.Cut(o.value, "=")
			o.name, o.value = "-C"+strings.ReplaceAll(key, "_", "-"), value
		case "-O":
			o.name, o.value = "-Copt-level", "3"
		}
		c, words = append(c, o), words[len(o.words):]
	}
	return c
}

func (c crate) lookup(name string) (value string, found bool) {
	for _, o := range slices.Backward(c) {
		if o.name == name {
			return o.value, true
		}
	}
	return "", false
}

func (c crate) value(name string) string {
	value, _ := c.lookup(name)
	return value
}

func (c crate) has(names ...string) bool {
	return slices.ContainsFunc(c, func(o rustOption) bool { return slices.Contains(names, o.name) })
}

// without returns the words of the command, less some options.
func (c crate) without(names ...string) (words []string) {
	for _, o := range c {
		if !slices.Contains(names, o.name) {
			words = append(words, o.words...)
		}
	}
	return words
}

var (
	emitsCode    = regexp.MustCompile(`(^|,)(link|obj|asm)\b`)
	emitsOneFile = regexp.MustCompile(`(^|,)(obj|asm|llvm-ir|llvm-bc)\b`)
)

// ships reports whether the command makes optimised code, and not for cargo's own use.
func (c crate) ships() bool {
	input, level := c.value(""), cmp.Or(c.value("-Copt-level"), "0")
	forCargo := strings.HasPrefix(c.value("--crate-name"), "build_script_") || c.value("--crate-type") == "proc-macro"
	return input != "" && input != "-" && level != "0" && !forCargo && !c.has("--print") && emitsCode.MatchString(cmp.Or(c.value("--emit"), "link"))
}

// hasBackEnd reports whether each module is optimised again, by this rustc or by a later link.
func (c crate) hasBackEnd() bool {
	isOff := func(value string) bool { return slices.Contains([]string{"off", "no", "n", "false"}, value) }
	if value, found := c.lookup("-Clinker-plugin-lto"); found && !isOff(value) {
		return true
	}
	if value, found := c.lookup("-Clto"); found {
		return !isOff(value) && c.value("--crate-type") != "lib" && c.value("--crate-type") != "rlib"
	}
	units := c.value("-Ccodegen-units")
	needsOneUnit := units == "" && emitsOneFile.MatchString(c.value("--emit"))
	return units != "1" && !needsOneUnit // ThinLTO among the crate's own units
}

// planRustc reports whether a command of rustc is to be recorded, and says how.
func (c *compilation) planRustc(ctx context.Context, args []string) bool {
	cr := readCrate(args)
	if !cr.ships() {
		return false
	}
	c.Args, c.Input = cr.without(), c.absolute(cr.value(""))
	// Cargo's suffix changes with the flags, and a build with other flags takes the place of this one.
	c.Source, c.Output = stamp(c.Input), c.absolute(cmp.Or(cr.value("-o"), filepath.Join(cr.value("--out-dir"), cr.value("--crate-name"))))
	if cr.has("--test") {
		c.Output += ".test"
	}
	if !cr.has("-Cprofile-use") {
		return true
	}
	if err := c.useLLVMOfRustc(ctx); err != nil {
		c.fail(runlog.NoRecorder, err)
		return true
	}
	c.plan.describe = func(call *record.Call) runlog.Pipeline { return c.describeInRustc(call, cr) }
	// Only a compiler that takes itself for a nightly one loads plugins. The flag changes the crate's hash, and so its files.
	nightly := "RUSTC_BOOTSTRAP=" + cmp.Or(os.Getenv("RUSTC_BOOTSTRAP"), cr.value("--crate-name"), "1")
	plugin := func() []string { // it starts a compiler, which a replayed crate is spared
		return append(c.keepMangling(ctx, cr), "-Zllvm-plugins="+c.plugin)
	}
	switch {
	case !c.sharesLLVM(ctx):
		c.plan.describe = func(*record.Call) runlog.Pipeline {
			return runlog.Pipeline{Stage: runlog.Compile, Source: c.Input, Passes: passesAt("default", cr.value("-Copt-level")), Replayed: true}
		}
		c.plan.aside = func(ctx context.Context) error { return c.replayCrate(ctx, cr) }
	case c.options.Count || c.options.Feed:
		c.plan.args, c.plan.env = append(cr.without("-Cincremental"), plugin()...), []string{nightly}
	default:
		c.plan.aside = func(ctx context.Context) error {
			return c.inScratch(cr, func(command proc.Command, _ string) error {
				command.Args, command.Env = append(command.Args, plugin()...), append(command.Env, nightly)
				return c.recordAside(ctx, command)
			})
		}
	}
	return true
}

// keepMangling returns the flags that make a nightly compiler name functions as this one does, and so as the profile has them.
func (c *compilation) keepMangling(ctx context.Context, cr crate) []string {
	if cr.has("-Csymbol-mangling-version", "-Cinstrument-coverage") {
		return nil
	}
	code, _ := proc.Command{ // a compiler that fails here will say why when it runs
		Args:  []string{c.Tool.Path, "--crate-type=lib", "--crate-name=probe", "--emit=llvm-ir=-", "-"},
		Stdin: strings.NewReader("pub fn f() {}"), Timeout: time.Minute,
	}.Output(ctx)
	if !strings.Contains(string(code), "@_ZN5probe1f") {
		return nil
	}
	return []string{"-Zunstable-options", "-Csymbol-mangling-version=legacy"}
}

var llvmOfRustc = regexp.MustCompile(`LLVM version: (\d+)`)

// useLLVMOfRustc picks the release of LLVM that rustc has, or else the newest, which reads older bitcode.
func (c *compilation) useLLVMOfRustc(ctx context.Context) error {
	banner, err := proc.Command{Args: []string{c.Tool.Path, "-vV"}, Timeout: time.Minute}.Output(ctx)
	if err != nil {
		return err
	}
	if major := llvmOfRustc.FindSubmatch(banner); major != nil && c.useLLVM(ctx, string(major[1])) == nil {
		return nil
	}
	return c.useLLVM(ctx, "")
}

var loadedLLVM = regexp.MustCompile(`libLLVM\S* => (.*) \(0x`)

// sharesLLVM reports whether rustc loads the very library that the recorder was compiled for.
func (c *compilation) sharesLLVM(ctx context.Context) bool {
	loaded, _ := proc.Command{Args: []string{c.Tool.Path}, Env: []string{"LD_TRACE_LOADED_OBJECTS=1"}, Timeout: time.Minute}.Output(ctx) // no answer is a no
	library := loadedLLVM.FindSubmatch(loaded)
	return library != nil && slices.ContainsFunc(c.llvm.SharedLibraries(), func(path string) bool { return sameFile(path, string(library[1])) })
}

// inScratch hands use a command that compiles the crate into a temporary directory.
func (c *compilation) inScratch(cr crate, use func(command proc.Command, dir string) error) error {
	dir, err := os.MkdirTemp("", "weighbridge-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var kinds []string
	for kind := range strings.SplitSeq(cmp.Or(cr.value("--emit"), "link"), ",") {
		kind, _, _ = strings.Cut(kind, "=")
		kinds = append(kinds, kind)
	}
	args := cr.without("-o", "--out-dir", "--emit", "--json", "--error-format", "-Cincremental", "-Csave-temps")
	return use(proc.Command{
		Args: slices.Concat([]string{c.Tool.Path}, args, []string{"--out-dir", dir, "--emit", strings.Join(kinds, ",")}),
		Env:  []string{"CARGO_MAKEFLAGS=", "MAKEFLAGS=", "MFLAGS="}, // the job server's descriptors are not passed on
	}, dir)
}

// replayCrate has rustc save each unit as LLVM gets it, and runs opt's pipeline of the same level on that.
func (c *compilation) replayCrate(ctx context.Context, cr crate) error {
	return c.inScratch(cr, func(command proc.Command, dir string) error {
		command.Args = append(command.Args, "-Csave-temps")
		if err := command.Run(ctx); err != nil {
			return err
		}
		entries, err := os.ReadDir(dir)
		entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.HasSuffix(e.Name(), ".no-opt.bc") })
		if err == nil && len(entries) == 0 {
			return fmt.Errorf("%s saved no bitcode", c.Tool.Path)
		}
		passes, _ := c.llvm.Spell(passesAt("default", cr.value("-Copt-level")))
		for _, unit := range entries {
			err = errors.Join(err, c.recordAside(ctx, proc.Command{Args: []string{
				c.llvm.Opt, "-load-pass-plugin=" + c.plugin, "-passes=" + passes, "-pgo-kind=pgo-instr-use-pipeline",
				"-profile-file=" + cr.value("-Cprofile-use"), "-disable-output", filepath.Join(dir, unit.Name()),
			}}))
		}
		return err
	})
}

func (c *compilation) describeInRustc(call *record.Call, cr crate) runlog.Pipeline {
	stage, family := runlog.Compile, "default"
	switch lto, usesLTO := cr.lookup("-Clto"); {
	case call.Resumed && usesLTO && lto != "thin":
		stage, family = runlog.BackEnd, "lto"
	case call.Resumed:
		stage, family = runlog.BackEnd, "thinlto"
	case cr.hasBackEnd():
		stage, family = runlog.PreLink, "thinlto-pre-link"
	}
	return runlog.Pipeline{Stage: stage, Source: c.Input, Passes: passesAt(family, cr.value("-Copt-level"))}
}
