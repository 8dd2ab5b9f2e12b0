package cause

import (
	"fmt"

	"weighbridge/internal/profile"
)

// Pattern is coarse on purpose: one fault should have few.
type Pattern struct {
	Role      Role
	Relation  Relation
	Condition Condition
	MadeFrom  profile.SiteKind // if Relation is Converted
}

// Role is a site's part in the control flow: one of the constants, or else its profile.SiteKind.
type Role string

// The roles that say more than a site's kind.
const (
	LogicalSelect Role = "logical select"
	LoopLatch     Role = "loop latch"
	LoopExit      Role = "loop exit"
)

// Relation is how a site stands to those before the step.
type Relation int

// The relations.
const (
	None Relation = iota // of an entry
	InNewFunction
	New
	Converted
	Copied
	OtherCondition
	OtherCases
	Kept
)

// Condition is what a site tests.
type Condition string

// The conditions.
const (
	Constant   Condition = "a constant"
	Comparison Condition = "a comparison"
	Phi        Condition = "a phi"
	Joined     Condition = "joined conditions"
	Value      Condition = "a value"
)

// String returns the pattern in words. The ids of groups are hashes of them, so they must not change.
func (p Pattern) String() string {
	switch p.Relation {
	case InNewFunction:
		return fmt.Sprintf("%s in a new function", p.Role)
	case New:
		return fmt.Sprintf("new %s on %s", p.Role, p.Condition)
	case Converted:
		return fmt.Sprintf("%s made from a %s", p.Role, p.MadeFrom)
	case Copied:
		return fmt.Sprintf("copied %s", p.Role)
	case OtherCondition:
		return fmt.Sprintf("%s, now on %s", p.Role, p.Condition)
	case OtherCases:
		return fmt.Sprintf("%s with other cases", p.Role)
	case Kept:
		return fmt.Sprintf("kept %s", p.Role)
	}
	return string(p.Role)
}
