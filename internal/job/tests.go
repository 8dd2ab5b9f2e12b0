package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"weighbridge/internal/bug"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/lit"
	"weighbridge/internal/llvm/load"
	"weighbridge/internal/llvm/replay"
	"weighbridge/internal/llvm/toolchain"
)

// CheckSuite is CheckClaims for each command in the logs, each of the files, and each .ll file in the other
// directories, on its own. An empty pipeline stands for each command's own, and for those of each file's RUN: lines.
func (j *Job) CheckSuite(ctx context.Context, paths []string, pipeline string) (*finding.Report, error) {
	s, err := j.newSuite(ctx, paths, pipeline)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.checkAll(ctx, paths)
}

func (s *suite) checkAll(ctx context.Context, paths []string) (*finding.Report, error) {
	report, checkErr := s.check(ctx)
	if report == nil {
		return nil, checkErr
	}
	if err := s.checkBuild(ctx, report); errors.As(err, new(*bug.Panic)) {
		checkErr = errors.Join(checkErr, err)
	} else if err != nil {
		return nil, err
	}
	if err := s.conclude(report, paths); err != nil {
		return nil, cmp.Or(checkErr, err)
	}
	return report, checkErr
}

func (j *Job) newSuite(ctx context.Context, paths []string, pipeline string) (_ *suite, err error) {
	s := &suite{job: j, pipeline: pipeline, replayers: map[string]*replayer{}, tests: map[string]bool{}, roots: lit.Roots{}}
	defer func() {
		if err != nil {
			s.close()
		}
	}()
	if err := j.tryProfile(ctx); err != nil {
		return nil, err
	}
	for _, path := range paths {
		add := s.addTests
		if IsLog(path) {
			add = s.addLog
		} else if IsDatabase(path) {
			add = s.addDatabase
		}
		if err := add(ctx, path, s.roots); err != nil {
			return nil, err
		}
	}
	if len(s.files)+len(s.units) == 0 {
		return nil, fmt.Errorf("there is no .ll file in %s", paths[0])
	}
	return s, nil
}

func (s *suite) close() {
	for _, dir := range s.temporary {
		_ = os.RemoveAll(dir) // the report matters more
	}
}

// tryProfile keeps a profile that cannot be read from being a reason to skip each file.
func (j *Job) tryProfile(ctx context.Context) error {
	if j.Profile == "" {
		return nil
	}
	_, err := load.Contents(ctx, "these files", nil, load.Options{
		Profile: j.Profile, Toolchain: func() (*toolchain.Toolchain, error) { return j.LLVM.Toolchain(ctx) },
	})
	return err
}

// conclude adds what the user should know of the whole, or returns why nothing could be done.
func (s *suite) conclude(report *finding.Report, paths []string) error {
	files := report.Files
	skippedFor := func(reason string) int {
		return slices.IndexFunc(files.Skipped, func(skip finding.Skip) bool { return skip.Reason == reason })
	}
	if namedOneFile := len(s.files) == 1 && s.files[0].name == paths[0]; (namedOneFile || IsDatabase(paths[0])) && files.Checked == 0 {
		return s.job.refusal(files.Skipped[0])
	}
	if at := skippedFor(optGone); at >= 0 && files.Checked == 0 {
		return errors.New("the log's opt cannot be run, so name one with --opt: " + files.Skipped[at].Detail)
	}
	if !s.job.Inject && skippedFor(finding.NoProfile) >= 0 {
		report.Notes = append(report.Notes, "--inject makes up a profile for the files that have none.")
	}
	if files.Incomplete > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("The log is incomplete: it lacks %d of its commands. Run them again to replace their records.", files.Incomplete))
	}
	return nil
}

func (j *Job) refusal(skip finding.Skip) error {
	hint := "; give -O1, -O2, -O3 or --passes PIPELINE"
	switch {
	case skip.Reason == finding.NoProfile:
		hint = j.injectHint()
	case skip.Detail != "":
		hint = ": " + skip.Detail
	case skip.Reason == finding.NoFunction:
		hint = ""
	}
	return fmt.Errorf("cannot check %s: %s%s", skip.File, skip.Reason, hint)
}

// addTests adds a file, or the tests in a directory.
func (s *suite) addTests(ctx context.Context, path string, roots lit.Roots) error {
	names, err := lit.Find(path)
	if err != nil {
		return err
	}
	r := s.replayer(ctx, "")
	if r.err != nil {
		return r.err
	}
	if s.features == nil {
		if s.features, err = lit.FeaturesOf(ctx, r.opt.LLVM); err != nil {
			return err
		}
	}
	for _, name := range names {
		base := path
		if name == path {
			base = "."
		}
		if !s.tests[filepath.Clean(name)] {
			s.tests[filepath.Clean(name)] = true
			s.files = append(s.files, suiteFile{name: name, key: keyOf(name, base, roots), commands: func() []command { return s.commandsOfTest(name, r) }})
		}
	}
	return nil
}

// keyOf spells a file from the root of its lit suite or, if it lies in none, from base.
func keyOf(name, base string, roots lit.Roots) string {
	path, _ := filepath.Abs(name) // if that fails, so does Rel
	base, _ = filepath.Abs(base)
	if key, err := filepath.Rel(cmp.Or(roots.Of(filepath.Dir(path)), base), path); err == nil && filepath.IsLocal(key) {
		return key
	}
	return cmp.Or(path, name)
}

func (s *suite) commandsOfTest(name string, r *replayer) (commands []command) {
	data, err := lit.ReadFile(name)
	if err != nil {
		return []command{{skip: skipFor("cannot be read", err)}}
	}
	if s.pipeline != "" {
		whole := func(string) replay.File { return func(context.Context) ([]byte, error) { return data, nil } }
		return []command{{plan: r.opt.Plan(replay.Command{Open: whole}), replayer: r, inject: s.job.Inject}}
	}
	text, err := ir.DecodeText(data)
	if err != nil {
		text = string(data) // opt may read it all the same
	}
	test := lit.Read(name, text, r.opt, s.features)
	if test.Reason != "" {
		return []command{{skip: &skipError{reason: test.Reason, detail: test.Detail}}}
	}
	for _, plan := range test.Plans {
		commands = append(commands, command{plan: plan, replayer: r, inject: s.job.Inject, mayFail: test.MayFail})
	}
	return commands
}
