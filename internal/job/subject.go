package job

import (
	"context"
	"strings"

	"weighbridge/internal/check"
	"weighbridge/internal/finding"
	"weighbridge/internal/ir"
	"weighbridge/internal/measure"
	"weighbridge/internal/measure/placeholder"
)

// subject is a module that is ready to be checked, with the source of its counts.
type subject struct {
	measure.Source
	given           *ir.Module // before any profile was measured or made up for it
	hadPlaceholders bool
}

// newSubject also returns the module that the source is to be made of.
func newSubject(m *ir.Module) (*subject, *ir.Module, error) {
	if err := m.LoadAll(); err != nil {
		return nil, nil, err
	}
	stripped, had := placeholder.Strip(m)
	return &subject{given: m, hadPlaceholders: had}, stripped, nil
}

// withoutProfVerify keeps LLVM's own check from ending opt at the first missing claim.
func withoutProfVerify(pipeline string) string {
	return strings.ReplaceAll(pipeline, "prof-verify", "verify")
}

// check returns what check.Run does.
func (j *Job) check(ctx context.Context, s *subject, options check.Options) (*finding.Report, error) {
	options.Pipeline = withoutProfVerify(options.Pipeline)
	if j.Hints {
		return check.Hints(ctx, s.given, options)
	}
	report, err := check.Run(ctx, s.Source, options)
	if report != nil && s.hadPlaceholders {
		report.Notes = append(report.Notes, "The input has the made-up weights of prof-inject, which were not taken for a profile.")
	}
	if err != nil || !j.Presence {
		return report, err
	}
	presence, err := check.Presence(ctx, s.given, options)
	if presence != nil {
		check.AddPresence(report, presence)
	}
	report.Partial = report.Partial || err != nil
	return report, err
}
