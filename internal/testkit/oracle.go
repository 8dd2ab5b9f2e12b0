package testkit

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/google/renameio/v2"
)

// TruthSite is one site as tools/truth sees it.
type TruthSite struct {
	Function string   `json:"function"`
	Block    string   `json:"block"`
	Site     string   `json:"site"`
	Measured []uint64 `json:"measured"`
	Off      bool     `json:"off"`
}

// TruthResult is what tools/truth says of a module. Its sites are in the order of the text.
type TruthResult struct {
	Status int         `json:"status"`
	Stdout string      `json:"stdout"` // each byte as one rune
	Sites  []TruthSite `json:"sites"`
}

// Off returns the sites that are off.
func (r TruthResult) Off() []TruthSite {
	var off []TruthSite
	for _, site := range r.Sites {
		if site.Off {
			off = append(off, site)
		}
	}
	return off
}

// Truth runs a module under tools/truth, which shares no code with weighbridge.
func Truth(t testing.TB, path string, args ...string) TruthResult {
	t.Helper()
	var result TruthResult
	output := Run(t, Path(t, "tools/truth"), append([]string{"--json", path}, args...)...)
	if err := json.Unmarshal([]byte(output), &result); err != nil {
		t.Fatal(err)
	}
	return result
}

// Csmith returns the path of a random program's IR with its exact profile.
// Seeds 1 to 19 give programs that end quickly.
func Csmith(t testing.TB, seed int) string {
	t.Helper()
	return cached(t, "csmith-"+strconv.Itoa(seed), func() string {
		dir := t.TempDir()
		Run(t, "env", "-C", dir, "csmith", "--seed", strconv.Itoa(seed), "-o", "program.c") // it writes platform.info
		return Run(t, Path(t, "tools/profiled-ir"), filepath.Join(dir, "program.c"))
	})
}

// Program returns the path of the IR, with its exact profile, of a file in testdata/programs.
func Program(t testing.TB, name string) string {
	t.Helper()
	source := Path(t, "testdata/programs/"+name)
	key := fmt.Sprintf("%s-%.6x", name, sha256.Sum256([]byte(ReadFile(t, source))))
	return cached(t, key, func() string { return Run(t, Path(t, "tools/profiled-ir"), source) })
}

// cached makes a module once for all test packages.
func cached(t testing.TB, name string, generate func() string) string {
	t.Helper()
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	tools := ReadFile(t, "tools/profiled-ir") + ReadFile(t, "tools/truth")
	dir := filepath.Join(cache, "weighbridge-test", fmt.Sprintf("%.6x", sha256.Sum256([]byte(tools))))
	path := filepath.Join(dir, name+".ll")
	if exists(path) {
		return path
	}
	if err := os.MkdirAll(dir, 0o750); err != nil {
		t.Fatal(err)
	}
	if err := renameio.WriteFile(path, []byte(generate()), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
