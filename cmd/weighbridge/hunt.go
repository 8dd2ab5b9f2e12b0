package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"weighbridge/internal/hunt"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/reduce"
	"weighbridge/internal/report"
)

// huntFlags are what the subcommands of hunt share.
type huntFlags struct {
	location   string
	reduceTime duration

	db *store.Store
}

func newHuntCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hunt run|work|list|show",
		Short: "Search many programs for distinct profile bugs",
		Long: `hunt checks many programs, groups the findings, and reduces one example of each bug.
A campaign lives in an SQLite file, or in Postgres if several machines share it.`,
		Example: `  weighbridge hunt run --seeds 1-200 -O2
  weighbridge hunt list
  weighbridge hunt show 3fa9c1 -o report`,
		Args: noSubcommand,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	h := &huntFlags{reduceTime: duration(time.Minute)}
	cmd.PersistentFlags().StringVar(&h.location, "db", "hunt.db", "the campaign's database: an SQLite `FILE`, or postgres://...")
	cmd.AddCommand(newHuntRunCommand(h), newHuntWorkCommand(h), newHuntListCommand(h), newHuntShowCommand(h))
	return cmd
}

// noArgs refuses arguments without repeating them, since one may be a URL with a password.
func noArgs(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("`%s` takes only flags; a database is named by --db\nSee `%[1]s --help`", cmd.CommandPath())
	}
	return nil
}

func (h *huntFlags) registerReduceTime(cmd *cobra.Command) {
	cmd.Flags().Var(&h.reduceTime, "reduce-time", "stop shrinking one example after this long")
}

// open opens the database, which close closes.
func (h *huntFlags) open(cmd *cobra.Command, mode store.Mode, stderr io.Writer) (_ *store.Store, err error) {
	if h.db, err = store.Open(cmd.Context(), h.location, mode); err == nil {
		h.db.Notify = notifier(stderr)
	}
	return h.db, err
}

func (h *huntFlags) close() {
	if h.db != nil {
		h.db.Close()
	}
}

func notifier(w io.Writer) func(string) {
	return func(message string) { notify(w, message) }
}

func (h *huntFlags) machine(f *jobFlags, stderr io.Writer) *hunt.Machine {
	return &hunt.Machine{LLVM: &f.llvm, Jobs: f.cores(), ReduceTime: time.Duration(h.reduceTime), Notify: notifier(stderr)}
}

func newHuntWorkCommand(h *huntFlags) *cobra.Command {
	var f jobFlags
	var idle duration
	cmd := &cobra.Command{
		Use:   "work --db postgres://...",
		Short: "Help with the campaigns in a database",
		Long: `work takes jobs from the database until it is interrupted. It needs the LLVM and the csmith
of the machine that ran ` + "`hunt run`" + `, and none of its files.

It compiles and runs what the database hands it, with your rights.`,
		Example: "  weighbridge hunt work --db postgres://hunter@server/hunt",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			db, err := h.open(cmd, store.Create, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer h.close()
			machine := h.machine(&f, cmd.ErrOrStderr())
			err = hunt.Work(cmd.Context(), db, machine, time.Duration(idle))
			return cmp.Or(machine.Panicked(), err)
		},
	}
	f.registerOpt(cmd)
	h.registerReduceTime(cmd)
	f.registerJobs(cmd)
	cmd.Flags().Var(&idle, "idle", "stop once there has been no job for this long (default never)")
	return cmd
}

func newHuntListCommand(h *huntFlags) *cobra.Command {
	var campaign, against, format, html string
	var all bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "Rank the groups of findings",
		Long: `list ranks a campaign's groups: changes of behaviour and crashes, then bugs, then guesses.
If the database holds the same checks with another optimiser, it says which groups are new and which are gone.`,
		Example: "  weighbridge hunt list --html groups.html",
		Args:    noArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkWritable([]string{h.location}, html); err != nil {
				return err
			}
			db, err := h.open(cmd, store.MustExist, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer h.close()
			listing, err := hunt.List(cmd.Context(), db, campaign, against)
			if err == nil && html != "" {
				err = writeOutput(cmd, html, func(w io.Writer) error { return listing.WriteHTML(cmd.Context(), db, w) })
			}
			if err != nil || html == "-" {
				return err
			}
			return printListing(cmd, listing, format, all)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&campaign, "campaign", "", "list the campaign with this `NAME`: its id, or an LLVM release (default the latest)")
	flags.StringVar(&against, "against", "", "compare with the campaign of this `NAME` (default the latest with another optimiser)")
	flags.StringVar(&html, "html", "", "also write the list, with the reduced examples, as a page in `FILE`")
	flags.BoolVar(&all, "all", false, "show inherited, undetermined and waived groups, and skipped programs, too")
	addChoice(cmd, &format, "format", "the form of the list", "text", "json")
	return cmd
}

func printListing(cmd *cobra.Command, listing *hunt.Listing, format string, all bool) error {
	if format == "json" {
		return report.JSON(cmd.OutOrStdout(), listing)
	}
	return listing.WriteText(cmd.OutOrStdout(), all)
}

func newHuntShowCommand(h *huntFlags) *cobra.Command {
	var campaign, output string
	var force bool
	var f jobFlags
	cmd := &cobra.Command{
		Use:   "show GROUP [-o DIR]",
		Short: "Write a group's reduced example as a bug report",
		Long: `show writes the files that reduce writes, for the best example of a group. Without -o it prints the report.
If the campaign has not reduced that example, show does so now.`,
		Example: "  weighbridge hunt show 3fa9c1 -o report",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || len(args[0]) > len(hunt.Signature{}.ID()) {
				return errors.New("name one group by its id, or the start of it; `weighbridge hunt list` lists them")
			}
			if output != "" {
				if err := reduce.CheckDir(output, force); err != nil {
					return err
				}
			}
			db, err := h.open(cmd, store.MustExist, cmd.ErrOrStderr())
			if err != nil {
				return err
			}
			defer h.close()
			group, files, err := hunt.Show(cmd.Context(), db, h.machine(&f, cmd.ErrOrStderr()), campaign, args[0])
			if err != nil {
				return err
			}
			if output == "" {
				printLines(cmd.OutOrStdout(), string(files[reduce.ReportFile]))
				return nil
			}
			if err := files.Write(output, force); err != nil {
				return err
			}
			program := cmp.Or(group.Example.ReducedFrom, group.Example.Program)
			printLines(cmd.OutOrStdout(), fmt.Sprintf("Group %s (%s: %s, %s), from %s.\nThe report is %s.",
				group.ID, group.Pass, group.Class(), group.Shape, program, filepath.Join(output, reduce.ReportFile)))
			return nil
		},
	}
	f.registerOpt(cmd)
	h.registerReduceTime(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "write the report into `DIR`")
	flags.StringVar(&campaign, "campaign", "", "take the example from the campaign with this `NAME` (default the latest that has one)")
	flags.BoolVar(&force, "force", false, "write into a directory that already has files")
	return cmd
}

func noSubcommand(cmd *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("the commands of hunt are run, work, list and show\nSee `%s --help`", cmd.CommandPath())
	}
	return nil
}
