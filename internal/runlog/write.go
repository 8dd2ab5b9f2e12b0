package runlog

import (
	"crypto/rand"
	"encoding/json"
	"os"
	"path/filepath"
)

// Entry is a record that is being made.
type Entry struct {
	log   *Log
	begun string
}

// Begin notes that a command starts. Unless Finish succeeds, the note stays and says that the log is incomplete.
func (l *Log) Begin(r *Record) *Entry {
	e := &Entry{log: l, begun: filepath.Join(l.Dir, begunDir, r.command()+"-"+rand.Text()+".json")}
	// Written in place: a full disk may still take an empty file, and that is enough to count the command.
	_ = withParent(e.begun, func() error { return os.WriteFile(e.begun, encode(r), 0o666) })
	return e
}

// Finish puts the record in the log, in place of that of an earlier run of its command.
func (e *Entry) Finish(r *Record) error {
	err := e.log.publish(filepath.Join(recordsDir, r.name()+".json"), encode(r))
	if err == nil {
		os.Remove(e.begun) // if it stays, the record is the later of the two
	} else {
		// A rename needs no room.
		_ = os.Rename(e.begun, e.begun+unwrittenSuffix)
	}
	return err
}

// unwrittenSuffix marks the note of a command whose wrapper lived, but could not write the record.
const unwrittenSuffix = ".unwritten"

func encode(r *Record) []byte {
	data, _ := json.Marshal(r) // it fails only for a year past 9999, and a reader reports the empty file
	return append(data, '\n')
}
