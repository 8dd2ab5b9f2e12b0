package profile

import (
	"strconv"
	"strings"
)

// Ratio writes weights or counts as "50:550".
func Ratio(arms []uint64) string {
	texts := make([]string, len(arms))
	for i, n := range arms {
		texts[i] = strconv.FormatUint(n, 10)
	}
	return strings.Join(texts, ":")
}
