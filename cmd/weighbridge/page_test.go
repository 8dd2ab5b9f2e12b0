package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"weighbridge/internal/report/page/browsertest"
	"weighbridge/internal/testkit"
)

func TestCommandsOnAPageRunAsCopied(t *testing.T) {
	dir := filepath.Dir(testkit.WriteFile(t, "two words.ll", testkit.ReadFile(t, "examples/drain.ll")))
	run := func(line string) {
		t.Helper()
		command := exec.CommandContext(t.Context(), "sh", "-c", line)
		command.Dir = dir
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", line, err, out)
		}
	}
	run("weighbridge check 'two words.ll' --passes loop-rotate --engine interp --fail-on none --html check.html")
	b := browsertest.Start(t)
	b.Open("file://" + filepath.Join(dir, "check.html"))
	for range 2 {
		b.Expect(`document.getElementById("detail").dataset.id === shown.id`, "true")
		run(b.Value(browsertest.Element("#reduce pre")+".textContent") + " --time 1ms")
		b.Press("j")
	}

	run("weighbridge hunt run --db 'my hunt.db' --corpus . --passes loop-rotate --no-reduce && weighbridge hunt list --db 'my hunt.db' --html hunt.html")
	b.Open("file://" + filepath.Join(dir, "hunt.html"))
	b.Click("summary")
	b.Click(".command")
	if err := os.Mkdir(filepath.Join(dir, "elsewhere"), 0o700); err != nil {
		t.Fatal(err)
	}
	run("cd elsewhere && " + b.Value("getSelection()") + " --reduce-time 1ms")

	for pattern, want := range map[string]int{"report-*/report.md": 2, "elsewhere/report-*/report.md": 1} {
		if got, _ := filepath.Glob(filepath.Join(dir, pattern)); len(got) != want {
			t.Errorf("%s is %v, want %d files", pattern, got, want)
		}
	}
}
