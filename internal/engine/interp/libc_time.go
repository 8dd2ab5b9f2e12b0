package interp

import "time"

func addTime(lib library) {
	// Whole seconds would differ only now and then. So all runs start in one second, unless they are scattered.
	lib.add("time", func(m *machine, a []uint64) uint64 {
		now := m.secondsOf(m.engine.created.Truncate(time.Second).Add(time.Since(m.started)))
		if a[0] != 0 {
			m.store(a[0], 8, now)
		}
		return now
	})
	lib.add("clock", func(m *machine, _ []uint64) uint64 { return uint64(time.Since(m.engine.created).Microseconds()) })
	tell := func(m *machine, to uint64, unit time.Duration) uint64 {
		now := time.Now()
		m.store(to, 8, m.secondsOf(now))
		m.store(to+8, 8, uint64(now.Nanosecond()/int(unit)))
		return 0
	}
	lib.add("gettimeofday", func(m *machine, a []uint64) uint64 { return tell(m, a[0], time.Microsecond) })
	lib.add("clock_gettime", func(m *machine, a []uint64) uint64 { return tell(m, a[1], time.Nanosecond) })
	lib.add("difftime", func(_ *machine, a []uint64) uint64 { return from64(float64(int64(a[0] - a[1]))) })
}

// secondsOf returns a time as the program sees it.
func (m *machine) secondsOf(t time.Time) uint64 {
	m.process.readClock = true
	return uint64(t.Unix()) + m.program.scattering.Delay()
}
