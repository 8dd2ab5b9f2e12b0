package interp

import (
	"bytes"

	"weighbridge/internal/engine"
)

// keptStderr is how much of the end of standard error a crash shows.
const keptStderr = 2048

// input is standard input, or the string that sscanf reads.
type input struct {
	data []byte
	at   int
	eof  bool // a read has met the end
}

func (in *input) rest() []byte { return in.data[in.at:] }

// take reads up to n bytes.
func (in *input) take(n uint64) []byte {
	data := in.rest()[:min(n, uint64(len(in.rest())))]
	in.at, in.eof = in.at+len(data), in.eof || uint64(len(data)) < n
	return data
}

// line reads up to n bytes, and stops after a delimiter.
func (in *input) line(delimiter byte, n uint64) []byte {
	if at := bytes.IndexByte(in.rest(), delimiter); at >= 0 {
		n = min(n, uint64(at)+1)
	}
	return in.take(n)
}

func (m *machine) badStream(stream uint64) {
	if stream == 0 {
		m.trap(trapNull)
	}
	m.unsupported("this use of a stream")
}

func (m *machine) source(stream uint64) *input {
	if stream != addressOf(stdinID) {
		m.badStream(stream)
	}
	return &m.process.stdin
}

// put writes to a stream, and returns the length.
func (m *machine) put(stream uint64, data []byte) uint64 {
	switch p := &m.process; stream {
	case addressOf(stdoutID):
		if _, err := p.stdout.Write(data); err != nil {
			stop(err)
		}
	case addressOf(stderrID):
		p.stderrStart = append(p.stderrStart, data[:min(len(data), engine.KeptStderr-len(p.stderrStart))]...)
		p.stderr = append(p.stderr, data[max(len(data)-keptStderr, 0):]...)
		p.stderr = p.stderr[max(len(p.stderr)-keptStderr, 0):]
	default:
		m.badStream(stream)
	}
	m.charge(uint64(len(data)) / bytesPerStep)
	return uint64(len(data))
}

func (m *machine) putFrom(stream, address, size uint64) uint64 {
	m.requireDefinedBytes(address, size)
	return m.put(stream, m.read(address, size))
}

func (m *machine) putChar(stream, c uint64) uint64 {
	m.put(stream, []byte{byte(c)})
	return c & 0xff
}

func (m *machine) getChar(stream uint64) uint64 {
	if data := m.source(stream).take(1); len(data) > 0 {
		return uint64(data[0])
	}
	return minusOne
}

func (m *machine) getInto(stream, address, size uint64) uint64 {
	data := m.source(stream).take(size)
	return uint64(copy(m.write(address, uint64(len(data))), data))
}

// streamOf returns the stream of a file descriptor.
func streamOf(descriptor uint64) uint64 { return addressOf(stdinID + objectID(min(descriptor, 3))) }

func addStdio(lib library) {
	stdout := addressOf(stdoutID)
	lib.add("putchar", func(m *machine, a []uint64) uint64 { return m.putChar(stdout, a[0]) })
	lib.add("putc fputc", func(m *machine, a []uint64) uint64 { return m.putChar(a[1], a[0]) })
	lib.add("puts", func(m *machine, a []uint64) uint64 { return m.put(stdout, m.text(a[0])) + m.put(stdout, []byte{'\n'}) })
	lib.add("fputs", func(m *machine, a []uint64) uint64 { m.put(a[1], m.text(a[0])); return 1 })
	lib.add("fwrite", func(m *machine, a []uint64) uint64 { return m.putFrom(a[3], a[0], product(a[1], a[2])) / max(a[1], 1) })
	lib.add("write", func(m *machine, a []uint64) uint64 {
		if streamOf(a[0]) == stdout {
			if m.process.stdout.Size() > m.process.flushed {
				m.unsupported("a write to standard output while stdio may hold some back")
			}
			m.process.flushed += int(a[2])
		}
		return m.putFrom(streamOf(a[0]), a[1], a[2])
	})
	lib.add("fflush", func(m *machine, a []uint64) uint64 {
		if a[0] == 0 || a[0] == stdout {
			m.process.flushed = m.process.stdout.Size()
		}
		return 0
	})
	lib.add("setvbuf setbuf setlinebuf ferror isatty flockfile funlockfile", returning(0))
	lib.add("fileno", func(_ *machine, a []uint64) uint64 { return a[0]>>32 - uint64(stdinID) })
	addReading(lib)
	addPrintf(lib)
	addScanf(lib)
}

func addReading(lib library) {
	lib.add("getchar", func(m *machine, _ []uint64) uint64 { return m.getChar(addressOf(stdinID)) })
	lib.add("getc fgetc", func(m *machine, a []uint64) uint64 { return m.getChar(a[0]) })
	lib.add("fread", func(m *machine, a []uint64) uint64 { return m.getInto(a[3], a[0], product(a[1], a[2])) / max(a[1], 1) })
	lib.add("read", func(m *machine, a []uint64) uint64 { return m.getInto(streamOf(a[0]), a[1], a[2]) })
	lib.add("feof", func(m *machine, a []uint64) uint64 { return bit(a[0] == addressOf(stdinID) && m.process.stdin.eof) })
	lib.add("ungetc", func(m *machine, a []uint64) uint64 {
		if int32(a[0]) == -1 {
			return minusOne
		}
		in := m.source(a[1])
		if in.eof = false; in.at > 0 && in.data[in.at-1] == byte(a[0]) {
			in.at--
		} else {
			m.charge(uint64(len(in.data)) / bytesPerStep)
			in.data, in.at = append([]byte{byte(a[0])}, in.rest()...), 0
		}
		return a[0] & 0xff
	})
	lib.add("fgets", func(m *machine, a []uint64) uint64 {
		size := int32(a[1])
		line := m.source(a[2]).line('\n', uint64(max(size, 1)-1))
		if len(line) == 0 && size != 1 {
			return 0
		}
		m.putText(a[0], line)
		return a[0]
	})
	lib.add("getline", func(m *machine, a []uint64) uint64 { return m.getDelimited(a[0], a[1], '\n', a[2]) })
	lib.add("getdelim __getdelim", func(m *machine, a []uint64) uint64 { return m.getDelimited(a[0], a[1], byte(a[2]), a[3]) })
}

// getDelimited is getdelim, with glibc's first size for the buffer.
func (m *machine) getDelimited(buffer, capacity uint64, delimiter byte, stream uint64) uint64 {
	line := m.source(stream).line(delimiter, noLimit)
	address := m.load(buffer, 8)
	size, needed := m.load(capacity, 8)*bit(address != 0), uint64(len(line))+1
	if size < needed {
		size = max(needed, 2*size, 120)
		address = m.realloc(address, size)
		m.store(buffer, 8, address)
		m.store(capacity, 8, size)
	}
	if len(line) == 0 {
		return minusOne
	}
	m.putText(address, line)
	return uint64(len(line))
}
