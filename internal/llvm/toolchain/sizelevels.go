package toolchain

import (
	"regexp"
	"strings"
)

// firstWithoutSizeLevels is the release in which Os and Oz are no longer pipelines, but O2 and attributes of functions.
const firstWithoutSizeLevels = 23

var sizeLevel = regexp.MustCompile(`([<;])O[sz]([>;])`)

// Spell returns a pipeline as this LLVM takes it, and the flags that must go with it.
func (t *Toolchain) Spell(pipeline string) (spelt string, flags []string) {
	level := sizeLevel.FindString(pipeline)
	if t.Major < firstWithoutSizeLevels || level == "" {
		return pipeline, nil
	}
	// Each default pipeline begins with the pass that adds these, except to a function that is optnone.
	flags = []string{"-force-attribute=optsize"}
	if strings.Contains(level, "Oz") {
		flags = append(flags, "-force-attribute=minsize")
	}
	return sizeLevel.ReplaceAllString(pipeline, "${1}O2${2}"), flags
}
