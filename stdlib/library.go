// Package stdlib is the library of the .game language: the functions written in the language
// itself, graphs, the reader of tables, and the help text for every name.
package stdlib

import (
	_ "embed"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/dsl"
)

var (
	//go:embed library.game
	library string
	//go:embed rules.game
	rules string
)

const libraryName = "library.game"

var functionsByName, rulesByName = byName(library), byName(rules)

// byName parses each definition when it is first used, which keeps start-up short.
func byName(text string) func(name string) *dsl.Statement {
	definitions := sync.OnceValue(func() map[string]func() *dsl.Statement {
		all := map[string]func() *dsl.Statement{}
		for line := range strings.Lines(text) {
			if rest, ok := strings.CutPrefix(line, "let "); ok {
				name, _, _ := strings.Cut(rest, "(")
				all[name] = sync.OnceValue(func() *dsl.Statement { return parseLine(line) })
			}
		}
		return all
	})
	return func(name string) *dsl.Statement {
		if parse := definitions()[name]; parse != nil {
			return parse()
		}
		return nil
	}
}

func parseLine(line string) *dsl.Statement {
	statements, err := dsl.Parse(&dsl.Source{Name: libraryName, Text: line})
	if err != nil {
		panic(err)
	}
	return statements[0]
}

// Definition is the let statement of a function written in the language, or nil.
func Definition(name string) *dsl.Statement { return functionsByName(name) }

// Rule is that of a rule.
func Rule(name string) *dsl.Statement { return rulesByName(name) }

// Defines reports whether a place lies in the library's own code.
func Defines(at dsl.Span) bool {
	return at.Source != nil && at.Source.Name == libraryName && (strings.Contains(library, at.Source.Text) || strings.Contains(rules, at.Source.Text))
}
