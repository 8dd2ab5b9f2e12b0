package main

import (
	"fmt"
	"io"
	"os"
	"sync/atomic"

	"github.com/spf13/cobra"
	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"weighbridge/internal/check"
	"weighbridge/internal/job"
	"weighbridge/internal/report"
)

// wantsAnimation reports whether w is a terminal whose user has not asked for plain text.
func wantsAnimation(w io.Writer) bool {
	file, isFile := w.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" && os.Getenv("NO_COLOR") == ""
}

// progressBar shows a check's progress on a terminal, and nothing elsewhere.
type progressBar struct {
	cmd      *cobra.Command
	stderr   io.Writer
	display  *mpb.Progress
	bar      *mpb.Bar
	latest   atomic.Pointer[check.Progress]
	recorded atomic.Int64
	words    atomic.Pointer[string] // shown in its place, once the check is over
}

// showProgress follows a job. It takes over the command's standard error until clear, since
// each new frame would otherwise erase the last line of a warning.
func showProgress(cmd *cobra.Command, j *job.Job) *progressBar {
	p := &progressBar{cmd: cmd, stderr: cmd.ErrOrStderr()}
	if !wantsAnimation(p.stderr) {
		return p
	}
	p.display = mpb.New(mpb.WithOutput(p.stderr), mpb.WithWidth(30))
	cmd.SetErr(p.display)
	j.Progress, j.Recorded = p.update, func(steps int) { p.recorded.Store(int64(steps)) }
	p.bar = p.display.AddBar(0,
		mpb.PrependDecorators(decor.Spinner(nil), decor.Name(" checking ")),
		mpb.AppendDecorators(decor.Any(p.status), decor.Name(", "), decor.Elapsed(decor.ET_STYLE_GO)),
	)
	return p
}

func (p *progressBar) status(decor.Statistics) string {
	if words := p.words.Load(); words != nil {
		return *words
	}
	latest, recorded := p.latest.Load(), int(p.recorded.Load())
	switch {
	case latest == nil && recorded == 0:
		return "starting"
	case latest == nil:
		return report.Count(recorded, "step") + " recorded"
	}
	return fmt.Sprintf("%s, %s", report.Count(latest.Steps, "step"), report.Count(latest.Findings, "finding"))
}

func (p *progressBar) update(progress check.Progress) {
	p.latest.Store(&progress)
	// The number of steps is a guess, so the bar stays short of its end.
	p.bar.SetTotal(int64(max(progress.Expected, progress.Steps+progress.Steps/10+1)), false)
	p.bar.SetCurrent(int64(progress.Steps))
}

// say replaces the counts of steps and findings.
func (p *progressBar) say(words string) { p.words.Store(&words) }

// clear removes the bar.
func (p *progressBar) clear() {
	if p.bar != nil {
		p.bar.Abort(true)
		p.display.Wait()
		p.cmd.SetErr(p.stderr)
	}
}
