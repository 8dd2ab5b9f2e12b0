package formula

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"

	"weighbridge/internal/derive/bound"
	"weighbridge/internal/derive/code"
	"weighbridge/internal/ir"
	"weighbridge/internal/profile"
)

// allArms stands for the arms of a site together.
const allArms = -1

// count names a count before the step.
type count struct {
	site profile.Site
	arm  int
}

// term is a multiple of a count.
type term struct {
	times int64
	count
}

// expression is a sum of terms, divided by a whole number.
type expression struct {
	terms []term
	over  int64
}

// spell follows the grammar in docs/evidence.md. The sites of the function home go without its name.
func (e expression) spell(home string) string {
	if len(e.terms) == 0 {
		return "0"
	}
	var text strings.Builder
	for i, t := range e.terms {
		switch {
		case t.times < 0:
			text.WriteString(" - ")
		case i > 0:
			text.WriteString(" + ")
		}
		if size := max(t.times, -t.times); size != 1 {
			fmt.Fprintf(&text, "%d*", size)
		}
		text.WriteString(t.spell(home))
	}
	if e.over != 1 {
		return fmt.Sprintf("(%s)/%d", text.String(), e.over)
	}
	return text.String()
}

func (c count) spell(home string) string {
	function, in := "@"+ir.Quote(c.site.Func.Name), c.site.Instr
	if in == nil {
		return "entry(" + function + ")"
	}
	name := "%" + ir.Quote(in.Block.Name)
	if c.site.Kind == profile.Select {
		name = ir.Ref(in)
	}
	if c.site.Func.Name != home {
		name += " in " + function
	}
	switch {
	case c.arm == allArms:
		return "runs(" + name + ")"
	case c.site.Kind == profile.Branch, c.site.Kind == profile.Select:
		return strconv.FormatBool(c.arm == 0) + "(" + name + ")"
	case c.site.Kind == profile.Switch && c.arm == 0:
		return "default(" + name + ")"
	case c.site.Kind == profile.Switch:
		return fmt.Sprintf("case(%s, %s)", name, ir.Ref(in.Args[c.arm]))
	}
	return fmt.Sprintf("arm(%s, %d)", name, c.arm)
}

func (c count) under(premises code.Premises) (sum bound.Interval) {
	for arm := range c.site.Arms {
		if c.arm == arm || c.arm == allArms {
			sum = sum.Plus(premises.Of(c.site.Func.Name).At(c.site.Slot + arm))
		}
	}
	return sum
}

// fits reports whether the premises let the expression have a value in an interval.
func (e expression) fits(premises code.Premises, wanted bound.Interval) bool {
	product := func(times int64, n uint64) *big.Int {
		return new(big.Int).Mul(big.NewInt(times), new(big.Int).SetUint64(n))
	}
	least, greatest := new(big.Int), new(big.Int)
	for _, t := range e.terms {
		known := t.under(premises)
		low, high := product(t.times, known.Low), product(t.times, known.High)
		if t.times < 0 {
			low, high = high, low
		}
		least.Add(least, low)
		greatest.Add(greatest, high)
	}
	return least.Cmp(product(e.over, wanted.High)) <= 0 && greatest.Cmp(product(e.over, wanted.Low)) >= 0
}
