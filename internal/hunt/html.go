package hunt

import (
	"context"
	_ "embed"
	"html/template"
	"io"
	"slices"

	"weighbridge/internal/hunt/store"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce"
)

//go:embed listing.html
var listingPage string

// mostProblemsShown keeps the page small; the JSON has them all.
const mostProblemsShown = 200

// WriteHTML writes the listing as one page that needs nothing else, with each reduced example in it.
func (l *Listing) WriteHTML(ctx context.Context, db *store.Store, w io.Writer) error {
	type entry struct {
		*Group
		Before, After string
	}
	entries := func(campaign string, groups []*Group, guesses bool) (all []entry, err error) {
		for _, g := range groups {
			var files map[string][]byte
			if g.IsGuess() != guesses {
				continue
			} else if g.Reduced {
				if files, err = db.Bundle(ctx, campaign, g.best.Task); err != nil {
					return nil, err
				}
			}
			all = append(all, entry{g, string(files[reduce.BeforeFile]), string(files[reduce.AfterFile])})
		}
		return all, nil
	}
	page, err := template.New("listing").Funcs(template.FuncMap{"entries": entries, "ratio": profile.Ratio}).Parse(listingPage)
	if err != nil {
		return err
	}
	shown := *l
	shown.Problems = slices.Clip(l.Problems[:min(len(l.Problems), mostProblemsShown)])
	return page.Execute(w, struct {
		*Listing
		AllProblems int
	}{&shown, len(l.Problems)})
}
