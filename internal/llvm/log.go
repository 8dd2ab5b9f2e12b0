package llvm

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"weighbridge/internal/proc"
)

// streamStderr runs opt while read consumes its standard error, where dumps go.
// It returns what read set aside as other messages. If read fails, opt is killed.
func streamStderr(ctx context.Context, command proc.Command, read func(log *bufio.Reader, other io.Writer) error) (string, error) {
	log, logEnd, err := os.Pipe()
	if err != nil {
		return "", err
	}
	defer log.Close()
	command.Stderr = logEnd
	process, err := command.Start(ctx)
	logEnd.Close()
	if err != nil {
		return "", err
	}
	defer process.Kill()
	var other proc.Capped
	if err = read(bufio.NewReaderSize(log, 1<<16), &other); err == nil {
		err = process.Wait()
	}
	return other.String(), err
}

// isPassManagerLine recognises what -debug-pass-manager prints.
func isPassManagerLine(line string) bool {
	line = strings.TrimLeft(line, " ")
	for _, prefix := range []string{"Running pass: ", "Skipping pass", "Running analysis: ", "Invalidating analysis: ", "Clearing all analysis "} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
