// Command archscan predicts whether the CUDA code in libraries, packages and environments will run on a GPU.
package main

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"time"

	"github.com/archscan/archscan/internal/cli"
	"github.com/archscan/archscan/internal/command/fix"
	"github.com/archscan/archscan/internal/host/gpu"
)

func main() {
	if gpu.ServeProbe() {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), append(fix.Terminations(), os.Interrupt)...)
	// Ctrl-C stops cleanly. A read from a terminal or a dead mount cannot be cancelled, so that is not waited for long.
	var changing sync.Mutex
	context.AfterFunc(ctx, func() {
		changing.Lock()
		stop()
		time.Sleep(2 * time.Second)
		os.Exit(2)
	})
	process := cli.Process{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv, Tune: tune, Changing: &changing}
	os.Exit(cli.Run(ctx, os.Args[1:], process))
}
