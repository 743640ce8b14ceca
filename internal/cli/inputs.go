package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/conda"
	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// inputKind is a kind of input beyond local files and saved inventories.
type inputKind interface {
	// addFlags adds the kind's own flags to a command that takes inputs.
	addFlags(command *cobra.Command)
	// flagged reports whether those flags name an input.
	flagged() bool
	// scanFlags scans what the flags name.
	scanFlags(ctx context.Context, s *session) *inventory.Inventory
	// scan returns nil, having consumed nothing, if the input is of another kind.
	scan(ctx context.Context, s *session, in *input) *inventory.Inventory
}

// inputKinds is filled by the file of each kind.
var inputKinds []func() inputKind

// environmentHooks may add to the inventory of a folder on this machine, given its path. The
// inventory still has its packages without GPU code.
var environmentHooks []func(ctx context.Context, s *session, root string, inv *inventory.Inventory)

// scanFlags are the flags that say how to scan.
type scanFlags struct {
	jobs             int
	platform         string
	offline, noCache bool
}

func (f *scanFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.IntVarP(&f.jobs, "jobs", "j", 0, fmt.Sprintf("use `N` workers (default: the cores, up to %d)", mostDefaultJobs))
	flags.StringVar(&f.platform, "platform", "", "`NAME` of the platform to take from a plan or an image: linux-64, linux/arm64")
	flags.BoolVar(&f.offline, "offline", false, "use no network, only the cache")
	flags.BoolVar(&f.noCache, "no-cache", false, "neither read nor write the cache")
}

// More workers than this cost memory and gain little, since one large file soon sets the pace.
const mostDefaultJobs = 16

// session is what the scans of one command share.
type session struct {
	*Process
	scanFlags
	scanner *local.Scanner
	// cache is nil with --no-cache.
	cache    *cache.Store
	progress *progress
	// targets are the GPUs that the result will be judged for, if any.
	targets []arch.Target
	// ballast is never touched, so it takes no memory. It keeps a small heap from being collected every megabyte.
	ballast []byte
}

// open starts a session. Close it before writing a report.
func (f *scanFlags) open(process *Process, detail local.Detail, targets []arch.Target) (*session, error) {
	if f.jobs < 0 {
		return nil, errors.New("--jobs must be at least 1")
	}
	s := &session{Process: process, scanFlags: *f, targets: targets}
	s.jobs = cmp.Or(f.jobs, min(runtime.GOMAXPROCS(0), mostDefaultJobs))
	runtime.GOMAXPROCS(min(s.jobs, runtime.GOMAXPROCS(0)))
	if process.Getenv("GOGC") == "" {
		// The heap is mostly large buffers without pointers, so collecting early is cheap, and keeps the peak low.
		debug.SetGCPercent(40)
		s.ballast = make([]byte, 32<<20)
	}
	s.scanner = local.New(local.Options{Workers: s.jobs, Detail: detail})
	if !f.noCache {
		s.cache = cache.Open(process.Getenv, fmt.Sprint(local.Revision, "/", detail))
	}
	s.progress = startProgress(process)
	s.progress.show(func() string {
		files, bytes := s.scanner.Progress()
		return fmt.Sprintf("Scanning: %s, %s read", words.Count(int(files), "file"), words.Bytes(bytes))
	})
	return s, nil
}

func (s *session) close() { s.progress.stop() }

// inputFlags are the flags that name inputs, and those that say how to scan them.
type inputFlags struct {
	scanFlags
	environments []string
	kinds        []inputKind
}

func (f *inputFlags) add(command *cobra.Command) {
	f.scanFlags.add(command)
	command.Flags().StringArrayVarP(&f.environments, "name", "n", nil, "scan the conda environment called `NAME`")
	for _, newKind := range inputKinds {
		kind := newKind()
		kind.addFlags(command)
		f.kinds = append(f.kinds, kind)
	}
}

func (f *inputFlags) namesInputs() bool {
	return len(f.environments) > 0 || slices.ContainsFunc(f.kinds, inputKind.flagged)
}

// scan scans the arguments and what the flags name, or else the active environment. The inventory is finished.
func (f *inputFlags) scan(ctx context.Context, s *session, args []string) (*inventory.Inventory, error) {
	args = slices.Clone(args)
	for _, name := range f.environments {
		folder, err := s.namedEnvironment(name)
		if err != nil {
			return nil, err
		}
		args = append(args, folder)
	}
	if len(args) == 0 && !f.namesInputs() {
		active := s.activeEnvironment()
		if active == "" {
			return nil, hinted.Wrap(errors.New("nothing to scan: no input was given, and no venv or conda environment is active"),
				"name a file, a folder or a package, or a conda environment with -n NAME")
		}
		args = []string{active}
	}
	inv := f.scanArguments(ctx, s, args)
	for _, kind := range f.kinds {
		if kind.flagged() {
			inv.Add(kind.scanFlags(ctx, s))
		}
	}
	inv.Finish()
	return inv, ctx.Err()
}

// activeEnvironment prefers a venv, which is usually activated on top of a conda environment.
func (p *Process) activeEnvironment() string {
	return cmp.Or(p.Getenv("VIRTUAL_ENV"), p.Getenv("CONDA_PREFIX"))
}

func (p *Process) namedEnvironment(name string) (string, error) {
	folder, err := conda.FindEnvironment(name, p.Getenv)
	if err != nil {
		return "", hinted.Wrap(err, "or give the environment's path")
	}
	return folder, nil
}

// scanArguments scans each argument, several at once. The inventory is not finished.
func (f *inputFlags) scanArguments(ctx context.Context, s *session, args []string) *inventory.Inventory {
	names := expandPatterns(args)
	parts := make([]*inventory.Inventory, len(names))
	var group errgroup.Group
	group.SetLimit(s.jobs)
	for i, name := range names {
		group.Go(func() error {
			parts[i] = f.scanArgument(ctx, s, name)
			return nil
		})
	}
	_ = group.Wait() // each failure is a problem in its inventory
	whole := new(inventory.Inventory)
	for _, part := range parts {
		whole.Add(part)
	}
	return whole
}

func (f *inputFlags) scanArgument(ctx context.Context, s *session, name string) *inventory.Inventory {
	in, err := openInput(s.Process, name)
	if err != nil {
		return missingInput(name, err)
	}
	defer in.close()
	if inv, err := in.savedInventory(); err != nil {
		return inventory.Failed(in.label, err.Error(), "save it again with `archscan list --format json`")
	} else if inv != nil {
		return inv
	}
	for _, kind := range f.kinds {
		if inv := kind.scan(ctx, s, in); inv != nil {
			return inv
		}
	}
	switch {
	case in.isAddress:
		return inventory.Failed(in.label, "not a kind of address that archscan reads", "use https://, http:// or oci://")
	case in.stream != nil:
		return s.scanner.Stream(ctx, in.label, in.stream)
	}
	inv := s.scanner.Path(ctx, in.path)
	if in.isFolder {
		for _, hook := range environmentHooks {
			hook(ctx, s, in.path, inv)
		}
	}
	return inv
}
