package interp

import "math/rand/v2"

// world is what lies outside a made-up call: its input, and what it has done to it.
type world struct {
	input     Input
	replay    bool
	signature string
	source    rand.PCG
	random    *rand.Rand
	habits    habits

	origins   []Origin
	originIDs map[Origin]originID
	offered   map[place]*Choice // the input's choices, unless this is a replay
	known     map[place]knownBytes
	made      []Choice

	pending []pendingBytes // by byteState, from firstPending on
	objects []objectUse    // by number
	shared  []uint64       // the made-up pointers that others may overlap
	turns   map[string]uint64
	thrown  exception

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

// knownBytes are the eight bytes from a place whose offset is a multiple of eight.
type knownBytes struct {
	data [8]byte
	mask uint8 // of those that have been made up
}

func newWorld() *world {
	w := &world{
		originIDs: map[Origin]originID{}, offered: map[place]*Choice{}, known: map[place]knownBytes{}, turns: map[string]uint64{},
	}
	w.random = rand.New(&w.source)
	return w
}

// emptied keeps a map's room, unless clearing that much would slow down every later call.
func emptied[K comparable, V any](m map[K]V) map[K]V {
	if len(m) > 256 {
		return map[K]V{}
	}
	clear(m)
	return m
}

func (w *world) reset(input Input, replay bool) {
	*w = world{
		input: input, replay: replay, random: w.random,
		originIDs: emptied(w.originIDs), offered: emptied(w.offered), known: emptied(w.known), turns: emptied(w.turns),
		origins: w.origins[:0], made: w.made[:0], pending: w.pending[:0], objects: w.objects[:0], shared: w.shared[:0],
		comparisons: w.comparisons[:0],
	}
	w.source.Seed(input.Seed, hashText(input.Function))
	w.habits = drawHabits(w.random)
}

func (w *world) idOf(origin Origin) originID {
	id, found := w.originIDs[origin]
	if !found {
		id = originID(len(w.origins))
		w.originIDs[origin], w.origins = id, append(w.origins, origin)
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
			w.offered[at] = c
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
			word = w.known[place{at.origin, offset &^ 7}]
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
		word := w.known[start]
		n := copy(word.data[skipped:], data)
		word.mask |= uint8(mask(n) << skipped)
		w.known[start] = word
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
	if offered := w.offered[at]; offered != nil && w.fits(offered, &c, wanted) {
		c.Bits, c.Symbol = offered.Bits, offered.Symbol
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
	_, found := w.originIDs[origin]
	return found && w.replay
}

func mix(hash, word uint64) uint64 {
	hash = (hash ^ word) * 0x9E3779B97F4A7C15
	return hash ^ hash>>29 + 1
}

func hashText(text string) (hash uint64) {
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
