package runs

import (
	"fmt"
	"strings"
)

// Warnings returns what the user should know of the input's own runs, as sentences.
func (s *Source) Warnings() []string { return s.input.warnings() }

func (in *input) warnings() (warnings []string) {
	if ending := in.describeEnding(); ending != "" {
		warnings = append(warnings, ending)
	}
	if in.doubt != nil {
		warnings = append(warnings, "The native engine ran the program, since in the interpreter "+firstLine(in.doubt)+".")
	}
	if in.failure != "" {
		warnings = append(warnings, "The program does not always end well: when it was run again, with other addresses and other bytes in unwritten memory, "+in.failure+".")
	}
	return warnings
}

// describeEnding tells of a program that may have given up before its work, such as for want of a file.
func (in *input) describeEnding() string {
	var signs []string
	if in.behavior.Status != 0 {
		signs = append(signs, fmt.Sprintf("exited with status %d", in.behavior.Status))
	}
	if len(in.stderr) > 0 {
		signs = append(signs, "wrote to standard error: "+quoteStart(string(in.stderr)))
	}
	if signs == nil {
		return ""
	}
	return "The program " + strings.Join(signs, " and ") + ". If it failed, its counts are not those of the work that you meant."
}

// quoteStart returns the start of a text on one line, with nothing in it that a terminal would obey.
func quoteStart(text string) string {
	const shown = 200 // characters
	characters := []rune(strings.TrimSpace(text))
	if len(characters) > shown {
		return fmt.Sprintf("%q...", string(characters[:shown]))
	}
	return fmt.Sprintf("%q", string(characters))
}

// variationNote says what cannot be compared, or nothing.
func (in *input) variationNote() string {
	what := "output"
	switch {
	case in.outputVaries && in.statusVaries:
		what = "output and exit status"
	case in.statusVaries:
		what = "exit status"
	case !in.outputVaries:
		return ""
	}
	note := "The program does not repeat its " + what + ", so behaviour was not compared in that."
	if in.unstable() {
		return note + " Some counts vary too, and no pass is blamed for those."
	}
	return note + " Its counts do repeat."
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ":")
}
