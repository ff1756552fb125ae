package script_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/runtime/internal/play"
	"github.com/bestreply/bestreply/runtime/internal/study"
	"github.com/bestreply/bestreply/stdlib"
)

// libraryFunctions reads the names from the sources, since the table of builtins is private.
func libraryFunctions(t *testing.T) (names []string) {
	t.Helper()
	file, err := parser.ParseFile(token.NewFileSet(), "../lower/builtins.go", nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if entry, ok := node.(*ast.KeyValueExpr); ok {
			if key, ok := entry.Key.(*ast.BasicLit); ok && key.Kind == token.STRING {
				name, _ := strconv.Unquote(key.Value)
				names = append(names, name)
			}
		}
	}
	library, err := os.ReadFile("../../../stdlib/library.game")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^let (\w+)`).FindAllStringSubmatch(string(library), -1) {
		names = append(names, match[1])
	}
	return names
}

func TestEveryNameHasAHelpTopic(t *testing.T) {
	functions := libraryFunctions(t)
	if got, want := slices.Sorted(slices.Values(stdlib.Functions())), slices.Sorted(slices.Values(functions)); !slices.Equal(got, want) {
		t.Errorf("reference.md has the functions\n%v\nbut the library has\n%v", got, want)
	}
	names := slices.Concat(dsl.Keywords(), lower.OptionNames, slices.Collect(maps.Keys(play.Rules)), lower.ResultNames)
	for k := 0; k < len(names); k++ {
		fields, _ := study.FieldNames(names[k])
		for _, field := range fields {
			names = append(names, names[k]+"."+field)
		}
		if !slices.ContainsFunc(stdlib.Topics(), func(topic stdlib.Topic) bool { return topic.Name == names[k] }) {
			t.Errorf("%s has no topic", names[k])
		}
	}
}
