package wrap

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestDatabaseIsReadAsEditorsSaveIt(t *testing.T) {
	const database = "[{\"directory\": \".\",\r\n\"file\": \"größe.c\", \"command\": \"clang -c größe.c\"}]\r\n"
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":             unicode.UTF8,
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16":            unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	} {
		data, err := saved.NewEncoder().Bytes([]byte(database))
		if err != nil {
			t.Fatal(err)
		}
		path := filepath.Join(t.TempDir(), "compile_commands.json")
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		entries, err := ReadDatabase(path)
		if err != nil || len(entries) != 1 || !slices.Equal(entries[0].Arguments, []string{"clang", "-c", "größe.c"}) {
			t.Errorf("%s: got %v, %v", name, entries, err)
		}
	}
}
