package edit

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPlacesAgreeWithASearchAsTheListGrowsAndShrinks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var list []int
	var indexed, searched *places[int] = new(places[int]), nil
	for round := range 5000 {
		x, growing := random.IntN(40), round/250%2 == 0
		switch {
		case random.IntN(4) == 0:
			indexed.replace(list, x, random.IntN(40))
		case growing || random.IntN(4) == 0:
			list = append(list, x)
		default:
			if list = indexed.remove(list, indexed.find(list, x)); slices.Contains(list, x) {
				t.Fatalf("%d is still in %v", x, list)
			}
		}
		x = random.IntN(40)
		if got, want := indexed.find(list, x), searched.find(list, x); !slices.Equal(got, want) {
			t.Fatalf("round %d: %d stands at %v, not at %v", round, x, want, got)
		}
	}
}
