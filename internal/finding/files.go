package finding

// Files says what became of the files of a directory or a log.
type Files struct {
	Checked int      `json:"checked"`
	Skipped []Skip   `json:"skipped"`
	Notes   []string `json:"notes,omitempty"` // what limited the check of single files

	// SkippedCommands are the commands that were not checked, of files that were.
	SkippedCommands []Skip `json:"skipped_commands,omitempty"`
	// Incomplete counts the commands that a log lacks in whole or in part. They are among the skipped ones.
	Incomplete int `json:"incomplete,omitempty"`

	// Keys has the FileKey of each file, and whether a finding that it no longer shows is known to be gone.
	Keys map[string]bool `json:"-"`
	// Paths has the absolute path of each file, by its FileKey.
	Paths map[string]string `json:"-"`
}

// Skip is a file that could not be checked.
type Skip struct {
	File   string `json:"file"`
	Reason string `json:"reason"` // one of a few phrases
	Detail string `json:"detail,omitempty"`
}

// Some of the reasons for a Skip.
const (
	NoProfile  = "has no profile" // nothing in it claims a count
	NoPipeline = "names no pipeline"
	NoFunction = "defines no function"
	Panicked   = "weighbridge failed on it"
)
