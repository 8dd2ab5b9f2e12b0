package ir

import (
	"hash/maphash"
	"math/bits"
)

// locals is the table of one function's names while it is parsed. A map took a third of the parser's time.
type locals struct {
	all      []local
	numbered []int32 // by number: one more than a position in all, or 0
	hashed   []int32 // likewise, by hash; at most half full
	awaited  int     // how many have been used, and not yet defined
}

// local is what a name stands for in a function: a value or a block.
type local struct {
	key     string
	value   Value
	block   *Block
	firstAt int // the offset of its first use while it is awaited, or else 0
}

var localSeed = maphash.MakeSeed()

func zeroed[T any](s []T, n int) []T { return append(s[:0], make([]T, n)...) }

// begin makes room for about so many names.
func (l *locals) begin(names int) {
	l.numbered, l.hashed, l.awaited = zeroed(l.numbered, names), zeroed(l.hashed, 2<<bits.Len(uint(names))), 0
}

// end lets go of the function.
func (l *locals) end() {
	clear(l.all)
	l.all = l.all[:0]
}

// find adds the key if it is new. The pointer lasts until the next call.
func (l *locals) find(key string) (found *local, known bool) {
	place := l.placeOf(key)
	if *place != 0 {
		return &l.all[*place-1], true
	}
	l.all = append(l.all, local{key: key})
	if *place = int32(len(l.all)); 2*len(l.all) > len(l.hashed) {
		l.hashed = make([]int32, 2*len(l.hashed))
		for i := range l.all {
			*l.placeOf(l.all[i].key) = int32(i + 1)
		}
	}
	return &l.all[len(l.all)-1], false
}

// defined returns the value of a name, or nil if it has none yet.
func (l *locals) defined(key string) Value {
	if place := *l.placeOf(key); place != 0 && l.all[place-1].firstAt == 0 {
		return l.all[place-1].value
	}
	return nil
}

func (l *locals) placeOf(key string) *int32 {
	if number, small := smallNumber(key); small && number < len(l.numbered) {
		return &l.numbered[number]
	}
	for i := maphash.String(localSeed, key); ; i++ {
		if place := &l.hashed[i&uint64(len(l.hashed)-1)]; *place == 0 || l.all[*place-1].key == key {
			return place
		}
	}
}

// smallNumber reads a number of up to eight digits that is spelt in the usual way.
func smallNumber(text string) (number int, small bool) {
	if text == "" || len(text) > 8 || text[0] == '0' && len(text) > 1 {
		return 0, false
	}
	for i := range len(text) {
		if !isDigit(text[i]) {
			return 0, false
		}
		number = 10*number + int(text[i]-'0')
	}
	return number, true
}
