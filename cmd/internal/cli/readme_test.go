//go:build unix

package cli

import (
	"regexp"
	"testing"
)

func TestReadmeShowsWhatItsGamePrints(t *testing.T) {
	blocks := regexp.MustCompile("(?s)```game\n(.*?)```\n\n```text\n(.*?)```").FindStringSubmatch(textOf(t, "../../../README.md"))
	if blocks == nil {
		t.Fatal("no game is followed by its output")
	}
	// The bounds of a proof differ between back ends, and with them the line breaks.
	plain := regexp.MustCompile(`\s+([0-9.]+e-[0-9]+\s*)?`)
	_, out, errOut := invoke(blocks[1])
	if plain.ReplaceAllString(out, " ") != plain.ReplaceAllString(blocks[2], " ") {
		t.Errorf("it prints\n%s%s", out, errOut)
	}
}
