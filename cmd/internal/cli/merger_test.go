//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"testing"
)

// Under logit demand an owner's markup on every product is 1/alpha plus their profit.
func TestMergerStudyGoesFromTableToFigure(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS("../../../examples/merger")); err != nil {
		t.Fatal(err)
	}
	check := filepath.Join(folder, "check.game")
	script := `include "merger.game"
let markup = csv("merged.csv", "p") - unit_cost
assert norm(markup - 1/1.5 - csv("merged.csv", "payoffs")) < 1e-9
print unique(labels("merged.csv", "player"))
`
	if err := os.WriteFile(check, []byte(script), 0o600); err != nil {
		t.Fatal(err)
	}
	status, out, errOut := invoke("", "run", check)
	if status != done {
		t.Fatalf("status %d: %s", status, errOut)
	}
	inOrder(t, out, "Acme [1, 2, 3, 4, 5]", "Proved", `["Acme", "Cedar", "Dale"]`)
	figure, err := os.ReadFile(filepath.Join(folder, "rises.svg"))
	if err != nil {
		t.Fatal(err)
	}
	inOrder(t, string(figure), "<svg", "share before")
}
