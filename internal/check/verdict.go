package check

import "context"

// giveVerdicts settles the findings of a window's steps. One that came from an
// off site is Inherited already. The ledger holds the states around each step, and does not change meanwhile.
func (c *checker) giveVerdicts(ctx context.Context, trials []*trial) error {
	for _, t := range trials {
		for _, charge := range t.charges {
			if charge.finding.Verdict == "" {
				charge.finding.Verdict = Undetermined
			}
		}
	}
	return ctx.Err()
}
