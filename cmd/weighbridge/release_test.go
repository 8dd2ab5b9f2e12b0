package main

import (
	"compress/gzip"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"weighbridge/internal/finding"
	"weighbridge/internal/hunt"
	"weighbridge/internal/hunt/pgtest"
	"weighbridge/internal/report"
	"weighbridge/internal/testkit"
)

// The tests in this file hold every later version to release a102236.
const releaseDir = "cmd/weighbridge/testdata/release/"

// allCommands returns every command, with the flags that cobra adds only when it runs one.
func allCommands() []*cobra.Command {
	commands := []*cobra.Command{newRootCommand()}
	for i := 0; i < len(commands); i++ {
		commands[i].InitDefaultHelpFlag()
		commands[i].InitDefaultVersionFlag()
		commands = append(commands, commands[i].Commands()...)
	}
	return commands
}

// commandLine describes each command and flag, in lines that stay true when more is added.
func commandLine() (lines []string) {
	for _, cmd := range allCommands() {
		path := cmd.CommandPath()
		lines = append(lines, path)
		describe := func(f *pflag.Flag) {
			name := path + " --" + f.Name
			lines = append(lines, fmt.Sprintf("%s default=%q bare=%q", name, f.DefValue, f.NoOptDefVal))
			if f.Shorthand != "" {
				lines = append(lines, name+" is -"+f.Shorthand)
			}
			var words []string
			switch value := f.Value.(type) {
			case choice:
				words = value.allowed
			case *failOn:
				words = failOnWords()
			}
			for _, word := range words {
				lines = append(lines, name+" takes "+word)
			}
		}
		cmd.LocalFlags().VisitAll(describe)
		cmd.InheritedFlags().VisitAll(describe)
	}
	newOptFlags().set.VisitAll(func(f *flag.Flag) {
		value, _ := flag.UnquoteUsage(f)
		lines = append(lines, fmt.Sprintf("weighbridge opt -%s default=%q switch=%v", f.Name, f.DefValue, value == ""))
	})
	return lines
}

func TestTheReleasesCommandsAndFlagsRemain(t *testing.T) {
	now := commandLine()
	for line := range strings.Lines(testkit.ReadFile(t, releaseDir+"flags.txt")) {
		if !slices.Contains(now, strings.TrimSpace(line)) {
			t.Errorf("no longer true: %s", line)
		}
	}
}

func TestTheReleasesStatusesFieldsAndBaselinesRemain(t *testing.T) {
	runScripts(t, nil, "testdata/release/status.txtar", "testdata/release/json.txtar", "testdata/release/baseline.txtar")
}

// Only a fault in weighbridge gives these fields, so no command in json.txtar can.
func TestTheReleasesRareFieldsRemain(t *testing.T) {
	audit := &finding.Audit{Outside: []finding.Outside{{Measured: []uint64{1}}}}
	for want, document := range map[string]any{
		".audit.outside[] step:number pass:string function:string block:string instruction:string site:string measured[]:number bounds:string": report.Document{
			Report: &finding.Report{Audit: audit},
		},
		".groups[].example reducedFrom:string reduceError:string": hunt.Listing{
			Groups: []*hunt.Group{{Example: hunt.Example{ReducedFrom: "a", ReduceError: "b"}}},
		},
	} {
		text, err := json.Marshal(document)
		if err == nil {
			err = hasFields(string(text), want)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestTheReleasesCampaignsGoOn(t *testing.T) {
	const script = "testdata/release/campaigns.txtar"
	t.Run("sqlite", func(t *testing.T) {
		runScripts(t, []string{"DB=" + testkit.WriteFile(t, "hunt.db", unzipped(t, "campaigns.db.gz"))}, script)
	})
	t.Run("postgres", func(t *testing.T) {
		server, err := pgtest.Start(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(server.Close)
		db, err := server.NewDatabase(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		conn, err := pgx.Connect(t.Context(), db)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close(t.Context())
		if _, err := conn.Exec(t.Context(), unzipped(t, "campaigns.sql.gz")); err != nil {
			t.Fatal(err)
		}
		runScripts(t, []string{"DB=" + db}, script)
	})
}

func unzipped(t *testing.T, name string) string {
	t.Helper()
	r, err := gzip.NewReader(strings.NewReader(testkit.ReadFile(t, releaseDir+name)))
	if err != nil {
		t.Fatal(err)
	}
	data, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
