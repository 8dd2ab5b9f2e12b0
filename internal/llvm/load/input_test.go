package load

import (
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"weighbridge/internal/ir"
	"weighbridge/internal/testkit"
)

func TestReadInputGivesEveryByte(t *testing.T) {
	for _, size := range []int{0, 1, 2, 64<<10 + 1, 3 << 20} {
		want := strings.Repeat("abcdefg", size/7+1)[:size]
		for _, path := range []string{"-", testkit.WriteFile(t, "input", want)} {
			if _, got, err := Bytes(path, iotest.HalfReader(strings.NewReader(want))); err != nil || string(got) != want {
				t.Errorf("%s: got %d of %d bytes, %v", path, len(got), size, err)
			}
		}
	}
}

func TestReadInputRefusesTooMuch(t *testing.T) {
	sparse := testkit.WriteFile(t, "sparse.ll", "")
	if err := os.Truncate(sparse, ir.MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{sparse, "/dev/zero"} {
		_, _, err := Bytes(path, nil)
		testkit.WantError(t, err, path+": larger than 256 MiB")
	}
}
