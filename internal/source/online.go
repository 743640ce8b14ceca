package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"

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

// Online is the means to solve for packages and to read them.
type Online struct {
	Solver    *solver.Solver
	Reader    *remote.Reader
	Selection plan.Selection

	// asking holds what the solver is being asked, as a string.
	asking atomic.Value
}

func (o *Online) status() string {
	asking, _ := o.asking.Load().(string)
	return cmp.Or(o.Reader.Progress(), asking)
}

func (s *Session) connect() (_ *Online, err error) {
	options := s.options
	online := &Online{Selection: plan.Selection{Environment: options.Environment, Extras: options.Extras}}
	if options.Platform != "" {
		if online.Selection.Platform, err = plan.ParsePlatform(options.Platform); err != nil {
			return nil, err
		}
	}
	if options.Python != "" {
		if online.Selection.Python, err = parsePython(options.Python); err != nil {
			return nil, err
		}
	}
	config := clientconf.New(options.Getenv)
	online.Solver, err = solver.New(solver.Options{
		Getenv: options.Getenv, Config: config, Store: s.cache, Offline: options.Offline,
		Platform: online.Selection.Platform, Python: online.Selection.Python, CUDA: oldestCUDA(options.Targets),
		Channels: options.Channels, Index: options.Index, ExtraIndexes: options.ExtraIndexes, Tools: options.Solvers,
		Status: func(text string) { online.asking.Store(text) },
	})
	if err != nil {
		return nil, err
	}
	online.Selection.LocalPython = online.Solver.LocalPython
	client := fetch.New(fetch.Options{Config: config, Offline: options.Offline, Timeout: options.Timeout})
	online.Reader = &remote.Reader{Scanner: s.files, Client: client, Config: config, Store: s.cache, Images: s.images()}
	s.connected.Store(online)
	return online, nil
}

// oldestCUDA is the CUDA version of the oldest driver, which is the one that a plan must suit, or zero.
func oldestCUDA(targets []arch.Target) (oldest arch.Version) {
	for _, target := range targets {
		cuda, _, _ := target.Limits()
		if target.HasDriver() && (oldest.IsZero() || cuda.Less(oldest)) {
			oldest = cuda
		}
	}
	return oldest
}

func parsePython(text string) (arch.Version, error) {
	version, err := arch.ParseVersion(text)
	if err != nil || version.Major != 3 || version.Minor == 0 {
		return version, errors.New("use a version such as 3.12")
	}
	return version, nil
}

// CheckPython says what is wrong with a value of Options.Python.
func CheckPython(text string) error {
	_, err := parsePython(text)
	return err
}

// CheckSpecs refuses what the tools would take for an option or a file.
func CheckSpecs(specs []string) error {
	for _, spec := range specs {
		spec = strings.TrimSpace(spec)
		if spec == "" || strings.HasPrefix(spec, "-") || strings.Contains(spec, " -") || strings.ContainsAny(spec, "\r\n") {
			return hinted.Wrap(fmt.Errorf("%q is not a package spec", fetch.RedactText(spec)),
				"give one spec for each --pip or --conda; to look elsewhere, use --index-url or --channel")
		}
		if info, err := os.Stat(spec); err == nil && !info.IsDir() && strings.Contains(spec, ".") && !strings.HasSuffix(spec, ".whl") {
			return hinted.Wrap(fmt.Errorf("%s is a file, not a package spec", spec), "give a file as an argument, without --pip or --conda")
		}
	}
	return nil
}

// scanSpecs solves all specs together, as one environment.
func (s *Session) scanSpecs(ctx context.Context) *inventory.Inventory {
	specs := slices.Concat(s.options.Conda, s.options.Pip)
	label := fetch.RedactText(strings.Join(specs, " "))
	online, err := s.Online()
	if err = cmp.Or(err, CheckSpecs(specs)); err != nil {
		return planFailed(label, err)
	}
	p, err := plan.FromSpecs(s.options.Pip, s.options.Conda, online.Selection)
	if err != nil {
		return planFailed(label, hinted.Wrap(err, "give one spec for each --pip, in quotes"))
	}
	return online.ScanPlan(ctx, label, p)
}

func (s *Session) scanAddress(ctx context.Context, in *input) *inventory.Inventory {
	online, err := s.Online()
	if err != nil {
		return planFailed(in.label, err)
	}
	return online.Reader.URL(ctx, in.argument)
}

// scanPlanFile returns plan.ErrUnknown if the text is no plan.
func (s *Session) scanPlanFile(ctx context.Context, in *input) (*inventory.Inventory, error) {
	online, err := s.Online()
	if err != nil {
		return nil, err
	}
	text, err := in.text()
	if err != nil {
		return nil, err
	}
	p, err := plan.Parse(plan.Source{Path: in.path, Text: text, Include: readIncluded}, online.Selection)
	if err != nil {
		return nil, err
	}
	return online.ScanPlan(ctx, in.label, p), nil
}

func readIncluded(path string) (string, error) {
	file, err := local.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return usertext.Read(file)
}

// ScanPlan solves what a plan leaves open, and scans every package. The inventory is not finished.
func (o *Online) ScanPlan(ctx context.Context, label string, p *plan.Plan) *inventory.Inventory {
	p, err := o.Solver.Resolve(ctx, p)
	if err != nil {
		return planFailed(label, err)
	}
	return o.Reader.Plan(ctx, label, p)
}

func planFailed(label string, err error) *inventory.Inventory {
	return inventory.Failed(label, remote.OneLine(err.Error()), hinted.Hint(err))
}
