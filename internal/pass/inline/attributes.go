package inline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"weighbridge/internal/ir"
)

// compatible reports whether code that was compiled under the callee's attributes may run under the caller's.
func (r *inliner) compatible(caller, callee ir.Words) bool {
	key := [2]ir.Words{caller, callee}
	agree, known := r.agree[key]
	if !known {
		agree = sameModes(caller, callee) && runsOn(r.m.Triple, caller, callee)
		r.agree[key] = agree
	}
	return agree
}

func sameModes(caller, callee ir.Words) bool {
	for _, name := range []string{
		"sanitize_address", "sanitize_thread", "sanitize_memory", "sanitize_hwaddress", "sanitize_memtag", "sanitize_type",
		"safestack", "shadowcallstack", "use-sample-profile", "noprofile", "denormal-fp-math", "denormal-fp-math-f32", "denormal_fpenv",
		"sign-return-address", "sign-return-address-key", "strictfp", "aarch64_pstate_sm_enabled",
	} {
		a, inCaller := caller.Value(name)
		b, inCallee := callee.Value(name)
		if a != b || inCaller != inCallee {
			return false
		}
	}
	for word := range callee.All() {
		if strings.HasPrefix(word, `"no-builtin`) && !caller.Has("no-builtins") && !strings.Contains(string(caller), word) {
			return false
		}
	}
	return true
}

// runsOn reports whether the caller's processor has every feature that the callee may use.
func runsOn(triple string, caller, callee ir.Words) bool {
	have, _ := caller.Value("target-features")
	need, _ := callee.Value("target-features")
	haveCPU, _ := caller.Value("target-cpu")
	needCPU, _ := callee.Value("target-cpu")
	if triple == "" || haveCPU != needCPU && !slices.Contains([]string{"", "generic", "x86-64"}, needCPU) {
		return have == need && haveCPU == needCPU
	}
	for feature := range strings.SplitSeq(need, ",") {
		if strings.HasPrefix(feature, "+") && !strings.Contains(","+have+",", ","+feature+",") {
			return false
		}
	}
	return true
}

// mergeAttributes makes the caller's attributes true of the code that it has taken in.
func (c *caller) mergeAttributes(callee *body) {
	f := c.e.Func
	if theirs := callee.f.Personality(); theirs != nil && f.Personality() == nil {
		f.Extras = append(f.Extras, ir.Extra{Keyword: "personality", Value: theirs})
	}
	if c.attrs == callee.attrs || c.inlined[callee] {
		return
	}
	set := func(name string, with ir.Words) {
		f.Suffix = replaceAttribute(f.Scope, f.Suffix, name, with)
		c.attrs = f.Attrs()
	}
	for _, promise := range []string{
		"mustprogress", "less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math", "approx-func-fp-math", "unsafe-fp-math",
	} {
		if isOn(c.attrs, promise) && !isOn(callee.attrs, promise) {
			set(promise, "")
		}
	}
	for _, need := range []string{"noimplicitfloat", "speculative_load_hardening", "null_pointer_is_valid"} {
		if callee.attrs.Has(need) && !c.attrs.Has(need) {
			set(need, ir.Words(need))
		}
	}
	for _, need := range []string{"no-jump-tables", "probe-stack"} {
		if value, _ := callee.attrs.Value(need); isOn(callee.attrs, need) && !isOn(c.attrs, need) {
			set(need, stringAttribute(need, value))
		}
	}
	protectors := []string{"sspreq", "sspstrong", "ssp"} // a caller that has none has asked for none
	if ours, theirs := slices.IndexFunc(protectors, c.attrs.Has), slices.IndexFunc(protectors, callee.attrs.Has); theirs >= 0 && theirs < ours {
		set(protectors[ours], ir.Words(protectors[theirs]))
	}
	const width = "min-legal-vector-width"
	if ours, limited := c.attrs.Value(width); limited {
		theirs, limited := callee.attrs.Value(width)
		a, _ := strconv.Atoi(ours)
		if b, _ := strconv.Atoi(theirs); !limited {
			set(width, "")
		} else if b > a {
			set(width, stringAttribute(width, theirs))
		}
	}
}

func isOn(attrs ir.Words, name string) bool {
	value, found := attrs.Value(name)
	return found && value != "false"
}

func stringAttribute(name, value string) ir.Words { return ir.Words(`"` + name + `"="` + value + `"`) }

// groupOnly matches the attributes that are spelled differently inside a group.
var groupOnly = regexp.MustCompile(`(^| )alignstack=(\d+)`)

// replaceAttribute spells out the groups in a function's suffix or a call's attributes, with one attribute replaced.
func replaceAttribute(scope *ir.Scope, words ir.Words, name string, with ir.Words) ir.Words {
	spelled := ir.Words(groupOnly.ReplaceAllString(string(scope.Expand(words)), "${1}alignstack($2)"))
	all := slices.Collect(spelled.Without(func(other string) bool { return other == name }).All())
	// Attributes come after these keywords and before the others.
	at := slices.IndexFunc(all, func(word string) bool {
		return !strings.HasSuffix(word, "unnamed_addr") && !strings.HasPrefix(word, "addrspace(")
	})
	if at < 0 {
		at = len(all)
	}
	if with != "" {
		all = slices.Insert(all, at, string(with))
	}
	return ir.Words(strings.Join(all, " "))
}
