package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// valuesByPath returns every value in a JSON text, by paths such as .findings.0.pass. The step "#" is the length of a list.
func valuesByPath(text string) (map[string]any, error) {
	values := map[string]any{}
	var walk func(path string, value any)
	walk = func(path string, value any) {
		values[path] = value
		switch container := value.(type) {
		case map[string]any:
			for key, element := range container {
				walk(path+"."+key, element)
			}
		case []any:
			values[path+".#"] = len(container)
			for i, element := range container {
				walk(path+"."+strconv.Itoa(i), element)
			}
		}
	}
	var root any
	err := json.Unmarshal([]byte(text), &root)
	walk("", root)
	return values, err
}

func typeName(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case string:
		return "string"
	case []any:
		return "array"
	case map[string]any:
		return "object"
	}
	return "number"
}

// hasFields takes lines such as ".findings[] pass:string claimed[]:number". Some element must have each field with that type.
func hasFields(text, fields string) error {
	values, err := valuesByPath(text)
	index, found := regexp.MustCompile(`\.\d+\b`), map[string]bool{}
	for path, value := range values {
		found[index.ReplaceAllString(path, "[]")+":"+typeName(value)] = true
	}
	for line := range strings.Lines(fields) {
		words := strings.Fields(line)
		for _, word := range words[1:] {
			if field := strings.TrimSuffix(words[0], ".") + "." + word; !found[field] {
				err = errors.Join(err, fmt.Errorf("there is no %s", field))
			}
		}
	}
	return err
}

// expectFields is `fields FILE`: the last command's output has the fields that the file lists.
func expectFields(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(hasFields(ts.ReadFile("stdout"), ts.ReadFile(args[0])))
}

// expectJSON is `json PATH VALUE`: the last command's output has that value.
func expectJSON(ts *testscript.TestScript, _ bool, args []string) {
	values, err := valuesByPath(ts.ReadFile("stdout"))
	ts.Check(err)
	got := fmt.Sprint(values["."+args[0]])
	if number, isNumber := values["."+args[0]].(float64); isNumber {
		got = strconv.FormatFloat(number, 'f', -1, 64)
	}
	if got != args[1] {
		ts.Fatalf("%s is %s, want %s", args[0], got, args[1])
	}
}

// expectValues is `holds FILE`: the last command's output has every value of the JSON in the file, and perhaps more fields.
func expectValues(ts *testscript.TestScript, _ bool, args []string) {
	got, errGot := valuesByPath(ts.ReadFile("stdout"))
	want, errWant := valuesByPath(ts.ReadFile(args[0]))
	ts.Check(errors.Join(errGot, errWant))
	for path, value := range want {
		isContainer := typeName(value) == "array" || typeName(value) == "object"
		if other, found := got[path]; !found || !isContainer && other != value {
			ts.Fatalf("%s is %v, want %v", path, other, value)
		}
	}
}
