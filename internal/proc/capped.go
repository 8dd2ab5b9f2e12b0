package proc

import "fmt"

const keptAtEachEnd = 8 << 10

// Capped is a writer that keeps only the beginning and the end of what it is given.
type Capped struct {
	head, tail []byte
	total      int64
}

func (c *Capped) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	room := min(keptAtEachEnd-len(c.head), len(p))
	c.head = append(c.head, p[:room]...)
	c.tail = append(c.tail, p[max(room, len(p)-keptAtEachEnd):]...)
	if len(c.tail) > 2*keptAtEachEnd {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-keptAtEachEnd:]...)
	}
	return len(p), nil
}

func (c *Capped) String() string {
	tail := c.tail[max(0, len(c.tail)-keptAtEachEnd):]
	if dropped := c.total - int64(len(c.head)+len(tail)); dropped > 0 {
		return fmt.Sprintf("%s\n[%d bytes left out]\n%s", c.head, dropped, tail)
	}
	return string(c.head) + string(tail)
}
