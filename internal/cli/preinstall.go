package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

func init() { inputKinds = append(inputKinds, func() inputKind { return new(preinstallKind) }) }

// solveFlags say what to solve, for which Python, and where to look.
type solveFlags struct {
	pip, conda             []string
	channels, extraIndexes []string
	index                  string
	tools                  []string
	python                 pythonFlag
	timeout                time.Duration
}

func (f *solveFlags) add(command *cobra.Command, verb string) {
	flags := command.Flags()
	flags.StringArrayVar(&f.pip, "pip", nil, verb+" what pip would install for `SPEC`")
	flags.StringArrayVar(&f.conda, "conda", nil, verb+" what conda would install for `SPEC`")
	flags.StringArrayVarP(&f.channels, "channel", "c", nil, "also look in the conda channel `NAME`")
	flags.StringVar(&f.index, "index-url", "", "use the Python index at `URL`")
	flags.StringArrayVar(&f.extraIndexes, "extra-index-url", nil, "also use the Python index at `URL`")
	flags.Var(&f.python, "python", "Python `VERSION` to choose packages for (default: this machine's)")
	flags.StringSliceVar(&f.tools, "solver", nil, "solve with `TOOL`: pip, uv, micromamba, mamba or conda")
	flags.DurationVar(&f.timeout, "timeout", fetch.DefaultTimeout, "`TIME` that a server may stay silent")
	completeWith(command, "solver", cobra.FixedCompletions(solver.Tools(), cobra.ShellCompDirectiveNoFileComp))
}

type pythonFlag struct{ arch.Version }

func (p *pythonFlag) Type() string { return "VERSION" }

func (p *pythonFlag) String() string {
	if p.IsZero() {
		return ""
	}
	return p.Version.String()
}

func (p *pythonFlag) Set(text string) (err error) {
	if p.Version, err = arch.ParseVersion(text); err != nil || p.Major != 3 || p.Minor == 0 {
		return errors.New("use a version such as 3.12")
	}
	return nil
}

// checkSpecs refuses what the tools would take for an option or a file.
func (f *solveFlags) checkSpecs() error {
	for _, spec := range slices.Concat(f.pip, f.conda) {
		if spec = strings.TrimSpace(spec); spec == "" || strings.HasPrefix(spec, "-") || strings.Contains(spec, " -") || strings.ContainsAny(spec, "\r\n") {
			return hinted.Wrap(fmt.Errorf("%q is not a package spec", fetch.RedactText(spec)),
				"give one spec for each --pip or --conda; to look elsewhere, use --index-url or --channel")
		}
		if info, err := os.Stat(spec); err == nil && !info.IsDir() && strings.Contains(spec, ".") && !strings.HasSuffix(spec, ".whl") {
			return hinted.Wrap(fmt.Errorf("%s is a file, not a package spec", spec), "give a file as an argument, without --pip or --conda")
		}
	}
	return nil
}

// online is the means to solve for packages and read them.
type online struct {
	solver    *solver.Solver
	reader    *remote.Reader
	selection plan.Selection
}

func (f *solveFlags) connect(s *session) (r online, err error) {
	if s.platform != "" {
		if r.selection.Platform, err = plan.ParsePlatform(s.platform); err != nil {
			return r, err
		}
	}
	if f.timeout <= 0 {
		return r, errors.New("--timeout must be more than 0")
	}
	if s.Getenv("GOMEMLIMIT") == "" && s.scanner.Options().Detail == local.Groups {
		// Streams of conda packages leave large windows behind. This has them collected before they add up.
		debug.SetMemoryLimit(400 << 20)
	}
	config := clientconf.New(s.Getenv)
	var asking atomic.Value
	options := solver.Options{
		Getenv: s.Getenv, Config: config, Store: s.cache, Offline: s.offline, Platform: r.selection.Platform, Python: f.python.Version,
		Channels: f.channels, Index: f.index, ExtraIndexes: f.extraIndexes, Tools: f.tools, Status: func(text string) { asking.Store(text) },
	}
	for _, target := range s.targets {
		// What is installed must suit the oldest driver.
		if cuda, _, _ := target.Limits(); !target.IsZero() && (options.CUDA.IsZero() || cuda.Less(options.CUDA)) {
			options.CUDA = cuda
		}
	}
	if r.solver, err = solver.New(options); err != nil {
		return r, err
	}
	client := fetch.New(fetch.Options{Config: config, Offline: s.offline, Timeout: f.timeout})
	r.reader = &remote.Reader{Scanner: s.scanner, Client: client, Config: config, Store: s.cache, Images: s.images()}
	r.selection.Python, r.selection.LocalPython = f.python.Version, r.solver.LocalPython
	s.progress.show(func() string {
		tool, _ := asking.Load().(string)
		return cmp.Or(r.reader.Progress(), tool)
	})
	return r, nil
}

// preinstallKind reads addresses, plans, lock files and specs.
type preinstallKind struct {
	solveFlags
	environment string
	extras      []string

	once   sync.Once
	remote online
	err    error
}

func (k *preinstallKind) addFlags(command *cobra.Command) {
	k.add(command, "scan")
	command.Flags().StringVar(&k.environment, "environment", "", "`NAME` of the environment to take from a pixi.lock")
	command.Flags().StringSliceVar(&k.extras, "extra", nil, "include the extra, group or category `NAME` of a lock file")
}

func (k *preinstallKind) open(s *session) (online, error) {
	k.once.Do(func() {
		k.remote, k.err = k.connect(s)
		k.remote.selection.Environment, k.remote.selection.Extras = k.environment, k.extras
	})
	return k.remote, k.err
}

func (k *preinstallKind) flagged() bool { return len(k.pip)+len(k.conda) > 0 }

// scanFlags solves all specs together, as one environment.
func (k *preinstallKind) scanFlags(ctx context.Context, s *session) *inventory.Inventory {
	label := fetch.RedactText(strings.Join(slices.Concat(k.conda, k.pip), " "))
	r, err := k.open(s)
	if err = cmp.Or(err, k.checkSpecs()); err != nil {
		return planFailed(label, err)
	}
	p, err := plan.FromSpecs(k.pip, k.conda, r.selection)
	if err != nil {
		return planFailed(label, hinted.Wrap(err, "give one spec for each --pip, in quotes"))
	}
	return r.scanPlan(ctx, label, p)
}

func (k *preinstallKind) scan(ctx context.Context, s *session, in *input) *inventory.Inventory {
	if in.isAddress && !fetch.IsURL(in.argument) && !strings.HasPrefix(in.argument, "file://") || !in.isAddress && !in.isText() {
		return nil
	}
	r, err := k.open(s)
	if err != nil {
		return planFailed(in.label, err)
	}
	if in.isAddress {
		return r.reader.URL(ctx, in.argument)
	}
	text, err := in.text()
	if err != nil {
		return planFailed(in.label, err)
	}
	p, err := plan.Parse(plan.Source{Path: in.path, Text: text, Include: readIncluded}, r.selection)
	if errors.Is(err, plan.ErrUnknown) {
		return nil
	} else if err != nil {
		return planFailed(in.label, err)
	}
	return r.scanPlan(ctx, in.label, p)
}

func readIncluded(path string) (string, error) {
	file, err := local.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return usertext.Read(file)
}

func (r online) scanPlan(ctx context.Context, label string, p *plan.Plan) *inventory.Inventory {
	p, err := r.solver.Resolve(ctx, p)
	if err != nil {
		return planFailed(label, err)
	}
	return r.reader.Plan(ctx, label, p)
}

func planFailed(label string, err error) *inventory.Inventory {
	return inventory.Failed(label, remote.OneLine(err.Error()), hinted.Hint(err))
}
