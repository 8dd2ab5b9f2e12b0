package symbol

import (
	"regexp"
	"testing"
)

func TestDemangle(t *testing.T) {
	for text, want := range map[string]string{
		"the branch in %a of @_ZN3app3runEi.":                                                        "the branch in %a of @app::run(int).",
		"call @_Z1fv.cold.1(), @_Z1gv.llvm.12":                                                       "call @f().cold.1(), @g().llvm.12",
		"@_RNvCs15kBYyAo9fc_7mycrate7example":                                                        "@mycrate::example",
		"@_ZN4core3fmt5write17h0123456789abcdefE.2 is":                                               "@core::fmt::write.2 is",
		`@"_ZN33_$LT$a..B$u20$as$u20$c..Debug$GT$3fmt17h0123456789abcdefE"`:                          "@<a::B as c::Debug>::fmt",
		"@_ZNSt6vectorINSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEESaIS5_EE9push_backERKS5_": "@std::vector::push_back(std::__cxx11::basic_string const&)",
		`@main, @_Zork, @_Read, @"_Z a", %_Z1fv, _Z1fv`:                                              `@main, @_Zork, @_Read, @"_Z a", %_Z1fv, _Z1fv`,
	} {
		if got := Demangle(text); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestReadableEscapesWhatASymbolHid(t *testing.T) {
	if got := Readable(`@"_Z3a\1Bbv"`); got != `@a\1Bb()` {
		t.Errorf("got %q", got)
	}
}

func TestMatches(t *testing.T) {
	const classify = "_ZN3app8classifyIiEEiT_"
	for pattern, want := range map[string]bool{
		"^" + classify + "$": true, "app::classify": true, "^app::classify$": true, "^app::classify<int>$": true,
		"int app::classify<int>(int)": true, `\(int\)$`: true, "app::run": false, "^classify": false, "^$": false,
	} {
		if got := Matches(regexp.MustCompile(pattern), classify); got != want {
			t.Errorf("%s matches: %v", pattern, got)
		}
	}
}
