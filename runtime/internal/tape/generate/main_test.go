package main

import (
	"bytes"
	"os"
	"testing"
)

func TestTheLoopsAreUpToDate(t *testing.T) {
	want, err := source()
	if err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile("../loops.go"); err != nil || !bytes.Equal(got, want) {
		t.Errorf("run go generate ./runtime/internal/tape (%v)", err)
	}
}
