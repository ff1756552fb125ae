// Package examples holds the example scripts, so that the command carries them wherever it goes.
package examples

import "embed"

// Files holds the scripts. Each starts with a comment of one line that says what it shows.
//
//go:embed *.game
var Files embed.FS
