package main

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

func TestListedFaultsOfLLVMReproduce(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testkit.Path(t, "findings"), "*.ll"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no reproducers: %v", err)
	}
	page := testkit.ReadFile(t, testkit.Path(t, "docs/llvm-findings.md"))
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(page, "(../findings/"+name+")") {
				t.Error("docs/llvm-findings.md does not list it")
			}
			firstLine, _, _ := strings.Cut(testkit.ReadFile(t, path), "\n")
			passes, ok := strings.CutPrefix(firstLine, "; passes: ")
			if !ok {
				t.Fatalf("its first line names no passes: %s", firstLine)
			}
			output := testkit.Run(t, "weighbridge", "check", path, "--passes", passes,
				"--opt", testkit.Tool(t, "opt"), "--fail-on", "none", "--format", "json")
			var document report.Document
			if err := json.Unmarshal([]byte(output), &document); err != nil {
				t.Fatal(err)
			}
			if document.Input.Off != 0 {
				t.Errorf("%d sites are off before the pass", document.Input.Off)
			}
			if !slices.ContainsFunc(document.Findings, func(f *finding.Finding) bool {
				return f.Verdict == finding.Derivable || f.Verdict == finding.Impossible
			}) {
				t.Errorf("no derivable or impossible finding:\n%s", output)
			}
		})
	}
}
