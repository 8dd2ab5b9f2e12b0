package load

import (
	"bytes"
	"errors"
	"io"
	"os"

	"weighbridge/internal/ir"
	"weighbridge/internal/llvm/toolchain"
	"weighbridge/internal/memory"
)

// Bytes returns the bytes of a file, or of stdin if path is "-", and the name that messages give it.
// It refuses more than ir.MaxFileSize, and more than fits in memory.
func Bytes(path string, stdin io.Reader) (name string, data []byte, err error) {
	if path == "-" {
		if stdin == nil {
			return "", nil, errors.New("there is no standard input to read")
		}
		data, err = readAtMost(toolchain.StdinName, stdin, 0)
		return toolchain.StdinName, data, err
	}
	file, err := os.Open(path)
	if err != nil {
		return "", nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return "", nil, err
	}
	if info.Size() > ir.MaxFileSize {
		return "", nil, ir.TooLarge(path)
	}
	if err := memory.Tightest().Admit(path, int(info.Size()), 1); err != nil {
		return "", nil, err
	}
	data, err = readAtMost(path, file, int(info.Size()))
	return path, data, err
}

// copiesInReading is how many times its size a stream or a text takes at once: in pieces, whole, as a string, and mended.
const copiesInReading = 4

// readAtMost is io.ReadAll without its copies: a file of the expected size is read in place, and
// an endless stream costs no more memory than the limit.
func readAtMost(name string, r io.Reader, expected int) ([]byte, error) {
	var pieces [][]byte
	for total, next := 0, expected+1; ; next = min(max(total, 64<<10), 1<<20) {
		piece := make([]byte, next)
		n, err := io.ReadFull(r, piece)
		pieces, total = append(pieces, piece[:n]), total+n
		var tooLarge error
		if total > expected {
			if tooLarge = memory.Tightest().Admit(name, total, copiesInReading); tooLarge != nil {
				pieces = nil // the rest is only measured, for the message
			}
		}
		switch {
		case total > ir.MaxFileSize:
			return nil, ir.TooLarge(name)
		case err == nil:
		case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
			return nil, err
		case tooLarge != nil:
			return nil, tooLarge
		case len(pieces) == 1:
			return pieces[0], nil
		default:
			return bytes.Join(pieces, nil), nil
		}
	}
}
