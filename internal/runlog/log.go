// Package runlog is the directory in which wrapped commands leave their records. docs/log.md describes its format.
//
// Any number of processes write at once, without a lock: each file appears under its
// name by a rename, whole or not at all.
package runlog

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Version is the format version that this package writes, and the latest that it reads.
const Version = 1

// The names in a log's directory.
const (
	// The version is in the name of an empty file, which is made in one step and needs no room on the disk.
	markerPrefix = "weighbridge-log-v"

	recordsDir = "records"
	begunDir   = "begun"
	blobsDir   = "blobs"
	tempDir    = "tmp"
)

// Log is a log's directory.
type Log struct{ Dir string }

// Is reports whether dir is a log, of any version.
func Is(dir string) bool { return versionOf(dir) > 0 }

// versionOf returns the latest version that dir is marked with, or 0.
func versionOf(dir string) (version int) {
	entries, _ := os.ReadDir(dir) // what cannot be listed is no log
	for _, entry := range entries {
		if digits, isMarker := strings.CutPrefix(entry.Name(), markerPrefix); isMarker {
			n, _ := strconv.Atoi(digits)
			version = max(version, n)
		}
	}
	return version
}

// Open returns the log in dir.
func Open(dir string) (*Log, error) {
	switch version := versionOf(dir); {
	case version == 0:
		return nil, fmt.Errorf("%s is not a log of `weighbridge wrap`", dir)
	case version > Version:
		return nil, fmt.Errorf("%s: the log has format version %d, and this weighbridge knows up to %d: upgrade it, or wrap the commands again with a new log",
			dir, version, Version)
	}
	return &Log{Dir: dir}, nil
}

// Create returns the log in dir, which it makes if need be.
func Create(dir string) (*Log, error) {
	if Is(dir) {
		return Open(dir)
	}
	// All are made now, since a disk that fills up later has no room for a directory.
	for _, name := range []string{begunDir, recordsDir, blobsDir, tempDir} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o777); err != nil {
			return nil, err
		}
	}
	return &Log{Dir: dir}, os.WriteFile(filepath.Join(dir, markerPrefix+strconv.Itoa(Version)), nil, 0o666)
}

// publish gives data a name in the log. It does not wait for the disk: a reader notices what a power cut has damaged.
func (l *Log) publish(name string, data []byte) error {
	temp, final := filepath.Join(l.Dir, tempDir, rand.Text()), filepath.Join(l.Dir, name)
	err := withParent(temp, func() error { return os.WriteFile(temp, data, 0o666) })
	if err == nil {
		err = withParent(final, func() error { return os.Rename(temp, final) })
	}
	if err != nil {
		os.Remove(temp)
	}
	return err
}

// withParent calls create, and again if the directory of path had to be made. Archives often drop empty ones.
func withParent(path string, create func() error) error {
	err := create()
	if errors.Is(err, fs.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		return create()
	}
	return err
}
