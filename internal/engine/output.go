package engine

import (
	"crypto/sha256"
	"hash"
)

// Output takes a program's standard output. It keeps the start, and hashes all of it.
type Output struct {
	kept []byte
	hash hash.Hash // nil while everything is kept
	size int
}

// Write fails only with ErrOutputLimit.
func (o *Output) Write(data []byte) (int, error) {
	if o.size += len(data); o.size > MaxOutput {
		return 0, ErrOutputLimit
	}
	if o.hash == nil && o.size > KeptOutput {
		o.hash = sha256.New()
		o.hash.Write(o.kept)
	}
	if o.hash != nil {
		o.hash.Write(data)
	}
	o.kept = append(o.kept, data[:min(len(data), KeptOutput-len(o.kept))]...)
	return len(data), nil
}

// Size returns the number of bytes written.
func (o *Output) Size() int { return o.size }

// Finish returns Result.Output and Behavior.OutputHash.
func (o *Output) Finish() (kept []byte, sum [sha256.Size]byte) {
	if o.hash == nil {
		return o.kept, sha256.Sum256(o.kept)
	}
	return o.kept, [sha256.Size]byte(o.hash.Sum(nil))
}
