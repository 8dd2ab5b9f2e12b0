package step_test

import (
	"fmt"
	"slices"
	"testing"

	"weighbridge/internal/profile"
	"weighbridge/internal/step"
	"weighbridge/internal/testkit"
)

func TestSourcesOfTheOnlySite(t *testing.T) {
	const before = `
entry:
  %c = icmp eq i32 %x, 7
  br i1 %c, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2`
	for name, c := range map[string]struct {
		after string
		want  []string
	}{
		"a branch that is still there": {before, []string{fmt.Sprint("entry ", step.Kept)}},
		"a select on its condition": {`
entry:
  %c = icmp eq i32 %x, 7
  %v = select i1 %c, i32 1, i32 2
  ret i32 %v`, []string{fmt.Sprint("entry ", step.SameCondition)}},
		"a switch on what it compared": {`
entry:
  switch i32 %x, label %no [i32 7, label %yes]
yes:
  ret i32 1
no:
  ret i32 2`, []string{fmt.Sprint("entry ", step.Rebuilt)}},
		"a switch on something else": {`
entry:
  switch i32 %y, label %no [i32 7, label %yes]
yes:
  ret i32 1
no:
  ret i32 2`, nil},
	} {
		t.Run(name, func(t *testing.T) {
			const head = "define i32 @f(i32 %x, i32 %y) {"
			s := &step.Step{Before: testkit.Parse(t, head+before+"\n}"), After: testkit.Parse(t, head+c.after+"\n}")}
			s.Changes = []step.Change{{Before: s.Before.Func("f"), After: s.After.Func("f")}}
			var got []string
			for _, source := range s.Lineage().Sources(profile.Sites(s.After.Func("f"))[1]) {
				got = append(got, fmt.Sprint(source.Site.Block().Name, " ", source.Relation))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestASelectComesFromTheBranchOnItsConditionAndNotFromOneThatLentItsOrigin(t *testing.T) {
	const conditions = "define i1 @f(i32 %x, i32 %y) {\nentry:\n%a = icmp eq i32 %x, 0\n%b = icmp eq i32 %y, 0\n"
	s := &step.Step{
		Before: testkit.Parse(t, conditions+"br i1 %a, label %yes, label %second\nsecond:\nbr i1 %b, label %yes, label %no\nyes:\nret i1 true\nno:\nret i1 false\n}"),
		After:  testkit.Parse(t, conditions+"%or = select i1 %a, i1 true, i1 %b\nret i1 %or\n}"),
	}
	origins := []step.Origin{{Func: "f", Index: 0, Same: true}, {Func: "f", Index: 1, Same: true}, {Func: "f", Index: 3}, {}}
	s.Changes = []step.Change{{Before: s.Before.Func("f"), After: s.After.Func("f"), Origins: step.Pack(origins)}}
	want := []step.Source{{Site: profile.Sites(s.Before.Func("f"))[1], Relation: step.SameCondition}}
	if got := s.Lineage().Sources(profile.Sites(s.After.Func("f"))[1]); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
