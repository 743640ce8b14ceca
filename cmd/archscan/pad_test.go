package main

import (
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/archscan/archscan/internal/source/remote/packagetest"
)

func init() { scriptCommands["pad"] = pad }

// pad FROM TO KILOBYTES copies a file, and appends bytes that do not compress.
func pad(ts *testscript.TestScript, _ bool, args []string) {
	kilobytes, err := strconv.Atoi(args[2])
	ts.Check(err)
	write(ts, args[1], append([]byte(ts.ReadFile(args[0])), packagetest.Noise(kilobytes, 1000*kilobytes)...))
}
