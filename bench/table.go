package main

import (
	"fmt"
	"strings"
	"time"
)

// header starts a Markdown table.
func header(cells ...any) {
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func row(cells ...any) {
	for _, cell := range cells {
		if d, isTime := cell.(time.Duration); isTime {
			cell = seconds(d)
		}
		fmt.Printf("| %v ", cell)
	}
	fmt.Println("|")
}

func seconds(d time.Duration) string {
	if d >= 100*time.Second {
		return fmt.Sprintf("%.0f s", d.Seconds())
	}
	return fmt.Sprintf("%.3g s", d.Seconds())
}

func ratio[T ~int64](a, b T) string { return fmt.Sprintf("%.1f", float64(a)/float64(b)) }

func mebibytes(bytes int64) string { return fmt.Sprintf("%d MiB", bytes>>20) }
