package carry

// Debt holds the items of a function's latest version that are wanted, and that no run gives yet. Its zero value is none.
type Debt struct {
	known []bool // by item; nil if all are
	owed  []bool // likewise nil if none is
}

// Advance moves on to the next version. It reports whether the last one must be run, since the link drops an item that is owed.
func (d *Debt) Advance(link *Link, to *Layout) (mustRun bool) {
	if link.CarriesAll() {
		return false
	}
	if mustRun = d.drops(link); mustRun {
		*d = Debt{}
	}
	known, owed := make([]bool, len(to.marks)), make([]bool, len(to.marks))
	for item, mark := range to.marks {
		if from := link.source(item); from == none {
			known[item] = mark == dead
		} else {
			known[item], owed[item] = d.known == nil || d.known[from], d.owed != nil && d.owed[from]
		}
	}
	d.known, d.owed = known, owed
	return mustRun
}

// End reports whether the last version must be run, if there is no next.
func (d *Debt) End() (mustRun bool) { return d.drops(nil) }

func (d *Debt) drops(link *Link) bool {
	owed := 0
	for _, is := range d.owed {
		if is {
			owed++
		}
	}
	if link != nil && owed > 0 {
		for _, from := range link.from {
			if from != none && d.owed[from] {
				owed--
			}
		}
	}
	return owed > 0
}

// Want says that all the counts of the latest version are wanted.
func (d *Debt) Want() {
	for item, known := range d.known {
		d.owed[item] = !known
	}
}
