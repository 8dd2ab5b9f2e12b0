package baseline

import (
	"testing"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

func TestOnlyKindsThatTheFileCouldHoldAreNew(t *testing.T) {
	findings := []*finding.Finding{
		{Site: profile.Branch, Kind: finding.Wrong}, {Site: profile.Block, Kind: finding.Wrong},
		{Site: profile.Targets, Kind: finding.Wrong}, {Site: profile.Branch, Kind: finding.Invented},
	}
	for text, wantAdded := range map[string]int{
		`{"version": 1, "entries": []}`:                     1,
		`{"version": 1, "holds": ["block"], "entries": []}`: 2,
		string(Of(nil).Marshal()):                           4,
		string(Of(findings).Marshal()):                      0,
	} {
		b, err := Parse("b.json", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		if c := b.Compare(findings); len(c.Added) != wantAdded || len(c.Added)+c.Known+c.Uncompared != len(findings) {
			t.Errorf("%s: %d added, %d known and %d not compared; want %d added", text, len(c.Added), c.Known, c.Uncompared, wantAdded)
		}
	}
}
