package main

import (
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"weighbridge/internal/hunt"
	"weighbridge/internal/report"
)

// huntDisplay shows a campaign's progress: as a bar on a terminal, and as a line now and then in a log.
// What is written to it appears above the bar.
type huntDisplay struct {
	io.Writer
	display  *mpb.Progress
	bar      *mpb.Bar
	latest   atomic.Pointer[hunt.Progress]
	lastLine time.Time
}

const logInterval = 30 * time.Second

func newHuntDisplay(w io.Writer) *huntDisplay {
	d := &huntDisplay{Writer: w, lastLine: time.Now()}
	if wantsAnimation(w) {
		d.display = mpb.New(mpb.WithOutput(w), mpb.WithWidth(20))
		d.Writer = d.display
		d.bar = d.display.AddBar(0, mpb.PrependDecorators(decor.Spinner(nil), decor.Name(" ")),
			mpb.AppendDecorators(decor.Any(func(decor.Statistics) string { return d.status() })))
	}
	return d
}

func (d *huntDisplay) status() string {
	p := d.latest.Load()
	if p == nil {
		return "starting"
	}
	done := fmt.Sprint(p.Done)
	if p.Total > 0 {
		done += fmt.Sprint("/", p.Total)
	}
	text := fmt.Sprintf("%s programs, %.1f a second, %s", done, p.Rate, report.Count(p.Groups, "group"))
	if p.Reducing {
		text = done + " groups reduced"
	}
	if p.Left > 0 {
		text += fmt.Sprintf(", %v left", p.Left.Round(time.Second))
	}
	return text
}

func (d *huntDisplay) update(p hunt.Progress) {
	d.latest.Store(&p)
	if d.bar != nil {
		d.bar.SetTotal(int64(max(p.Total, p.Done))+1, false) // a bar that has been full stays so
		d.bar.SetCurrent(int64(min(p.Done, p.Total)))
	} else if time.Since(d.lastLine) >= logInterval {
		d.lastLine = time.Now()
		fmt.Fprintln(d, d.status())
	}
}

func (d *huntDisplay) clear() {
	if d.bar != nil {
		d.bar.Abort(true)
		d.display.Wait()
	}
}
