package hunt

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"weighbridge/internal/finding"
	"weighbridge/internal/hunt/store"
)

// ListingVersion changes only if a field of a Listing changes its meaning or goes away.
const ListingVersion = 1

// Listing is what a campaign has found. It holds no time and no worker, so equal campaigns list alike.
type Listing struct {
	Version   int             `json:"version"`
	Campaign  string          `json:"campaign"`
	Optimizer string          `json:"optimizer"`
	Pipelines []string        `json:"pipelines"`
	Programs  Programs        `json:"programs"`
	Groups    []*Group        `json:"groups"` // the most telling first
	Compared  *Comparison     `json:"compared,omitempty"`
	Problems  []store.Problem `json:"problems"`

	Others []store.Campaign `json:"-"` // the database's other campaigns
}

// Programs counts a campaign's programs. Each is in one of the fields after Total.
type Programs struct {
	Total    int64 `json:"total"`
	Checked  int64 `json:"checked"`
	Endless  int64 `json:"endless"`
	Unstable int64 `json:"unstable"`
	Unusable int64 `json:"unusable"`
	Crashed  int64 `json:"crashed"`
	Failed   int64 `json:"failed"`
	Waiting  int64 `json:"waiting"`
}

// Group is the findings that share a signature.
type Group struct {
	ID string `json:"id"`
	Signature
	Count    int64   `json:"count"`            // of findings
	Programs int64   `json:"programs"`         // that have one
	Waived   string  `json:"waived,omitempty"` // why LLVM would not fix the example, if all the findings are waived
	New      bool    `json:"new,omitempty"`
	Reduced  bool    `json:"reduced"`
	Example  Example `json:"example"`

	best store.Best
}

// Example is the best finding of a group: the one in the smallest function and program.
type Example struct {
	Program     string           `json:"program"`
	Pipeline    string           `json:"pipeline"`
	Finding     *finding.Finding `json:"finding,omitempty"`
	ReducedFrom string           `json:"reducedFrom,omitempty"` // another program, if this one could not be reduced
	ReduceError string           `json:"reduceError,omitempty"`
}

// IsBug reports whether the pass could have known better, and LLVM would want it to.
func (g *Group) IsBug() bool {
	return g.Kind != finding.Behavior && g.Waived == "" && (g.Verdict == finding.Derivable || g.Verdict == finding.Impossible)
}

// IsGuess reports whether the group is probably no fault of its pass, or is waived.
func (g *Group) IsGuess() bool { return !g.IsBug() && g.Kind != finding.Behavior && g.Kind != Crash }

const waivedClass = "waived"

// Class is the group's verdict or, where that says more, its kind or that it is waived.
func (g *Group) Class() string {
	if g.Waived != "" {
		return waivedClass
	}
	if g.Kind == finding.Behavior || g.Kind == Crash {
		return string(g.Kind)
	}
	return string(g.Verdict)
}

// Comparison is how a campaign differs from another, on the checks that both made.
type Comparison struct {
	Campaign  string   `json:"campaign"`
	Optimizer string   `json:"optimizer"`
	Programs  int64    `json:"programs"`
	New       []string `json:"new"`  // ids
	Gone      []*Group `json:"gone"` // as the other campaign has them
}

// List reads a campaign: the latest, unless one is named. It compares it with the one named by
// against, or else with the latest that ran some of the same checks with another optimiser.
func List(ctx context.Context, db *store.Store, name, against string) (*Listing, error) {
	named, err := findCampaigns(ctx, db, name)
	if err != nil {
		return nil, err
	}
	c := named[0]
	l := &Listing{Version: ListingVersion, Campaign: c.ID, Optimizer: c.Optimizer}
	if err := l.read(ctx, db); err != nil {
		return nil, err
	}
	others, err := findCampaigns(ctx, db, against)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		if other.ID == c.ID || against == "" && other.Optimizer == c.Optimizer {
			continue
		}
		shared, err := db.SharedPrograms(ctx, c.ID, other.ID)
		if err != nil {
			return nil, err
		}
		if shared > 0 {
			l.Compared = &Comparison{Campaign: other.ID, Optimizer: other.Optimizer, Programs: shared, New: []string{}}
			return l, l.compare(ctx, db)
		}
	}
	if against != "" {
		return nil, fmt.Errorf("no other campaign %q has checked any of the same programs under the same pipeline", against)
	}
	return l, nil
}

func (l *Listing) read(ctx context.Context, db *store.Store) error {
	outcomes, err := db.Outcomes(ctx, l.Campaign)
	if err != nil {
		return err
	}
	l.Programs = Programs{
		Checked: outcomes[store.Done], Endless: outcomes[store.Endless], Unstable: outcomes[store.Unstable],
		Unusable: outcomes[store.Unusable], Crashed: outcomes[store.Crashed], Failed: outcomes[store.Failed], Waiting: outcomes[""],
	}
	for _, n := range outcomes {
		l.Programs.Total += n
	}
	pipelines, errPipelines := db.Pipelines(ctx, l.Campaign)
	problems, errProblems := db.Problems(ctx, l.Campaign)
	campaigns, errCampaigns := db.Campaigns(ctx)
	l.Pipelines, l.Problems = append([]string{}, pipelines...), append([]store.Problem{}, problems...)
	l.Others = slices.DeleteFunc(campaigns, func(c store.Campaign) bool { return c.ID == l.Campaign })
	l.Groups, err = readGroups(ctx, db, l.Campaign)
	return cmp.Or(errPipelines, errProblems, errCampaigns, err)
}

// compare calls a group new if a shared check shows it here and the other campaign has it nowhere, and gone the other way round.
// Waived findings make no group new, and keep none from being gone.
func (l *Listing) compare(ctx context.Context, db *store.Store) error {
	other := l.Compared.Campaign
	here, errHere := db.Tallies(ctx, l.Campaign, other)
	there, errThere := db.Tallies(ctx, other, l.Campaign)
	theirs, err := readGroups(ctx, db, other)
	if err := cmp.Or(errHere, errThere, err); err != nil {
		return err
	}
	has := func(groups []*Group, id string) bool {
		return slices.ContainsFunc(groups, func(g *Group) bool { return g.ID == id && g.Waived == "" })
	}
	for _, g := range l.Groups {
		if g.New = here[g.ID].Findings > 0 && !has(theirs, g.ID); g.New {
			l.Compared.New = append(l.Compared.New, g.ID)
		}
	}
	l.Compared.Gone = slices.DeleteFunc(theirs, func(g *Group) bool { return there[g.ID].Findings == 0 || has(l.Groups, g.ID) })
	return nil
}

// findCampaigns returns, latest first, the campaigns that a name means: an id, or an optimiser such as 19 or 22.1.8. "" means all.
func findCampaigns(ctx context.Context, db *store.Store, name string) ([]store.Campaign, error) {
	all, err := db.Campaigns(ctx)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("%s: %w", db, store.ErrNoCampaign)
	}
	var named []store.Campaign
	var choices []string
	for _, c := range all {
		release := strings.TrimPrefix(c.Optimizer, "LLVM ")
		if name == "" || name == c.ID || name == c.Optimizer || strings.HasPrefix(release+".", name+".") {
			named = append(named, c)
		}
		choices = append(choices, fmt.Sprintf("%s (%s)", c.ID, c.Optimizer))
	}
	if len(named) == 0 {
		return nil, fmt.Errorf("%s has no campaign %q, but %s", db, name, strings.Join(choices, ", "))
	}
	return named, nil
}

// readGroups returns a campaign's groups: by class, then by how many programs show them.
func readGroups(ctx context.Context, db *store.Store, campaign string) ([]*Group, error) {
	bests, err := db.Bests(ctx, campaign)
	if err != nil {
		return nil, err
	}
	tallies, err := db.Tallies(ctx, campaign, "")
	if err != nil {
		return nil, err
	}
	groups := []*Group{}
	for _, best := range bests {
		id, waived := strings.CutSuffix(best.Target, waivedMark)
		if waived && tallies[id].Findings > 0 {
			continue // the group stands for its other findings
		}
		var e example
		if err := json.Unmarshal([]byte(best.Example), &e); err != nil {
			return nil, fmt.Errorf("%s: the example of group %s is damaged: %w", db, best.Target, err)
		}
		g := &Group{
			ID: id, Signature: e.Signature, Count: tallies[best.Target].Findings, Programs: tallies[best.Target].Programs,
			Reduced: best.Reduced == store.Done, best: best, Example: Example{Program: best.Name, Pipeline: best.Pipeline, Finding: e.Finding},
		}
		if waived && e.Finding != nil {
			g.Waived = e.Finding.Waived
		}
		if g.Reduced {
			g.Example.ReducedFrom = best.Detail
		} else {
			g.Example.ReduceError = best.Detail
		}
		groups = append(groups, g)
	}
	order := []string{string(finding.Behavior), string(Crash), string(finding.Derivable), string(finding.Impossible), string(finding.Undetermined), string(finding.Inherited), waivedClass}
	slices.SortStableFunc(groups, func(a, b *Group) int {
		return cmp.Or(slices.Index(order, a.Class())-slices.Index(order, b.Class()), cmp.Compare(b.Programs, a.Programs), cmp.Compare(b.Count, a.Count))
	})
	return groups, nil
}
