// Package stdlib is the library of the .game language: the functions written in the language
// itself, graphs, the reader of tables, and the help text for every name.
package stdlib

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/dsl"
)

//go:embed library.game
var library string

const libraryName = "library.game"

// definitions parses each function when it is first called, which keeps start-up short.
var definitions = sync.OnceValue(func() map[string]func() *dsl.Statement {
	all := map[string]func() *dsl.Statement{}
	for line := range strings.Lines(library) {
		if rest, ok := strings.CutPrefix(line, "let "); ok {
			name, _, _ := strings.Cut(rest, "(")
			all[name] = sync.OnceValue(func() *dsl.Statement {
				statements, err := dsl.Parse(&dsl.Source{Name: libraryName, Text: line})
				if err != nil {
					panic(err)
				}
				return statements[0]
			})
		}
	}
	return all
})

// Definition is the let statement of a function written in the language, or nil.
func Definition(name string) *dsl.Statement {
	if parse := definitions()[name]; parse != nil {
		return parse()
	}
	return nil
}

// Defines reports whether a place lies in the library's own code.
func Defines(at dsl.Span) bool {
	return at.Source != nil && at.Source.Name == libraryName && strings.Contains(library, at.Source.Text)
}
