package explain

import (
	"fmt"
	"strings"

	"weighbridge/internal/derive/equate"
	"weighbridge/internal/derive/rule"
	"weighbridge/internal/ir"
)

// describeFact says what the code after the step settles.
func (e *explanation) describeFact(fact equate.Fact) {
	switch global := "@" + ir.Quote(fact.Global); fact.Rule {
	case rule.InvariantLoop:
		e.say("no condition in the loop at %s changes from trip to trip, so a run that ends never takes its back edge", label(fact.Loop.Header))
	case rule.ConstantTripCount:
		e.say("the loop at %s counts from a constant to a constant, and this test ends it on trip %d", label(fact.Loop.Header), fact.Trip)
	case rule.ProfiledValue:
		e.say("it tests a value that the profile of the call in %s has a count for", label(fact.Call.Block()))
	case rule.GlobalStores:
		when := "always comes after a store of that value, with no other in between"
		if fact.Initial {
			when = "never comes after a store of anything else"
		}
		e.say("%s is %s whenever %s loads it: on the edges that ran, the load %s", global, loaded(fact), ir.Ref(fact.Load), when)
	case rule.GlobalFlow:
		var stores []string
		for _, store := range fact.Stores {
			stores = append(stores, fmt.Sprintf("the store in %s of @%s", label(store.Block), ir.Quote(store.Block.Func.Name)))
		}
		e.say("the condition holds when %s sees %s in %s, and only %s can change that", ir.Ref(fact.Load), loaded(fact), global, list(stores))
	}
}

func loaded(fact equate.Fact) string {
	var values []string
	for _, value := range fact.Values {
		values = append(values, ir.Ref(ir.NewInt(fact.Load.Typ, int64(value))))
	}
	return strings.Join(values, " or ")
}
