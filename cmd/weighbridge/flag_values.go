package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/shlex"
	"github.com/spf13/cobra"

	"weighbridge/internal/proc"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   *string
	allowed []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.allowed, "|") }

func (c choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("it must be one of %s", strings.Join(c.allowed, ", "))
	}
	*c.value = value
	return nil
}

// addChoice adds a flag whose default is the first of the allowed words.
func addChoice(cmd *cobra.Command, value *string, name, usage string, allowed ...string) {
	*value = allowed[0]
	cmd.Flags().Var(choice{value, allowed}, name, usage)
	completeWith(cmd, name, allowed...)
}

func completeWith(cmd *cobra.Command, flag string, words ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// wordList is a flag that a shell would split into words. It may be given several times.
type wordList []string

func (w *wordList) String() string { return proc.QuoteArgs(*w) }
func (w *wordList) Type() string   { return "FLAGS" }

func (w *wordList) Set(text string) error {
	words, err := shlex.Split(text)
	*w = append(*w, words...)
	return err
}

// duration is a flag that takes 90s or 2m, or a bare number of seconds.
type duration time.Duration

func (d *duration) Type() string { return "DURATION" }

// String is empty for no limit, so that help shows no default.
func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	parsed, err := time.ParseDuration(text)
	if err != nil || parsed <= 0 {
		return errors.New("it must be a time such as 30s or 5m")
	}
	*d = duration(parsed)
	return nil
}

// byteSize is a flag that takes 512MiB or 2G.
type byteSize int64

func (b *byteSize) String() string { return humanize.IBytes(uint64(*b)) }
func (b *byteSize) Type() string   { return "SIZE" }

func (b *byteSize) Set(text string) error {
	size, err := humanize.ParseBytes(text)
	if err != nil || size < 1<<20 || size > 1<<50 {
		return errors.New("it must be a size such as 512MiB, and at least 1MiB")
	}
	*b = byteSize(size)
	return nil
}

// natural is a flag that takes a whole number which is not negative.
type natural[T int | int64] struct{ value *T }

func (n natural[T]) String() string { return fmt.Sprint(*n.value) }
func (n natural[T]) Type() string   { return "N" }

func (n natural[T]) Set(text string) error {
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return errors.New("it must be a whole number, and cannot be negative")
	}
	*n.value = T(value)
	return nil
}

// share is a flag that takes 0.05 or 5%.
type share float64

func (s *share) String() string { return strconv.FormatFloat(float64(*s), 'g', -1, 64) }
func (s *share) Type() string   { return "SHARE" }

func (s *share) Set(text string) error {
	number, isPercent := strings.CutSuffix(text, "%")
	value, err := strconv.ParseFloat(number, 64)
	if isPercent {
		value /= 100
	}
	if err != nil || !(value >= 0 && value <= 1) {
		return errors.New("it must be a share from 0 to 1, such as 0.05, or a percentage, such as 5%")
	}
	*s = share(value)
	return nil
}
