package runlog

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// Blob names the bytes of a file in the log: it is their SHA-256, in hexadecimal.
type Blob string

// ErrDamaged is a file of the log that is missing or has changed.
var ErrDamaged = errors.New("the log is damaged")

// maxFileSize limits what is read of one file of a log.
const maxFileSize = 1 << 30

func blobOf(data []byte) Blob {
	sum := sha256.Sum256(data)
	return Blob(hex.EncodeToString(sum[:]))
}

func (b Blob) path() string { return filepath.Join(blobsDir, string(b[:2]), string(b[2:])) }

// Put keeps data in the log. Equal files are kept once.
func (l *Log) Put(data []byte) (Blob, error) {
	blob := blobOf(data)
	if kept, err := readFile(filepath.Join(l.Dir, blob.path())); err == nil && bytes.Equal(kept, data) {
		return blob, nil
	}
	return blob, l.publish(blob.path(), data)
}

// Get returns the bytes of a blob. Its errors are ErrDamaged.
func (l *Log) Get(blob Blob) ([]byte, error) {
	if sum, err := hex.DecodeString(string(blob)); err != nil || len(sum) != sha256.Size {
		return nil, fmt.Errorf("%w: %.80q names no blob", ErrDamaged, blob)
	}
	path := filepath.Join(l.Dir, blob.path())
	data, err := readFile(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	case blobOf(data) != blob:
		return nil, fmt.Errorf("%w: %s has changed", ErrDamaged, path)
	}
	return data, nil
}

// readFile is os.ReadFile that waits for no named pipe and reads no device.
func readFile(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileSize {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MiB", path, maxFileSize>>20)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}
