package linear

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func terms(coordinates ...int64) (vector []Term) {
	for i, c := range coordinates {
		if c != 0 {
			vector = append(vector, Term{Coef: c, Var: Var(i)})
		}
	}
	return vector
}

func TestADependencyIsInTheLeastWholeNumbers(t *testing.T) {
	var b Basis
	if b.Add(terms(1, 1)) != nil || b.Add(terms(1, 4)) != nil {
		t.Fatal("two independent vectors have a dependency")
	}
	if got, want := b.Add(terms(1, 2)), terms(-2, -1, 3); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEachVectorPastTheRankHasADependencyThatHolds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 4
		vectors := rapid.SliceOfN(rapid.SliceOfN(rapid.Int64Range(0, 9), size, size), size+1, 12).Draw(t, "vectors")
		var b Basis
		dependent := 0
		for _, vector := range vectors {
			var sum [size]int64
			dependency := b.Add(terms(vector...))
			for _, part := range dependency {
				for i := range sum {
					sum[i] += part.Coef * vectors[part.Var][i]
				}
			}
			if dependent += min(len(dependency), 1); sum != [size]int64{} {
				t.Fatalf("%v adds up to %v", dependency, sum)
			}
		}
		if dependent < len(vectors)-size {
			t.Fatalf("only %d of %d vectors depend on others", dependent, len(vectors))
		}
	})
}
