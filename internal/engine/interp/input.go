package interp

import (
	"slices"

	"weighbridge/internal/profile"
)

// Input is all that one call of a function takes from outside. It is a plain
// value, and means the same in every version of a module.
type Input struct {
	Function string
	// Signature is the type of the function that the choices were made for.
	Signature string
	Globals   Globals
	// Seed decides whatever a call needs and Choices lack.
	Seed    uint64
	Choices []Choice // in the order in which the call needed them
}

// Globals says which of the variables that a module initialises may hold something else when a call begins.
type Globals uint8

// The sets of such variables.
const (
	// ExternalGlobals are those that other modules can write. No pass may rely on their values.
	ExternalGlobals Globals = iota
	// NoGlobals is the state in which a program starts.
	NoGlobals
	// AllGlobals adds the internal ones. A pass that sees the whole module, such as
	// globalopt or ipsccp, may rely on which values those can hold; a function pass may not.
	AllGlobals
)

// Source is a kind of thing that is made up.
type Source uint8

// The sources, and what the fields of an Origin mean for each.
const (
	Argument Source = iota // Number is its position
	Object                 // the initial bytes of the made-up object Number
	Variable               // the initial bytes of the global Name
	Altered                // whether the global Name has lost the value that the module gives it
	Result                 // of the call Number of Name; for a pure function, Number is a hash of the arguments
	Throws                 // whether the call Number of Name throws, and what
	Writes                 // whether that call writes through each of its arguments
	Written                // the bytes that it writes; Number is 256 times the call's, plus the argument's position
)

// Origin names a run of made-up bytes.
type Origin struct {
	Source Source
	Name   string
	Number uint64
}

// Kind is what a choice was made up as. A replay may read its bytes as anything.
type Kind uint8

// The kinds of choice.
const (
	Integer Kind = iota
	Float
	Pointer
)

// Choice is one made-up scalar, or 64 bits of a wider one.
type Choice struct {
	Origin
	Offset int32 // in bytes; outside memory, each register of a value takes eight
	Size   uint8 // in bytes
	Width  uint8 // in bits
	Kind   Kind
	Bits   uint64
	Symbol string // if set, Bits counts from the address of this function or global
}

// InMadeUpObject reports whether a pointer choice may have the address as its Bits.
func InMadeUpObject(address uint64) bool {
	_, isObject := objectNumber(address)
	return isObject
}

// Values returns the choices of one source and name, in the order in which they were made.
func (in Input) Values(source Source, name string) []Choice {
	return slices.DeleteFunc(slices.Clone(in.Choices), func(c Choice) bool { return c.Source != source || c.Name != name })
}

// Throws reports whether an external call throws.
func (in Input) Throws() bool {
	return slices.ContainsFunc(in.Choices, func(c Choice) bool { return c.Source == Throws && c.Offset == 0 && c.Bits != 0 })
}

// Ending says how a call ended.
type Ending uint8

// The endings. A real program can have the first three.
const (
	Returned    Ending = iota
	Exited             // in a call that does not return
	Threw              // an exception left the function
	Undefined          // it broke a promise of the IR, so a pass owes it nothing
	OutOfFuel          // or of memory
	Unsupported        // the interpreter cannot run something that it reached
)

func (e Ending) String() string {
	return [...]string{"returned", "exited", "threw", "undefined behaviour", "out of fuel", "unsupported"}[e]
}

// Outcome is what one call did.
type Outcome struct {
	Counts profile.ModuleCounts // callees included, up to the ending
	Calls  profile.ModuleCalls  // nil unless the Loader is Counting
	Ending Ending
	Err    error // why the call is not Valid: an *engine.Trap, an *engine.Unsupported or a limit
	// Digest stands for the ending, the result, and the external calls that have effects, with their arguments.
	Digest uint64
	// Arbitrary is set if the call froze an undefined value, for which another version may pick another.
	Arbitrary bool
	Steps     int64 // the fuel that it used
}

// Valid reports whether a correct program could make the call.
func (o Outcome) Valid() bool { return o.Ending <= Threw }

// Agrees reports whether two calls are valid and did the same, as far as can be seen from outside.
func (o Outcome) Agrees(other Outcome) bool {
	return o.Valid() && other.Valid() && o.Digest == other.Digest
}

// Trial is a call that was made up.
type Trial struct {
	Input   Input
	Outcome Outcome
}

// Clone returns a trial that outlasts Explore.
func (t Trial) Clone() Trial {
	t.Input.Choices, t.Outcome = slices.Clone(t.Input.Choices), t.Outcome.clone()
	return t
}

func (o Outcome) clone() Outcome {
	lent := o.Counts
	o.Counts = make(profile.ModuleCounts, len(lent))
	for name, counts := range lent {
		o.Counts[name] = slices.Clone(counts)
	}
	return o
}

// Comparison is a test that helped to decide a site the last time that a call reached it.
type Comparison struct {
	Function string
	Slot     int    // of the site's first arm
	X, Y     uint64 // for a switch, X is the subject
	Width    uint8
	Choices  int // how many had been made by then
}
