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

	"weighbridge/internal/llvm/record"
	"weighbridge/internal/proc"
	"weighbridge/internal/runlog"
)

var (
	// makesNoCode matches the flags that spare asking the driver.
	makesNoCode = regexp.MustCompile(`^(-E|-M|-MM|-###|-cc1.*|-fsyntax-only|--version|--?help.*|--?print-.*|-dump(machine|version))$`)
	// probe matches the files with which autoconf, CMake and Meson try a compiler out.
	probe = regexp.MustCompile(`/conftest[^/]*$|/CMakeFiles/(CMakeScratch|CMakeTmp|_CMakeLTOTest[^/]*|[\d.]+/CompilerId[^/]*)/|/meson-private/`)
)

// planClang reports whether a command of clang is to be recorded, and says how.
func (c *compilation) planClang(ctx context.Context, args []string) bool {
	if slices.ContainsFunc(c.Args, makesNoCode.MatchString) || slices.ContainsFunc(c.Args, isUnreadResponseFile) {
		return false
	}
	jobs, err := askDriver(ctx, c.Tool.Path, c.Dir, args)
	if err != nil || len(jobs) == 0 {
		return false // clang will say what is wrong
	}
	compiles, link := c.describeJobs(jobs)
	if compiles == nil && link == nil || probe.MatchString(c.Output) || probe.MatchString(c.Input) {
		return false
	}
	compiles = slices.DeleteFunc(compiles, func(j job) bool { return !j.mayHaveProfile() })
	linksBitcode := link != nil && link.hasJoined("-plugin", "--lto", "--thinlto")
	linker, isLLD := "", false
	if link != nil {
		linker, isLLD = link.lld()
	}
	if len(compiles) == 0 && !isLLD && !linksBitcode {
		return true // the record has no pipeline, and replaces one that had
	}
	if err := c.useLLVM(ctx, c.binOfClang(jobs)); err != nil {
		if len(compiles) > 0 || linksBitcode {
			c.fail(runlog.NoRecorder, err)
		}
		return true
	}
	if !isLLD || filepath.Dir(linker) != filepath.Dir(c.llvm.Opt) {
		if linksBitcode {
			c.fail(runlog.NoRecorder, fmt.Errorf("%s is not the lld of %v: link with -fuse-ld=lld", link[0], c.llvm))
		}
		link = nil
	}
	c.plan.describe = func(call *record.Call) runlog.Pipeline { return c.describeInClang(call, compiles, link) }
	if !c.options.Count && !c.options.Feed && slices.ContainsFunc(compiles, job.keepsCommandLine) {
		c.plan.aside = func(ctx context.Context) error { return c.compileAside(ctx, compiles) }
	} else {
		c.plan.args, c.plan.env = c.withRecorder(args, len(compiles) > 0, link != nil), []string{"CCACHE_DISABLE=1"}
	}
	return true
}

// isUnreadResponseFile reports whether a word names one that can be read only once, such as a pipe.
func isUnreadResponseFile(word string) bool {
	path, named := strings.CutPrefix(word, "@")
	info, err := os.Stat(path)
	return named && err == nil && !info.Mode().IsRegular()
}

// describeJobs says in the record what the jobs read and make, and returns those that may run a pipeline.
func (c *compilation) describeJobs(jobs []job) (compiles []job, link job) {
	for _, j := range jobs {
		if j.optimizes() {
			compiles = append(compiles, j)
		}
		if output := j.value("-o"); output != "" {
			c.Output = c.absolute(output)
		}
	}
	if last := jobs[len(jobs)-1]; !last.isClang() && last.has("-m") && last.has("-o") {
		link = last
	}
	if c.Input = c.Output; len(compiles) > 0 {
		c.Input = c.absolute(compiles[0].source())
		c.Source = stamp(c.Input)
	}
	return compiles, link
}

// binOfClang returns the directory of the real clang, which may stand behind a link or a script.
func (c *compilation) binOfClang(jobs []job) string {
	path := c.Tool.Path
	if jobs[0].isClang() {
		path = jobs[0][0]
	}
	resolved, _ := filepath.EvalSymlinks(path) // without it, the path will do
	return filepath.Dir(cmp.Or(resolved, path))
}

func (c *compilation) withRecorder(args []string, compiles, links bool) []string {
	var flags []string
	if compiles {
		flags = append(flags, "-Xclang", "-fpass-plugin="+c.plugin)
	}
	if links {
		// ThinLTO's cache would skip pipelines, and would hand counted code to later builds.
		flags = append(flags, "-Xlinker", "--load-pass-plugin="+c.plugin, "-Xlinker", "--thinlto-cache-dir=")
	}
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	return slices.Concat(args[:end], flags, args[end:])
}

func (c *compilation) compileAside(ctx context.Context, compiles []job) (err error) {
	for _, j := range compiles {
		err = errors.Join(err, c.recordAside(ctx, proc.Command{Args: append(j.withoutOutput(), "-fpass-plugin="+c.plugin)}))
	}
	return err
}

// mergedModule is what LLVM calls the module of full LTO.
const mergedModule = "ld-temp.o"

func (c *compilation) describeInClang(call *record.Call, compiles []job, link job) runlog.Pipeline {
	at := slices.IndexFunc(compiles, func(j job) bool { return j.source() == call.Identifier })
	if at < 0 && link != nil {
		level, _ := link.joined("-plugin-opt=O")
		if chosen, found := link.joined("--lto-O"); found {
			level = chosen
		}
		if call.Identifier == mergedModule {
			return runlog.Pipeline{Stage: runlog.BackEnd, Source: c.Output, Passes: passesAt("lto", cmp.Or(level, "2"))}
		}
		return runlog.Pipeline{Stage: runlog.BackEnd, Source: c.absolute(call.Source), Passes: passesAt("thinlto", cmp.Or(level, "2"))}
	}
	j := compiles[max(at, 0)]
	level, _ := j.joined("-O")
	stage, family := runlog.Compile, "default"
	switch lto, usesLTO := j.joined("-flto="); {
	case j.hasJoined("-fthinlto-index="):
		stage, family = runlog.BackEnd, "thinlto"
	case lto == "thin":
		stage, family = runlog.PreLink, "thinlto-pre-link"
	case usesLTO:
		stage, family = runlog.PreLink, "lto-pre-link"
	case j.has("-emit-llvm", "-emit-llvm-bc"):
		stage = runlog.PreLink
	}
	return runlog.Pipeline{Stage: stage, Source: c.absolute(call.Source), Passes: passesAt(family, cmp.Or(level, "0"))}
}

// passesAt names a default pipeline, given what follows -O.
func passesAt(family, level string) string {
	switch level {
	case "0", "1", "2", "3", "s", "z":
	case "g":
		level = "1"
	default:
		level = "3"
	}
	return family + "<O" + level + ">"
}
