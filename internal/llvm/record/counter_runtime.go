package record

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/proc"
)

// LongestCountsDirectory is the room that plugin/counters.c has for Counters.Directory, in bytes.
const LongestCountsDirectory = 1000

var linuxTriple = regexp.MustCompile(`-linux\b`)

// CounterRuntime returns plugin/counters.c as bitcode for a target. It is compiled once.
func (o *Optimizer) CounterRuntime(ctx context.Context, triple string) ([]byte, error) {
	source, _ := pluginSource.ReadFile("plugin/counters.c") // it is embedded
	dir, err := toolchain.CacheDir(o.options.CacheDir)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fmt.Sprintf("counters-%d-%.8x.bc", o.llvm.Major, sha256.Sum256(fmt.Append(source, o.llvm.Opt, o.llvm.Version, triple))))
	if bitcode, err := os.ReadFile(path); err == nil {
		return bitcode, nil
	}
	clang, err := o.llvm.Tool("clang")
	if err != nil {
		return nil, err
	}
	bitcode, err := proc.Command{
		Args:  []string{clang, "--target=" + triple, "-Os", "-fPIC", "-fno-builtin", "-fno-stack-protector", "-w", "-c", "-emit-llvm", "-x", "c", "-", "-o", "-"},
		Stdin: bytes.NewReader(source),
	}.Output(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot compile the counters' runtime for %s: %w", triple, err)
	}
	// If it cannot be kept, the next wrapper compiles it again.
	if temp := path + "." + rand.Text(); os.WriteFile(temp, bitcode, 0o600) != nil || os.Rename(temp, path) != nil {
		os.Remove(temp)
	}
	return bitcode, nil
}
