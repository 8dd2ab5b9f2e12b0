package toolchain

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"weighbridge/internal/proc"
)

// StreamStderr runs opt and hands each line of its standard error, where dumps go, to read.
// It returns what read set aside as other messages. If read fails, opt is killed.
func StreamStderr(ctx context.Context, command proc.Command, read func(line string, other io.Writer) error) (string, error) {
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
	for lines := bufio.NewReaderSize(log, 1<<16); err == nil; {
		var line string
		if line, err = lines.ReadString('\n'); err == nil {
			err = read(line, &other)
		} else if errors.Is(err, io.EOF) {
			fmt.Fprint(&other, line) // opt died in the middle of it
			return other.String(), process.Wait()
		}
	}
	return other.String(), err
}

// IsPassManagerLine recognises what -debug-pass-manager prints.
func IsPassManagerLine(line string) bool {
	line = strings.TrimLeft(line, " ")
	for _, prefix := range []string{"Running pass: ", "Skipping pass", "Running analysis: ", "Invalidating analysis: ", "Clearing all analysis "} {
		if strings.HasPrefix(line, prefix) {
			return true
		}
	}
	return false
}
