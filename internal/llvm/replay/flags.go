package replay

import (
	"path/filepath"
	"regexp"
	"strings"

	"weighbridge/internal/llvm/toolchain"
)

// flag is an argument of opt that a replay keeps.
type flag struct {
	name, value string
	hasValue    bool

	file     File // what the value names, if it is a file that opt reads
	freeText bool // opt might take the value for the name of a file to write
}

func (f flag) String() string {
	if f.hasValue {
		return "-" + f.name + "=" + f.value
	}
	return "-" + f.name
}

var (
	// unwantedFlag matches the flags that write files, start programs, only print, or add passes of their own.
	unwantedFlag = regexp.MustCompile(`^(.|help.*|version|verify.*|disable-(output|verify|symbolication)|run-twice|module-(summary|hash)|` +
		`enable-profcheck|discard-value-names|use-ctx-profile|thin-link.*|thinlto-(bc|split-lto-unit)|time-.*|load|unified-lto)$|` +
		`(^|-)(view|show|dot|dump|print|export|save|stats|write|output|exec|dir|directory|polly|plugin|assembler)(-|$)|` +
		`debug|remarks|dotcfg|bitcode|interactive|generate|bisect|ml-inliner|pgo-kind`)
	pluginFlag = regexp.MustCompile(`^(load|load-pass-plugin)$`)
	// wordFlag matches the flags whose value is free text, but names no file.
	wordFlag = regexp.MustCompile(`^(mtriple|mcpu|mattr|march|data-layout|aa-pipeline|target-abi)$`)
	pathFlag = regexp.MustCompile(`-(file|path|summary|replay|prefix)$`)

	number    = regexp.MustCompile(`^[-+]?[0-9][0-9a-fA-Fx.]*$`)
	truth     = regexp.MustCompile(`^(?i:true|false|0|1)$`)
	plainWord = regexp.MustCompile(`^[\w+,:.<>-]*$`)
	plainText = regexp.MustCompile(`^[\w+,:;=*?()<>\[\]-]+(\.[\w+,:;=*?()<>\[\]-]+)*$`)
)

// harmless returns the flag as a replay may pass it, or false if it is to be dropped.
func (o *Opt) harmless(c Command, f flag, kind toolchain.FlagKind) (flag, bool) {
	if pluginFlag.MatchString(f.name) && c.RanIn != "" {
		if strings.Contains(f.value, "/") && !filepath.IsAbs(f.value) {
			f.value = filepath.Join(c.RanIn, f.value)
		}
		return f, true
	}
	if unwantedFlag.MatchString(f.name) {
		return f, false
	}
	switch kind {
	case toolchain.UnknownFlag: // some are left out even of --help-hidden
		plainValue := !f.hasValue || truth.MatchString(f.value) || number.MatchString(f.value)
		return f, plainValue && (c.Accepted || o.accepts != nil && o.accepts(f.String()))
	case toolchain.SwitchFlag:
		return f, !f.hasValue || truth.MatchString(f.value)
	case toolchain.NumberFlag:
		return f, number.MatchString(f.value)
	case toolchain.ChoiceFlag:
		return f, f.hasValue && plainWord.MatchString(f.value)
	}
	if wordFlag.MatchString(f.name) {
		return f, f.hasValue && plainWord.MatchString(f.value)
	}
	if f.value != Stdin {
		f.file = c.Open(f.value)
	}
	f.freeText = f.file == nil
	return f, f.file != nil || plainText.MatchString(f.value) && !pathFlag.MatchString(f.name) && !unsafePass.MatchString(f.value)
}
