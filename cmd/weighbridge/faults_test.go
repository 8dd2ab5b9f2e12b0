package main

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"

	"weighbridge/internal/finding"
	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

// TestInputsThatOnceMisledACheck runs the rows of testdata/faults/INDEX.tsv. Each check must reach its end with
// no count outside its bounds, and do what the `expect` column says:
//
//	quiet        end with status 0
//	sound        claim no miscompile
//	steady       do so several times in a row
//	clean        have no finding of any verdict
//	bug SITE     blame a pass for a site of that kind
//	listed WORD  have a finding of that kind or site
//	says TEXT    print TEXT
func TestInputsThatOnceMisledACheck(t *testing.T) {
	const steadyTries = 5
	for _, row := range strings.Split(strings.TrimSpace(testkit.ReadFile(t, "testdata/faults/INDEX.tsv")), "\n")[1:] {
		fields := strings.Split(row, "\t")
		group, file, arguments, why := fields[0], fields[1], fields[2], fields[4]
		expect, value, _ := strings.Cut(fields[3], " ")
		t.Run(group+"/"+file, func(t *testing.T) {
			t.Parallel()
			tries := 1
			if expect == "steady" {
				tries = steadyTries
			}
			for range tries {
				if result := checkFault(t, file, arguments); !result.meets(expect, value) {
					t.Fatalf("check %s %s is not %s: %s\nstatus %d\n%s", file, arguments, fields[3], why, result.status, result.printed)
				}
			}
		})
	}
}

type faultResult struct {
	status   int
	findings []*finding.Finding
	printed  string
}

func checkFault(t *testing.T, file, arguments string) faultResult {
	t.Helper()
	words, err := shlex.Split(arguments)
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), "weighbridge", append([]string{"check", file, "--format", "json"}, words...)...)
	command.Dir, command.Stdout, command.Stderr = testkit.Path(t, "testdata/faults"), &stdout, &stderr
	if err := command.Run(); err != nil && command.ProcessState.ExitCode() != 1 {
		t.Fatalf("%v\n%s", err, &stderr)
	}
	var document report.Document
	if err := json.Unmarshal(stdout.Bytes(), &document); err != nil {
		t.Fatal(err)
	}
	if document.Unsound > 0 || document.Partial {
		t.Fatalf("the check is unsound or partial:\n%s", &stdout)
	}
	return faultResult{command.ProcessState.ExitCode(), document.Findings, stdout.String() + stderr.String()}
}

func (r faultResult) meets(expect, value string) bool {
	has := func(holds func(*finding.Finding) bool) bool { return slices.ContainsFunc(r.findings, holds) }
	switch expect {
	case "quiet":
		return r.status == 0
	case "sound", "steady":
		return !has(func(f *finding.Finding) bool { return f.Kind == finding.Behavior })
	case "clean":
		return len(r.findings) == 0
	case "bug":
		return has(func(f *finding.Finding) bool { return f.Step > 0 && f.IsBug() && string(f.Site) == value })
	case "listed":
		return has(func(f *finding.Finding) bool { return string(f.Kind) == value || string(f.Site) == value })
	case "says":
		return strings.Contains(r.printed, value)
	}
	return false
}
