package interp

import (
	"context"
	"fmt"
	"time"

	"weighbridge/internal/engine"
	"weighbridge/internal/profile"
)

// pollInterval is the number of steps between looks at the clock and the context.
const pollInterval = 1 << 18

// machine is the state of one run. It is reused, to keep its tables.
type machine struct {
	pc      *op
	fuel    int64 // steps until the next poll
	fn      *instance
	base    int      // of the current frame in stack
	stack   []uint64 // the registers of all active calls
	callers []caller
	callees []*instance // by the object id of their address; nil until first called
	memory

	engine    *interpreter
	program   *program
	ctx       context.Context
	started   time.Time
	stepsLeft int64 // beside fuel
	entered   []*instance
	args      []uint64 // of the call that slow is making
	returned  uint64   // by the last function that libc called
	callbacks int      // how many calls from libc are active
	floor     int      // len(callers) inside the innermost of those
	process   process
	world     *world // nil unless the machine makes made-up calls
}

func (m *machine) start(ctx context.Context, p *program, steps int64) {
	m.ctx, m.program, m.started = ctx, p, time.Now()
	m.fuel, m.stepsLeft = 0, steps
	m.startMemory()
	if missing := int(m.stackBottom) - len(m.callees); missing > 0 {
		m.callees = append(m.callees, make([]*instance, missing)...)
	}
}

func (m *machine) run(ctx context.Context, p *program) engine.Result {
	m.start(ctx, p, m.engine.options.MaxSteps)
	var result engine.Result
	result.Err = catch(m.runProcess)
	result.Behavior.Status, result.Sensitive, result.Approximate = m.process.status, m.process.readClock, m.process.approximate
	result.Output, result.Behavior.OutputHash = m.process.stdout.Finish()
	result.Stderr = m.process.stderrStart
	result.Counts, result.Calls = m.moduleCounts(make(profile.ModuleCounts, len(m.entered))), m.moduleCalls()
	for _, fn := range m.entered {
		result.Sensitive = result.Sensitive || fn.readsAddress
	}
	m.reset()
	result.Elapsed = time.Since(m.started)
	return result
}

// moduleCounts fills an empty map.
func (m *machine) moduleCounts(counts profile.ModuleCounts) profile.ModuleCounts {
	for _, fn := range m.entered {
		if fn.builtin == nil && fn.counts[0] > 0 {
			counts[fn.source.Name] = fn.counts[:fn.slots:fn.slots]
		}
	}
	return counts
}

// reset undoes what the run touched, and no more.
func (m *machine) reset() {
	for _, fn := range m.entered {
		m.callees[fn.id] = nil
	}
	const keptWords, keptCallers = 1 << 19, 1 << 12
	if cap(m.stack) > keptWords || cap(m.callers) > keptCallers {
		m.stack, m.callers = nil, nil
	}
	clear(m.stack) // ill-formed code can read a register that it never wrote
	clear(m.entered)
	m.stack, m.entered, m.callers = m.stack[:0], m.entered[:0], m.callers[:0]
	m.pc, m.fn, m.base, m.callbacks, m.floor = nil, nil, 0, 0, 0
	m.ctx, m.program, m.process = nil, nil, process{}
	m.resetMemory()
}

// execute runs until the function that libc called has returned.
func (m *machine) execute() {
	for len(m.callers) >= m.floor {
		if m.fuel < 0 {
			m.poll()
		}
		if m.pc.code < opAlloca {
			if m.spin(); m.fuel < 0 {
				continue
			}
		}
		m.slow(m.pc)
	}
}

// slow runs an operation that spin left, or clears the way for spin to try again.
func (m *machine) slow(o *op) {
	r := wordsAt(&m.stack[m.base])
	switch code := o.code; {
	case code == opHelper:
		m.fn.helpers[o.index](m)
		if m.pc != nil {
			m.pc = m.pc.next()
		}
	case code == opAlloca:
		r.set(o.dst, m.alloca(o.second(r), o.aux))
		m.pc = o.next()
	case code == opCall:
		m.call(o.second(r), &m.fn.calls[o.index])
	case code == opReturn:
		m.fuel -= int64(o.aux)
		if m.leave(o.second(r)); m.pc != nil {
			m.pc = m.pc.next()
		}
	case code >= opLoad8 && code <= opLoadBits:
		r.set(o.dst, m.loadWord(o.address(r), o.accessSize())&o.aux)
		m.pc = o.next()
	case code >= opStore8 && code <= opStoreBits:
		m.write(o.address(r), o.accessSize())
	case o.second(r) == 0:
		m.trap(trapDivisionByZero)
	default:
		m.trap(trapDivisionOverflow)
	}
}

// poll enforces the limits on steps and time, and refuels.
func (m *machine) poll() {
	m.stepsLeft, m.fuel = m.stepsLeft+m.fuel, 0
	switch {
	case m.stepsLeft < 0:
		stop(engine.ErrStepLimit)
	case m.ctx.Err() != nil:
		stop(m.ctx.Err())
	case time.Since(m.started) > m.engine.options.Timeout:
		stop(fmt.Errorf("%w of %v", engine.ErrTimeout, m.engine.options.Timeout))
	}
	m.fuel = min(m.stepsLeft, pollInterval)
	m.stepsLeft -= m.fuel
}

// charge counts work that one operation does in bulk.
func (m *machine) charge(steps uint64) {
	if m.fuel -= int64(steps); m.fuel < 0 {
		m.poll()
	}
}

func (m *machine) get(o operand) uint64 { return m.stack[m.base+int(o.reg)] + o.imm }

func (m *machine) set(r reg, value uint64) { m.stack[m.base+int(r)] = value }
