// Package bug turns a panic into one short message. A panic is a bug in weighbridge, never a verdict on the input.
//
// Every goroutine starts here. A [Group] hands a panic on to the goroutine that waits for it, so it
// rises through every deferred clean-up to the nearest [Catch]: around a command, a file of a suite,
// or a job of a campaign. Nothing on the way can mistake it for an ordinary error.
package bug

import (
	"fmt"
	"os"
	"path"
	"runtime"
	"runtime/debug"
	"strings"
)

// Panic is a panic that was caught.
type Panic struct {
	cause any
	place string // "derive/walk.go:120"
	stack []byte
}

// Error is one line, unless GOTRACEBACK asks for the stack.
func (p *Panic) Error() string {
	const keptCharacters = 200
	cause, _, _ := strings.Cut(fmt.Sprint(p.cause), "\n")
	text := fmt.Sprintf("internal error at %s: %.*s; this is a bug in weighbridge, please report it", p.place, keptCharacters, cause)
	if level := os.Getenv("GOTRACEBACK"); level != "" && level != "none" && level != "0" {
		text += "\n" + string(p.stack)
	}
	return text
}

// Catch returns the panic that ended work, or nil.
func Catch(work func()) (caught *Panic) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case *Panic:
			caught = cause
		default:
			caught = &Panic{cause: cause, place: origin(), stack: debug.Stack()}
		}
	}()
	work()
	return nil
}

// origin returns the line of ours that began the panic under way. Deferred calls that panic again lie above it.
func origin() string {
	callers := make([]uintptr, 128)
	frames := runtime.CallersFrames(callers[:runtime.Callers(1, callers)])
	place, wanted := "an unknown place", false
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		isOurs := strings.HasPrefix(frame.Function, "weighbridge/") || strings.HasPrefix(frame.Function, "main.")
		if frame.Function == "runtime.gopanic" {
			wanted = true
		} else if wanted && isOurs {
			place, wanted = fmt.Sprintf("%s/%s:%d", path.Base(path.Dir(frame.File)), path.Base(frame.File), frame.Line), false
		}
	}
	return place
}

// Fatal is given a panic that nobody waits for, and ends the process. The command sets it before it starts any work.
var Fatal = func(p *Panic) { panic(p) }

// Go starts work that nobody waits for.
func Go(work func()) {
	go func() {
		if caught := Catch(work); caught != nil {
			Fatal(caught)
		}
	}()
}
