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
		// The first collection waits for a heap of 48 MB, ballast included, so a short run has none. After it,
		// collecting early keeps the peak low, and is cheap: the heap is mostly large buffers without pointers.
		debug.SetGCPercent(1200)
		runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, 40)
		ballast = make([]byte, 32<<20)
	}
	if os.Getenv("GOMEMLIMIT") == "" && !deep {
		// Streams of conda packages leave large windows behind. This has them collected before they add up.
		debug.SetMemoryLimit(400 << 20)
	}
}
