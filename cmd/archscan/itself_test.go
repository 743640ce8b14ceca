package main

import (
	"os"
	"testing"

	"github.com/archscan/archscan"
)

// The program holds the signatures that it looks for, and pip installs it into the environments that it checks.
func TestProgramFindsNoGPUCodeInItself(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	inv, err := archscan.Scan(t.Context(), archscan.Options{NoCache: true}, program)
	if err != nil || len(inv.Packages)+len(inv.Problems) > 0 {
		t.Errorf("got %+v, %v", inv, err)
	}
}
