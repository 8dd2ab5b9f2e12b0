package hunt

import (
	"context"
	_ "embed"
	"html/template"
	"io"
	"slices"

	"weighbridge/internal/hunt/store"
	"weighbridge/internal/proc"
	"weighbridge/internal/profile"
	"weighbridge/internal/reduce"
	"weighbridge/internal/symbol"
)

//go:embed listing.html
var listingPage string

// mostProblemsShown keeps the page small; the JSON has them all.
const mostProblemsShown = 200

// WriteHTML writes the listing as one page that needs nothing else, with each reduced example in it.
func (l *Listing) WriteHTML(ctx context.Context, db *store.Store, w io.Writer) error {
	type entry struct {
		*Group
		Before, After, Command string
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
			command := proc.Quote([]string{"weighbridge", "hunt", "show", g.ID, "--db", db.Location(), "--campaign", campaign, "-o", "report-" + g.ID})
			all = append(all, entry{g, string(files[reduce.BeforeFile]), string(files[reduce.AfterFile]), command})
		}
		return all, nil
	}
	functions := template.FuncMap{"entries": entries, "ratio": profile.Ratio, "demangle": symbol.Demangle, "name": symbol.Name}
	page, err := template.New("listing").Funcs(functions).Parse(listingPage)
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
