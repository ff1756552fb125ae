package examples_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

var gameBlock = regexp.MustCompile("(?ms)^```game( continued)?\r?\n(.*?)^```")

// A block fenced as "game continued" runs in the session of the one before it.
func TestDocumentedScriptsRun(t *testing.T) {
	pages, err := filepath.Glob("../docs/*.md")
	if err != nil {
		t.Fatal(err)
	}
	readme, _ := filepath.Glob("../README.md") // the pattern is well formed
	blocks := 0
	for _, page := range append(pages, readme...) {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		text := string(content)
		t.Run(filepath.Base(page), func(t *testing.T) {
			var session *runtime.Session
			for _, at := range gameBlock.FindAllStringSubmatchIndex(text, -1) {
				linesBefore := strings.Count(text[:at[4]], "\n")
				if continued := at[2] >= 0; !continued {
					session = tally{}.session(t, false)
				} else if session == nil {
					t.Fatalf("%s:%d: there is no block to continue", page, linesBefore)
				}
				// The padding makes an error's line the page's own.
				mustRun(t, session, page, strings.Repeat("\n", linesBefore)+text[at[4]:at[5]])
				blocks++
			}
		})
	}
	if blocks == 0 {
		t.Error("no page has a game block")
	}
}
