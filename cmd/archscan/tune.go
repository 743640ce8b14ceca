package main

import (
	"cmp"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/archscan/archscan/internal/source"
)

// ballast is never touched, so it takes no memory. It keeps a small heap from being collected every megabyte.
var ballast []byte

// tune fits the runtime to a scan, unless the user has done so.
func tune(workers int, deep bool) {
	runtime.GOMAXPROCS(min(cmp.Or(workers, source.MostDefaultWorkers), runtime.GOMAXPROCS(0)))
	if os.Getenv("GOGC") == "" && ballast == nil {
		// The heap is mostly large buffers without pointers, so collecting early is cheap, and keeps the peak low.
		debug.SetGCPercent(40)
		ballast = make([]byte, 32<<20)
	}
	if os.Getenv("GOMEMLIMIT") == "" && !deep {
		// Streams of conda packages leave large windows behind. This has them collected before they add up.
		debug.SetMemoryLimit(400 << 20)
	}
}
