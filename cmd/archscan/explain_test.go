package main

import (
	"fmt"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { scriptCommands["conda-rows"] = condaRows }

// condaRows writes rows of `conda list` for packages that no channel has: conda-rows COUNT FILE
func condaRows(ts *testscript.TestScript, _ bool, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	var rows []byte
	for i := range count {
		rows = fmt.Appendf(rows, "gone%-20d 1.%d.0 %20s    conda-forge\n", i, i, "h516909a_0")
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), rows, 0o600))
}
