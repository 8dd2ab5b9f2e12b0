package interp

import (
	"encoding/binary"
	"hash/maphash"
	"math/rand/v2"

	"weighbridge/internal/profile"
)

// world is what lies outside a made-up call: its input, and what it has done to it.
type world struct {
	input     Input
	replay    bool
	signature string
	source    rand.PCG
	random    *rand.Rand
	habits    habits
	scratch   scratch

	origins   []Origin
	originIDs ledger[originID]   // one more than each; see keyOf
	offered   ledger[int32]      // by place, one more than the position of the input's choice; empty in a replay
	known     ledger[knownBytes] // by place
	made      []Choice

	pending []pendingBytes // by byteState, from firstPending on
	objects []objectUse    // by number
	shared  []uint64       // the made-up pointers that others may overlap
	turns   ledger[uint64] // by the hash of the callee's name
	thrown  exception

	counts      profile.ModuleCounts
	comparisons []Comparison
	digest      uint64
	ending      Ending
	arbitrary   bool
}

type originID int32

// place is a byte of an origin.
type place struct {
	origin originID
	offset int32
}

func (p place) key() uint64 { return uint64(p.origin)<<32 | uint64(uint32(p.offset)) }

// knownBytes are the eight bytes from a place whose offset is a multiple of eight.
type knownBytes struct {
	data [8]byte
	mask uint8 // of those that have been made up
}

func newWorld() *world {
	w := &world{counts: profile.ModuleCounts{}}
	w.random = rand.New(&w.source)
	return w
}

func (w *world) reset(input Input, replay bool) {
	w.input, w.replay, w.signature, w.thrown = input, replay, "", exception{}
	w.digest, w.ending, w.arbitrary = 0, Returned, false
	w.origins, w.made, w.comparisons = w.origins[:0], w.made[:0], w.comparisons[:0]
	w.pending, w.objects, w.shared = w.pending[:0], w.objects[:0], w.shared[:0]
	w.originIDs.empty()
	w.offered.empty()
	w.known.empty()
	w.turns.empty()
	w.scratch.takeBack()
	clear(w.counts)
	w.source.Seed(input.Seed, hashText(input.Function))
	w.habits = drawHabits(w.random)
}

var nameSeed = maphash.MakeSeed()

// keyOf returns the key that an origin has among the originIDs, or would have.
func (w *world) keyOf(origin Origin) (key uint64, id originID) {
	if key = origin.Number<<3 | uint64(origin.Source); origin.Name != "" {
		key += maphash.String(nameSeed, origin.Name)
	}
	for ; ; key++ {
		if id = w.originIDs.get(key) - 1; id < 0 || w.origins[id] == origin {
			return key, id
		}
	}
}

func (w *world) idOf(origin Origin) originID {
	key, id := w.keyOf(origin)
	if id < 0 {
		id = originID(len(w.origins))
		*w.originIDs.at(key), w.origins = id+1, append(w.origins, origin)
	}
	return id
}

// adoptChoices takes in the input's choices. A replay takes them as bare bytes, since it may read them in other pieces.
func (m *machine) adoptChoices() {
	w := m.world
	for i := range w.input.Choices {
		c := &w.input.Choices[i]
		if number, isObject := objectNumber(c.Bits); isObject && c.Kind == Pointer {
			w.use(number).reserved = true
		}
		if at := (place{w.idOf(c.Origin), c.Offset}); w.replay {
			var data [8]byte
			w.remember(at, m.encode(c, data[:min(c.Size, 8)]))
		} else {
			*w.offered.at(at.key()) = int32(i) + 1
		}
	}
}

// encode fills data with the bytes of a choice.
func (m *machine) encode(c *Choice, data []byte) []byte {
	bits := c.Bits
	if c.Symbol != "" {
		bits += m.addressOfSymbol(c.Symbol)
	}
	if c.Kind == Pointer {
		bits = narrowAddress(bits, 8*len(data))
	}
	m.program.put(data, bits)
	return data
}

// recall copies the bytes that have been made up into data, and returns how many there are.
func (w *world) recall(at place, data []byte) (count int) {
	var word knownBytes
	for i := range data {
		offset := at.offset + int32(i)
		if i == 0 || offset&7 == 0 {
			word = w.known.get(place{at.origin, offset &^ 7}.key())
		}
		if word.mask>>(offset&7)&1 != 0 {
			data[i] = word.data[offset&7]
			count++
		}
	}
	return count
}

func (w *world) remember(at place, data []byte) {
	for len(data) > 0 {
		start, skipped := place{at.origin, at.offset &^ 7}, at.offset&7
		word := w.known.at(start.key())
		n := copy(word.data[skipped:], data)
		word.mask |= uint8(mask(n) << skipped)
		data, at.offset = data[n:], at.offset+int32(n)
	}
}

// choiceSteps is about how many plain operations take as long as a choice.
const choiceSteps = 16

// choose fills data with the bytes at a place, and makes up those that are not known yet.
func (m *machine) choose(at place, data []byte, wanted *want) {
	w := m.world
	m.fuel -= choiceSteps
	known := w.recall(at, data)
	if known == len(data) {
		return
	}
	c := Choice{Origin: w.origins[at.origin], Offset: at.offset, Size: uint8(len(data)), Width: wanted.width(), Kind: wanted.kind()}
	if i := w.offered.get(at.key()) - 1; i >= 0 && w.fits(&w.input.Choices[i], &c, wanted) {
		c.Bits, c.Symbol = w.input.Choices[i].Bits, w.input.Choices[i].Symbol
	} else {
		c.Bits, c.Symbol = m.draw(wanted)
	}
	if c.Kind == Pointer {
		w.notePointer(c.Bits, wanted)
	}
	m.encode(&c, data)
	if known > 0 {
		w.recall(at, data)
		c.Kind, c.Bits, c.Symbol = Integer, m.program.get(data), ""
	}
	w.remember(at, data)
	w.made = append(w.made, c)
}

// fits reports whether a choice from an earlier call may serve as the one that is being made.
func (w *world) fits(offered, c *Choice, wanted *want) bool {
	if offered.Kind != c.Kind || offered.Size != c.Size || offered.Width != c.Width {
		return false
	}
	number, isObject := objectNumber(offered.Bits)
	if c.Kind != Pointer || !isObject {
		return true
	}
	use := w.use(number)
	return !use.private && (!wanted.noAlias || !use.seen)
}

// chooseWord makes up one register of something that does not lie in memory.
func (m *machine) chooseWord(origin Origin, index int, wanted *want) uint64 {
	var data [8]byte
	m.choose(place{m.world.idOf(origin), int32(8 * index)}, data[:], wanted)
	return m.program.get(data[:]) & mask(int(wanted.width()))
}

// chooseValue appends the registers of an argument or a result.
func (m *machine) chooseValue(words []uint64, origin Origin, wants []want) []uint64 {
	for i := range wants {
		words = append(words, m.chooseWord(origin, i, &wants[i]))
	}
	return words
}

// chooseWhether makes up a decision that is true with the given chance.
func (m *machine) chooseWhether(origin Origin, index int, chance float64) bool {
	return m.chooseWord(origin, index, wantFlag(chance)) != 0
}

// has reports whether a replayed input says anything of an origin.
func (w *world) has(origin Origin) bool {
	_, id := w.keyOf(origin)
	return id >= 0 && w.replay
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29 + 1
}

func hashText(text string) (hash uint64) {
	for ; len(text) >= 8; text = text[8:] {
		hash = mix(hash, binary.LittleEndian.Uint64([]byte(text[:8])))
	}
	for i := range len(text) {
		hash = mix(hash, uint64(text[i]))
	}
	return hash
}

// hashValue adds a value to a hash in a form that is the same in every version of a module.
func (m *machine) hashValue(hash uint64, words []uint64, isPointer []bool) uint64 {
	for i, word := range words {
		if id := idOf(word); isPointer[i] && id >= firstSymbolID && id%2 == 1 {
			name, _ := m.symbolName(id) // none for a stack object
			word = hashText(name) + word&mask(32)*bit(name != "")
		}
		hash = mix(hash, word)
	}
	return hash
}
