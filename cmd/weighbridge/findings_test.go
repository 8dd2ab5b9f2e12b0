package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

// catalogueRow spells the first columns of a finding's row in docs/llvm-findings.md.
func catalogueRow(file string, f *finding.Finding) string {
	claimed, formula := map[finding.Kind]string{finding.Missing: "none", finding.Unknown: "`unknown`"}[f.Kind], ""
	if f.Claimed != nil {
		claimed = profile.Ratio(f.Claimed)
	}
	if f.Formula != nil {
		formula = "`" + strings.Join(f.Formula, " : ") + "`"
	}
	return fmt.Sprintf("(../findings/%s) | `%s` | %s | %s | %s |", file, f.Pass, claimed, profile.Ratio(f.Derived), formula)
}

func TestListedFaultsOfLLVMReproduce(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testkit.Path(t, "findings"), "*.ll"))
	page := testkit.ReadFile(t, testkit.Path(t, "docs/llvm-findings.md"))
	if err != nil || !strings.Contains(page, fmt.Sprintf("\n%d distinct faults", len(paths))) {
		t.Fatalf("docs/llvm-findings.md does not count %d reproducers: %v", len(paths), err)
	}
	header := regexp.MustCompile(`^; passes: (.*)\n(?:; opt-flags: (.*)\n)?`)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text := testkit.ReadFile(t, path)
			named := header.FindStringSubmatch(text)
			if named == nil {
				t.Fatal("its first line names no passes")
			}
			output := testkit.Run(t, "weighbridge", "check", path, "--passes", named[1], "--opt-flags="+named[2],
				fmt.Sprint("--no-run=", !strings.Contains(text, "@main(")), "--opt", testkit.Tool(t, "opt"), "--fail-on", "none", "--format", "json")
			var document report.Document
			if err := json.Unmarshal([]byte(output), &document); err != nil {
				t.Fatal(err)
			}
			if document.Input.Off != 0 {
				t.Errorf("%d sites are off before the pass", document.Input.Off)
			}
			if !slices.ContainsFunc(document.Findings, func(f *finding.Finding) bool {
				return f.IsBug() && f.Confirmed && strings.Contains(page, catalogueRow(filepath.Base(path), f))
			}) {
				t.Errorf("no confirmed bug has its row in docs/llvm-findings.md:\n%s", output)
			}
		})
	}
}
