package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weighbridge/internal/hunt"
	"weighbridge/internal/hunt/store"
	"weighbridge/internal/job"
)

type huntRunCommand struct {
	*huntFlags
	jobFlags

	plan   hunt.Plan
	seeds  hunt.Seeds
	levels []string
	time   duration
	format string
}

// huntTimeout is shorter than check's, since a campaign meets many programs that never end.
const huntTimeout = 10 * time.Second

func newHuntRunCommand(h *huntFlags) *cobra.Command {
	c := &huntRunCommand{huntFlags: h}
	cmd := &cobra.Command{
		Use:   "run (--seeds A-B | --corpus DIR | --time T) [-O1|-O2|-O3|--passes P]... [-- ARG...]",
		Short: "Start a campaign, or go on with one",
		Long: `run checks csmith's programs or your own under each pipeline (default -O2), and reduces the best
example of each derivable or impossible group. After any kind of end, the same command goes on.

It runs the programs many times, and with the native engine it does so with your rights.`,
		Example: `  weighbridge hunt run --seeds 1-1000 -O2 -O3
  weighbridge hunt run --time 2h --opt ~/llvm/build/bin/opt
  weighbridge hunt run --corpus tests --passes 'loop-rotate' --db postgres://host/hunt`,
		RunE: c.execute,
	}
	c.registerCheck(cmd, huntTimeout)
	h.registerReduceTime(cmd)
	flags := cmd.Flags()
	flags.Lookup("profile").Hidden = true
	flags.Var(&c.seeds, "seeds", "check the csmith programs of these seeds (default 1 and on, with --time)")
	flags.StringVar(&c.plan.Corpus, "corpus", "", "check each C, C++, .ll and .bc file under `DIR` as a program, or each compiler's pipeline if it is a log of wrap")
	flags.StringArrayVarP(&c.levels, "level", "O", nil, "run LLVM's default pipeline at this `LEVEL`, as in -O2; may be repeated")
	flags.StringArrayVar(&c.plan.Pipelines, "passes", nil, "run this `PIPELINE`, written as for opt -passes; may be repeated")
	flags.Var(&c.time, "time", "stop after this long; the last fifth is for reducing (default no limit)")
	flags.BoolVar(&c.plan.NoReduce, "no-reduce", false, "reduce nothing now; hunt show, or a later run, will")
	flags.BoolVar(&c.plan.NoWork, "no-work", false, "only feed the queue, and leave its jobs to hunt work")
	addChoice(cmd, &c.format, "format", "the form of the list at the end", "text", "json")
	return cmd
}

func (c *huntRunCommand) execute(cmd *cobra.Command, args []string) error {
	if err := c.completePlan(cmd, args); err != nil {
		return err
	}
	display := newHuntDisplay(cmd.ErrOrStderr())
	c.plan.Progress = display.update
	defer c.close()
	open := func() (*store.Store, error) { return c.open(cmd, store.Create, display) }
	machine := c.machine(&c.jobFlags, display)
	summary, err := hunt.Run(cmd.Context(), open, machine, c.plan)
	display.clear()
	stderr := notifier(cmd.ErrOrStderr())
	if err != nil {
		if summary.Campaign != "" {
			stderr("what is done is kept; the same command goes on from there")
		}
		return err
	}
	if summary.TimeUp {
		stderr("the time is up; the same command goes on from there")
	}
	listing, err := hunt.List(cmd.Context(), c.db, summary.Campaign, "")
	if err != nil {
		return err
	}
	if err := printListing(cmd, listing, c.format, false); err != nil {
		return err
	}
	if err := machine.Panicked(); err != nil {
		return err
	}
	if p := listing.Programs; p.Total > 0 && p.Total == p.Unusable+p.Failed {
		return fmt.Errorf("no program could be checked; the first: %s: %s", listing.Problems[0].Name, listing.Problems[0].Detail)
	}
	return nil
}

func (c *huntRunCommand) completePlan(cmd *cobra.Command, args []string) error {
	if len(args) > 0 && cmd.ArgsLenAtDash() != 0 {
		return errors.New("`weighbridge hunt run` takes its programs from --seeds or --corpus, and their arguments after --")
	}
	switch {
	case c.options.Profile != "":
		return errors.New("--profile describes one program; a campaign measures each of its own")
	case cmd.Flags().Changed("seeds"):
		c.plan.Seeds = &c.seeds
	case c.plan.Corpus == "" && c.time == 0:
		return errors.New("say what to check: --seeds 1-1000, --corpus DIR, or --time 1h for as many seeds as fit")
	case c.plan.Corpus == "":
		c.plan.Seeds = &hunt.Seeds{First: 1, Last: hunt.LastSeed}
	}
	if len(c.levels)+len(c.plan.Pipelines) > 0 && c.plan.Seeds == nil && job.IsLog(c.plan.Corpus) {
		return errors.New("the pipelines of a log are checked as they ran, so it takes no -O or --passes")
	}
	if len(c.levels)+len(c.plan.Pipelines) == 0 {
		c.levels = []string{"2"}
	}
	for _, level := range c.levels {
		if !slices.Contains(levels(), level) {
			return fmt.Errorf("there is no -O%s: choose -O1, -O2, -O3, -Os or -Oz", level)
		}
		c.plan.Pipelines = append(c.plan.Pipelines, defaultPipeline(level))
	}
	if slices.Sort(c.plan.Pipelines); strings.TrimSpace(c.plan.Pipelines[0]) == "" {
		return errors.New("--passes is empty")
	}
	c.plan.Pipelines, c.plan.Time = slices.Compact(c.plan.Pipelines), time.Duration(c.time)

	j, err := c.newJob(cmd, args)
	if err == nil {
		c.plan.Settings = j.Settings
	}
	return err
}
