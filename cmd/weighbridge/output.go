package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/lit"
)

// writeOutput gives write a file that replaces path only once it is whole. "-" is standard output.
func writeOutput(cmd *cobra.Command, path string, write func(io.Writer) error) error {
	if path == "-" {
		return write(cmd.OutOrStdout())
	}
	if err := writeFile(path, write); err != nil {
		var pathErr *fs.PathError
		if errors.As(err, &pathErr) {
			err = pathErr.Err // its path may be that of the temporary file
		}
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}

func writeFile(path string, write func(io.Writer) error) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		// A device or a pipe, such as /dev/null, must not be replaced.
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(write(file), file.Close())
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)),
		renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // after a failure there is a better error to return
	buffered := bufio.NewWriter(file)
	if err := errors.Join(write(buffered), buffered.Flush()); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// checkWritable finds a wrong output path before the work is done, not after.
func checkWritable(inputs []string, paths ...string) error {
	for _, path := range paths {
		if path == "" || path == "-" {
			continue
		}
		if isDirectory(path) {
			return fmt.Errorf("cannot write %s: it is a directory", path)
		}
		if !isDirectory(filepath.Dir(path)) {
			return fmt.Errorf("cannot write %s: there is no directory %s", path, filepath.Dir(path))
		}
	}
	return refuseToReplace(inputs, paths...)
}

// refuseToReplace finds an output that is one of the inputs, under any name, or a test in one that is a directory.
func refuseToReplace(inputs []string, outputs ...string) error {
	for _, output := range outputs {
		target, err := os.Stat(output)
		if output == "-" || err != nil || !target.Mode().IsRegular() {
			continue
		}
		for _, input := range inputs {
			files, _ := lit.Find(input) // the check says what is wrong with the input
			for _, file := range files {
				if source, err := os.Stat(file); file != "-" && err == nil && os.SameFile(source, target) {
					return fmt.Errorf("cannot write %s: it is the input %s", output, file)
				}
			}
		}
	}
	return nil
}

// writeModule is writeOutput for a module.
func writeModule(cmd *cobra.Command, path string, m *ir.Module) error {
	return writeOutput(cmd, path, func(w io.Writer) error {
		_, err := m.WriteTo(w)
		return err
	})
}

// checkModuleOutput is checkWritable for an -o that must be given.
func checkModuleOutput(inputs []string, path string) error {
	if path == "" {
		return errors.New("say where to write the module: -o FILE, or -o - for standard output")
	}
	return checkWritable(inputs, path)
}
