// Command bestreply runs .game scripts, and is a prompt for them.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"github.com/bestreply/bestreply/cmd/internal/cli"
)

func main() {
	postponeFirstCollection()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// postponeFirstCollection lets the heap reach 32 MB, which most runs never do. Collecting from
// the usual 4 MB costs a short run a tenth of its time.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(800)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
