// Package archscan finds the GPU code in libraries, packages, environments, plans and container images.
//
// Scan makes an inventory of it, and [github.com/archscan/archscan/verdict.Judge] says where that will run.
// Importing these packages has no effect on the process, and any number of scans may run at once.
package archscan

import (
	"context"
	"io"
	"time"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/inventory"
)

// Options adjusts a scan. The zero value scans as the command does with no flags.
type Options struct {
	// Getenv reads the environment's variables. nil is os.Getenv.
	Getenv func(string) string
	// Stdin is the input called "-".
	Stdin io.Reader
	// Progress, unless nil, is given a line of status ten times a second.
	Progress func(status string)

	// CondaEnvironments are further inputs, by name.
	CondaEnvironments []string
	// Pip and Conda are specs. What they would install together is one further input.
	Pip, Conda []string
	// Packages narrows a channel's index to the packages that match one of these patterns: NAME or NAME=VERSION.
	Packages []string
	// Shards, unless 0, divides the inputs into so many parts, of which only number Shard is scanned. It counts from 0.
	Shard, Shards int
	// OnlyFiles takes a project folder with no GPU code for its files, and not for what it would install.
	OnlyFiles bool

	// Workers bounds the work and the memory. 0 is the number of cores, up to 16.
	Workers int
	// Modules records each module. Kernels does that too, and reads every image for its kernels, which is slower.
	Modules, Kernels bool
	// Offline uses no network, and NoCache neither reads nor writes the cache.
	Offline, NoCache bool
	// Timeout is how long a server may stay silent. 0 is the command's default.
	Timeout time.Duration

	// Platform, Python, Environment and Extras say what to take from a plan or an image. Empty ones suit this machine.
	Platform, Python, Environment string
	Extras                        []string
	// Solvers, Channels, Index and ExtraIndexes say who solves a plan, and where it looks.
	Solvers, Channels []string
	Index             string
	ExtraIndexes      []string
	// Targets are the GPUs that a solver should choose packages for.
	Targets []arch.Target
}

// Scan returns the finished inventory of its inputs: paths, patterns, addresses, or "-". With none,
// it scans the active venv or conda environment, or else the project in the working folder.
//
// What cannot be read is a problem in the inventory, and does not stop the scan. An error means that
// the options are wrong, that there is nothing to scan, or that the context ended.
func Scan(ctx context.Context, options Options, inputs ...string) (*inventory.Inventory, error) {
	session, err := source.Open(source.Options(options))
	if err != nil {
		return nil, err
	}
	defer session.Close()
	return session.Scan(ctx, inputs)
}
