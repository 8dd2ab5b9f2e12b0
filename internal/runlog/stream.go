package runlog

import (
	"bytes"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
)

// window is how far back the compressor looks. Each step repeats most of a function, which may be a megabyte.
const window = 8 << 20

// Stream is a blob that is compressed as it is written.
type Stream struct {
	*zstd.Encoder
	log    *Log
	packed bytes.Buffer
}

// NewStream starts a compressed blob. Writing to it does not touch the disk, so it cannot fail.
func (l *Log) NewStream() *Stream {
	s := &Stream{log: l}
	s.Encoder, _ = zstd.NewWriter(&s.packed, // it fails only for wrong options
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(window), zstd.WithLowerEncoderMem(true))
	return s
}

// Keep ends the stream, and puts it in the log.
func (s *Stream) Keep() (Blob, error) {
	if err := s.Close(); err != nil {
		return "", err
	}
	return s.log.Put(s.packed.Bytes())
}

// Unpack returns a reader of what was written to a Stream, given the bytes of its blob.
func Unpack(packed []byte) (io.Reader, error) {
	r, err := zstd.NewReader(bytes.NewReader(packed), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(window))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return r, nil
}
