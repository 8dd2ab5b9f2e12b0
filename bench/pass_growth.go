package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// passGrowth gives each built-in pass its inputs at two sizes.
func passGrowth(l *lab) error {
	const repeats, runs = 2500, 3
	header("repeated", "-passes", "CPU", "tenfold", "ratio", "peak", "tenfold", "ratio")
	for _, input := range growingInputs() {
		var paths [2]string
		for i, size := range []int{repeats, 10 * repeats} {
			paths[i] = filepath.Join(l.dir, fmt.Sprintf("grown-%d.ll", size))
			if err := l.writeMeasured(paths[i], input.program(size)); err != nil {
				return err
			}
		}
		for _, pass := range input.passes {
			var costs [2]cost
			for i, path := range paths {
				var err error
				if costs[i], err = l.median(runs, l.weighbridge, "opt", path, "-passes="+pass, "-S", "-o", os.DevNull); err != nil {
					return err
				}
			}
			small, large := costs[0], costs[1]
			row(input.name, "`"+pass+"`", small.cpu, large.cpu, ratio(large.cpu, small.cpu),
				mebibytes(small.peak), mebibytes(large.peak), fmt.Sprintf("%.1f", float64(large.peak)/float64(small.peak)))
		}
	}
	fmt.Printf("\n%d repeats, then ten times as many; the median of %d runs.\n", repeats, runs)
	return nil
}
