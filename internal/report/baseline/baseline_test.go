package baseline

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"weighbridge/internal/finding"
	"weighbridge/internal/profile"
)

func newFinding(pass, block, text string, measured ...uint64) *finding.Finding {
	return &finding.Finding{
		Pass: pass, Function: "main", Block: block, Site: profile.Branch,
		Kind: finding.Wrong, Verdict: finding.Derivable, Text: text, Measured: measured,
	}
}

func TestCompare(t *testing.T) {
	known := newFinding("gvn", "if.then7", "br i1 %cmp3, label %12, label %if.end9", 1, 11)
	otherVerdict, clone := *known, *known
	otherVerdict.Verdict, clone.Function = finding.Impossible, "main.17"
	for name, test := range map[string]struct {
		now         []*finding.Finding
		added, gone int
	}{
		"renumbered":                {now: []*finding.Finding{newFinding("gvn", "if.then81", "br i1 %cmp44, label %3, label %if.end", 1, 11)}},
		"renamed":                   {now: []*finding.Finding{newFinding("gvn", "5", "br i1 %6, label %7, label %8", 1, 11)}},
		"another workload":          {now: []*finding.Finding{newFinding("gvn", "if.then2", "br i1 %cmp, label %1, label %if.end", 5, 9)}},
		"a renumbered clone":        {now: []*finding.Finding{&clone}},
		"fixed":                     {gone: 1},
		"twice as many":             {now: []*finding.Finding{known, newFinding("gvn", known.Block, known.Text, 1, 11)}, added: 1},
		"another pass":              {now: []*finding.Finding{newFinding("licm", known.Block, known.Text, 1, 11)}, added: 1, gone: 1},
		"another verdict":           {now: []*finding.Finding{&otherVerdict}, added: 1, gone: 1},
		"another site of that pass": {now: []*finding.Finding{newFinding("gvn", "loop", "br i1 %done, label %a, label %b", 3, 4)}, added: 1, gone: 1},
	} {
		c := Of([]*finding.Finding{known}).Compare(test.now)
		if len(c.Added) != test.added || c.Gone() != test.gone || c.Known != len(test.now)-test.added {
			t.Errorf("%s: %d added, %d gone, %d known; want %d added, %d gone", name, len(c.Added), c.Gone(), c.Known, test.added, test.gone)
		}
	}
}

func TestTheCloserOfTwoFindingsIsTheKnownOne(t *testing.T) {
	known, fresh := newFinding("gvn", "1", "br", 1, 2), newFinding("gvn", "2", "br", 8, 9)
	c := Of([]*finding.Finding{known}).Compare([]*finding.Finding{fresh, known})
	if !c.IsNew(fresh) || c.IsNew(known) {
		t.Errorf("added: %+v", c.Added)
	}
}

func TestFileSurvivesRenumberingAndShuffling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var before, after []*finding.Finding
		for range rapid.IntRange(0, 12).Draw(t, "findings") {
			stem := rapid.SampledFrom([]string{"", "if.then", "\xff\"<"}).Draw(t, "stem")
			ran := rapid.Uint64Range(0, 2).Draw(t, "ran")
			numbered := func() *finding.Finding {
				n := rapid.IntRange(0, 999).Draw(t, "number")
				f := newFinding("gvn", fmt.Sprint(stem, n), fmt.Sprintf("br i1 %%c%d", n), ran, 1<<63+1)
				f.Step, f.Function = n, "f"+stem
				return f
			}
			before, after = append(before, numbered()), append(after, numbered())
		}
		after = rapid.Permutation(after).Draw(t, "order")
		text := Of(before).Marshal()
		if again := Of(after).Marshal(); string(again) != string(text) {
			t.Fatalf("the file changed:\n%s\n%s", text, again)
		}
		read, err := Parse("b.json", text)
		if err != nil {
			t.Fatal(err)
		}
		if c := read.Compare(after); len(c.Added) != 0 || c.Gone() != 0 {
			t.Fatalf("%d added, %d gone", len(c.Added), c.Gone())
		}
	})
}

func TestEncodings(t *testing.T) {
	want := Of([]*finding.Finding{newFinding("gvn", "größe", "br", 1, 2)})
	text := strings.ReplaceAll(string(want.Marshal()), "\n", "\r\n")
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for i, data := range []string{text, "\uFEFF" + text, little, big} {
		if got, err := Parse("b.json", []byte(data)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("encoding %d: %+v, %v", i, got, err)
		}
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		`{"version": 2, "entries": {"new": "shape"}}`:         "format version 2, and this weighbridge reads up to 1",
		`{"version": 1, "findings": []}`:                      `needs a "version" and "entries"`,
		`{"entries": []}`:                                     `needs a "version"`,
		"{\"version\": 1,\n\"entries\": [\n<<<<<<< HEAD\n":    "b.json:3: not a baseline",
		"{\"version\": 1,\n\"entries\": [{\"count\": \"\"}]}": "b.json:2: not a baseline: unexpected string for entries.count",
		`{"version": 1, "entries": [{"kind": "wrong"}]}`:      `entry 1 needs a "count"`,
		"": "b.json:1: not a baseline",
	} {
		if _, err := Parse("b.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
