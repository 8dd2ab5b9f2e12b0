package bug_test

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"weighbridge/internal/bug"
)

func TestAPanicRisesThroughGroupsAsOneLine(t *testing.T) {
	t.Setenv("GOTRACEBACK", "")
	tidied := false
	caught := bug.Catch(func() {
		defer func() { tidied = true }()
		outer, ctx := bug.WithContext(t.Context())
		outer.Go(func() error { return errors.New("an ordinary error does not hide it") })
		outer.Go(func() error {
			var inner bug.Group
			inner.Go(func() error { <-ctx.Done(); return []error{}[len(t.Name())] })
			return inner.Wait()
		})
		t.Errorf("Wait returned %v", outer.Wait())
	})
	want := regexp.MustCompile(`^internal error at bug/bug_test.go:26: runtime error: index out of range.*a bug in weighbridge[^\n]*$`)
	if caught == nil || !tidied || !want.MatchString(caught.Error()) {
		t.Fatalf("caught %v, tidied %t", caught, tidied)
	}
	if t.Setenv("GOTRACEBACK", "1"); !strings.Contains(caught.Error(), "goroutine ") {
		t.Errorf("no stack in %v", caught)
	}
}

func TestAPanicThatNobodyWaitsForIsFatal(t *testing.T) {
	defer func(old func(*bug.Panic)) { bug.Fatal = old }(bug.Fatal)
	told := make(chan *bug.Panic)
	bug.Fatal = func(p *bug.Panic) { told <- p }
	bug.Go(func() { panic("first line\nsecond line") })
	if text := (<-told).Error(); !strings.Contains(text, ": first line; ") {
		t.Error(text)
	}
}

func TestEveryGoroutineStartsHere(t *testing.T) {
	files := token.NewFileSet()
	visit := func(path string, _ fs.DirEntry, err error) error {
		isProduct := strings.HasSuffix(path, ".go") && !strings.Contains(path, "test") && !strings.HasPrefix(path, "../bug/")
		if err != nil || !isProduct {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			_, starts := node.(*ast.GoStmt)
			name, isName := node.(*ast.Ident)
			if starts || isName && (name.Name == "errgroup" || name.Name == "WaitGroup") {
				t.Errorf("%s: use bug.Group or bug.Go, or a panic there ends in Go's dump", files.Position(node.Pos()))
			}
		}
		return nil
	}
	if err := errors.Join(filepath.WalkDir("..", visit), filepath.WalkDir("../../cmd", visit)); err != nil {
		t.Fatal(err)
	}
}
