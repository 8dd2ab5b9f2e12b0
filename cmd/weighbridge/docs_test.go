package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"weighbridge/internal/testkit"
)

func manualPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(testkit.Path(t, "docs/*.md"))
	if err != nil {
		t.Fatal(err)
	}
	return append(pages, testkit.Path(t, "README.md"))
}

// TestCommandsInTheManualRun runs the lines of each page's `sh` blocks, in order, beside a copy
// of examples/. A line must succeed, unless it ends in a comment that names another status.
func TestCommandsInTheManualRun(t *testing.T) {
	block, status := regexp.MustCompile("(?s)```sh\n(.*?)```"), regexp.MustCompile(`# .*status (\d)`)
	for _, page := range manualPages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS(testkit.Path(t, "examples"))); err != nil {
				t.Fatal(err)
			}
			for _, match := range block.FindAllStringSubmatch(testkit.ReadFile(t, page), -1) {
				for line := range strings.Lines(strings.ReplaceAll(match[1], "\\\n", "")) {
					command := exec.CommandContext(t.Context(), "sh", "-c", line)
					switch command.Dir = dir; {
					case strings.HasPrefix(line, "make test"), strings.HasPrefix(line, "make dist"), strings.HasPrefix(line, "go install "):
						continue // make runs this test; installing has tests of its own
					case strings.HasPrefix(line, "go run "):
						command.Dir = testkit.Path(t, ".")
					}
					want := 0
					if named := status.FindStringSubmatch(line); named != nil {
						want = int(named[1][0] - '0')
					}
					output, err := command.CombinedOutput()
					if err != nil && !errors.As(err, new(*exec.ExitError)) || command.ProcessState.ExitCode() != want {
						t.Fatalf("%s%v, want status %d\n%s", line, err, want, output)
					}
				}
			}
		})
	}
}

func TestLinksInTheManualLeadSomewhere(t *testing.T) {
	link := regexp.MustCompile(`\]\(([^):#]+)(#[^)]*)?\)`)
	for _, page := range manualPages(t) {
		for _, match := range link.FindAllStringSubmatch(testkit.ReadFile(t, page), -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), match[1])); err != nil {
				t.Errorf("%s: %v", filepath.Base(page), err)
			}
		}
	}
}

func TestEveryCommandHasAnExampleAndEveryFlagIsInTheManual(t *testing.T) {
	var manual strings.Builder
	for _, page := range manualPages(t) {
		manual.WriteString(testkit.ReadFile(t, page))
	}
	// A name counts only if it stands whole: neither --time-limit nor --reduce-time is --time.
	mentioned := map[string]bool{}
	for _, match := range regexp.MustCompile(`(?:^|[^\w-])(--?\w[\w-]*)`).FindAllStringSubmatch(manual.String(), -1) {
		mentioned[match[1]] = true
	}
	for _, cmd := range allCommands() {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("`%s --help` has no example", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden && !mentioned["--"+f.Name] {
				t.Errorf("the manual does not mention --%s of %s", f.Name, cmd.CommandPath())
			}
		})
	}
	newOptFlags().set.VisitAll(func(f *flag.Flag) {
		if !mentioned["-"+f.Name] {
			t.Errorf("the manual does not mention -%s of weighbridge opt", f.Name)
		}
	})
}
