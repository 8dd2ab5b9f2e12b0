package finding

// Files says what became of the files of a directory.
type Files struct {
	Checked int      `json:"checked"`
	Skipped []Skip   `json:"skipped"`
	Notes   []string `json:"notes,omitempty"` // what limited the check of single files
}

// Skip is a file that could not be checked.
type Skip struct {
	File   string `json:"file"`
	Reason string `json:"reason"` // one of a few phrases
	Detail string `json:"detail,omitempty"`
}

// NoProfile is the reason for skipping a file in which nothing claims a count.
const NoProfile = "has no profile"
