package main

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/local/scantest"
)

func init() { scriptCommands["compress"] = compress }

// compress FROM TO... writes a file under the compressor that each TO ends in.
func compress(ts *testscript.TestScript, _ bool, args []string) {
	for _, name := range args[1:] {
		data, err := scantest.Compress([]byte(ts.ReadFile(args[0])), name)
		ts.Check(err)
		write(ts, name, data)
	}
}
