package record

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"weighbridge/internal/bug"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
	"weighbridge/internal/step"
)

// Host answers the plugin in a tool that somebody else's command line drives. Each pipeline
// of the tool, or of a program that it starts, sends a socket of its own through the one that they all inherit.
type Host struct {
	ours   int
	Socket *os.File // for the tool
	calls  bug.Group
}

// NewHost starts to listen, and has answer take each call, several at a time.
func NewHost(answer func(*Call)) (*Host, error) {
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	h := &Host{ours: ends[0], Socket: os.NewFile(uintptr(ends[1]), "recorder")}
	h.calls.Go(func() error {
		for socket := h.accept(); socket != nil; socket = h.accept() {
			h.calls.Go(func() error {
				answer(&Call{socket: socket})
				return socket.Close()
			})
		}
		return nil
	})
	return h, nil
}

// SocketVariable returns the setting that tells the plugin under which descriptor it has a Host's Socket.
func SocketVariable(descriptor int) string { return "WEIGHBRIDGE_SOCKET=" + strconv.Itoa(descriptor) }

// accept returns nil once the host is closed.
func (h *Host) accept() *os.File {
	control := make([]byte, syscall.CmsgSpace(4))
	for {
		n, controlSize, _, _, err := syscall.Recvmsg(h.ours, make([]byte, 1), control, 0)
		if errors.Is(err, syscall.EINTR) {
			continue
		} else if err != nil || n == 0 {
			return nil
		}
		if messages, _ := syscall.ParseSocketControlMessage(control[:controlSize]); len(messages) == 1 {
			if sent, _ := syscall.ParseUnixRights(&messages[0]); len(sent) == 1 {
				syscall.CloseOnExec(sent[0])
				return os.NewFile(uintptr(sent[0]), "pipeline")
			}
		}
	}
}

// Close waits for the answers to the calls that have been made.
func (h *Host) Close() {
	_ = syscall.Shutdown(int(h.Socket.Fd()), syscall.SHUT_WR) // the tool's children may still hold it
	_ = h.calls.Wait()                                        // only closing a socket can fail
	h.Socket.Close()
	syscall.Close(h.ours)
}

// Call is a pipeline that waits to be recorded. Its methods are called in their order here.
// If the answer returns early, the tool goes on by itself.
type Call struct {
	*Recording
	socket *os.File
}

// Open reads which module the pipeline is for. All frames are copied to keep, for Play.
func (c *Call) Open(ctx context.Context, keep io.Writer, version string) error {
	c.Recording = newRecording(io.TeeReader(c.socket, keep), c.socket, version)
	return c.readUntil(ctx, helloFrame)
}

// Start reads the input. The pipeline, as -passes would take it, only serves to name the passes that run.
// With feeding, the tool waits after each step for the weights that a step.Request's Feed returns.
func (c *Call) Start(ctx context.Context, pipeline string, feeding bool) error {
	request := step.Request{Pipeline: pipeline}
	if c.feeding = feeding; feeding {
		request.Feed = func(*step.Step) ([]step.Weights, error) { return nil, nil }
	}
	greeting(request).sendTo(c.socket)
	return c.readUntil(ctx, startFrame)
}

// Counters asks for a counter on each arm of some sites of the last module.
type Counters struct {
	Runtime   []byte // see Optimizer.CounterRuntime
	Directory string // where programs leave the counts
	// Sites are those of each function in turn, its entry first. Their arms get the counters in order.
	Sites [][]profile.Site
}

// Finish gives the last module new weights, and then counters unless that is nil. It follows LastText.
func (c *Call) Finish(weights []step.Weights, counters *Counters) error {
	reply := feedback(weights)
	counters.appendTo(reply)
	// The plugin sends the module again between the two parts, and cannot wait for us to write the second.
	var writing bug.Group
	writing.Go(func() error {
		_, err := c.socket.Write(*reply)
		return err
	})
	_, err := io.Copy(io.Discard, c.session.wire.Reader)
	return errors.Join(err, writing.Wait())
}

func (c *Counters) appendTo(m *message) {
	if c == nil {
		m.text("")
		return
	}
	arms := 0
	for _, sites := range c.Sites {
		for _, site := range sites {
			arms += site.Arms
		}
	}
	m.text(string(c.Runtime))
	m.text(c.Directory)
	m.count(arms)
	m.count(len(c.Sites))
	for _, sites := range c.Sites {
		m.text(sites[0].Func.Name)
		m.count(len(sites) - 1)
		for _, site := range sites[1:] {
			m.count(site.Instr.Index)
		}
	}
}

// CanCount reports whether the runtime of the counters works on a module's target, and is not in it yet.
func CanCount(m *ir.Module) bool {
	hasCounters := func(g *ir.Global) bool { return strings.HasPrefix(g.Name, "__weighbridge_") }
	return linuxTriple.MatchString(m.Triple) && !slices.ContainsFunc(m.Globals(), hasCounters)
}
