package runlog

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	countsDir = "counts"
	inputsDir = "inputs"
)

// CountsDir returns where programs leave the counts of some code: a file for each thread that ran at the same time.
func (l *Log) CountsDir(code string) string {
	return filepath.Join(l.Dir, countsDir, filepath.Base(code))
}

// Counts are the sums of the counters of some code.
type Counts struct {
	Sums []uint64 `json:"sums"` // nil if no program has loaded the code
	Lost int      `json:"lost"` // how many threads found no room for theirs, or left a file that is damaged
}

// Counts adds up the files of code that has so many counters.
func (l *Log) Counts(code string, counters int) (Counts, error) {
	entries, err := os.ReadDir(l.CountsDir(code))
	if errors.Is(err, fs.ErrNotExist) {
		return Counts{}, nil
	} else if err != nil {
		return Counts{}, err
	}
	const width = 8
	counts := Counts{Sums: make([]uint64, counters)}
	for _, entry := range entries {
		data, err := readFile(filepath.Join(l.CountsDir(code), entry.Name()))
		if err != nil || len(data) != (counters+1)*width { // the last counter is a spare
			counts.Lost++
			continue
		}
		for i := range counts.Sums {
			counts.Sums[i] += binary.NativeEndian.Uint64(data[i*width:])
		}
	}
	return counts, nil
}

// HashOfCounts returns a value that changes whenever the counts of some code do.
func (l *Log) HashOfCounts(code string) []byte {
	entries, err := os.ReadDir(l.CountsDir(code))
	if err != nil {
		return nil
	}
	hash := sha256.New()
	for _, entry := range entries {
		data, _ := readFile(filepath.Join(l.CountsDir(code), entry.Name())) // Counts reports it
		hash.Write(data)
	}
	return hash.Sum(nil)
}

// NoteCounted notes that a pipeline which was left alone made counted code of an input. A PreLink one has no code.
func (l *Log) NoteCounted(input, code string) error {
	return l.publish(filepath.Join(inputsDir, input), []byte(code))
}

// HasCountsFor reports whether a program has run the code that NoteCounted was told of, or any if it was told of none.
func (l *Log) HasCountsFor(input string) bool {
	code, err := readFile(filepath.Join(l.Dir, inputsDir, input))
	if err == nil {
		_, err = os.Stat(l.CountsDir(string(code)))
	}
	return err == nil
}
