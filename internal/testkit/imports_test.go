package testkit_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"weighbridge/internal/testkit"
)

func TestPackagesImportOnlyThoseAboveThemInTheManual(t *testing.T) {
	var order []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z]+)` \\|").FindAllStringSubmatch(testkit.ReadFile(t, "docs/architecture.md"), -1) {
		order = append(order, row[1])
	}
	rank := func(path string) int { return slices.Index(order, strings.Split(path, "/")[2]) }
	listing := testkit.Run(t, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "weighbridge/internal/...")
	for line := range strings.Lines(listing) {
		paths := strings.Fields(line)
		if strings.HasSuffix(paths[0], "test") || strings.HasSuffix(paths[0], "/testkit") {
			continue
		}
		if rank(paths[0]) < 0 {
			t.Errorf("docs/architecture.md does not list %s", paths[0])
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, "weighbridge/") && rank(imported) > rank(paths[0]) {
				t.Errorf("%s imports %s, which is below it", paths[0], imported)
			}
		}
	}
}
