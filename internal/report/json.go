// Package report writes a check's findings for people and for programs.
package report

import (
	"encoding/json"
	"io"

	"weighbridge/internal/finding"
	"weighbridge/internal/report/baseline"
)

// JSONVersion changes only if a field changes its meaning or goes away.
const JSONVersion = 1

// Document is the JSON form of a report.
type Document struct {
	Version int `json:"version"`
	*finding.Report
	Baseline *baseline.Comparison `json:"baseline,omitempty"`
	Error    string               `json:"error,omitempty"` // why a partial report ends where it does
}

// JSON writes a value as indented JSON.
func JSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
