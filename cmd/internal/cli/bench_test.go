package cli

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/bestreply/bestreply/runtime"
)

// BenchmarkFeatures times each script in testdata/features.game through a file, the prompt's
// input and Go, with S at 1 and at 10.
func BenchmarkFeatures(b *testing.B) {
	text, err := os.ReadFile("testdata/features.game")
	if err != nil {
		b.Fatal(err)
	}
	b.Chdir(b.TempDir())
	parts := strings.Split(string(text), "\n--- ")
	for _, part := range parts[1:] {
		name, lines, _ := strings.Cut(part, "\n")
		for _, scale := range []int{1, 10} {
			script := fmt.Sprintf("param S = %d\n%s\n%s\n", scale, parts[0], lines)
			b.Run(fmt.Sprintf("%s x%d", name, scale), func(b *testing.B) { timeInterfaces(b, script, scale) })
		}
	}
}

func timeInterfaces(b *testing.B, script string, scale int) {
	table := bytes.NewBufferString("hour,load\n")
	for hour := range 10_000 * scale {
		fmt.Fprintf(table, "%d,%.4f\n", hour, float64(hour%24)/7)
	}
	for name, data := range map[string][]byte{"timed.game": []byte(script), "load.csv": table.Bytes()} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	command := func(args ...string) func(*testing.B) {
		return func(b *testing.B) {
			for b.Loop() {
				var complaints strings.Builder
				if Main(args, strings.NewReader(script), io.Discard, &complaints) != 0 {
					b.Fatal(complaints.String())
				}
			}
		}
	}
	b.Run("file", command("timed.game"))
	b.Run("prompt", command())
	b.Run("Go", func(b *testing.B) {
		for b.Loop() {
			if err := runtime.NewSession(runtime.Options{Files: os.DirFS(".")}).Exec(b.Context(), "timed.game", script); err != nil {
				b.Fatal(err)
			}
		}
	})
}
