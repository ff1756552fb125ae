// Command bestreply runs .game scripts, and is a prompt for them.
package main

import (
	"os"

	"github.com/bestreply/bestreply/cmd/internal/cli"
)

func main() {
	prepareHeap()
	os.Exit(cli.Main(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
