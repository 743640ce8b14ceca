package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/cpubuild"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// Online is the means to solve for packages and to read them.
type Online struct {
	Solver    *solver.Solver
	Reader    *remote.Reader
	Selection plan.Selection

	targets []arch.Target
	// asking holds what the solver is being asked, and activity what that is for. Both are strings.
	asking, activity atomic.Value
}

// ShowActivity puts what a command is working on before the status of the downloads. "" takes it away.
func (o *Online) ShowActivity(text string) { o.activity.Store(text) }

func (s *Session) connect() (_ *Online, err error) {
	options := s.options
	capabilities := capabilitiesOf(options.Targets)
	online := &Online{targets: options.Targets, Selection: plan.Selection{
		Getenv:   options.Getenv,
		Platform: ImpliedPlatform(options.Targets), IsImplied: options.Platform == "",
		PlatformName: options.Platform, Environment: options.Environment, Extras: options.Extras,
		CUDA: oldestCUDA(options.Targets), Capability: cmp.Or(capabilities...), GPUs: options.Targets,
	}}
	if options.Platform != "" {
		if online.Selection.Platform, err = plan.ParsePlatform(options.Platform); err != nil {
			return nil, err
		}
	}
	if options.Python != "" {
		if online.Selection.Python, err = plan.ParsePython(options.Python); err != nil {
			return nil, err
		}
	}
	config := clientconf.New(options.Getenv)
	online.Solver, err = solver.New(solver.Options{
		Getenv: options.Getenv, Config: config, Store: s.cache, Offline: options.Offline,
		Platform: online.Selection.Platform, IsImplied: online.Selection.IsImplied,
		Python: online.Selection.Python, CUDA: online.Selection.CUDA, Capabilities: capabilities,
		Channels: options.Channels, Index: options.Index, ExtraIndexes: options.ExtraIndexes, Tools: options.Solvers,
		Status: func(text string) { online.asking.Store(text) },
	})
	if err != nil {
		return nil, err
	}
	online.Selection.LocalPython, online.Selection.LocalGlibc = online.Solver.LocalPython, online.Solver.LocalGlibc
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

// capabilitiesOf returns those of NVIDIA's GPUs among the targets, from old to new.
func capabilitiesOf(targets []arch.Target) (capabilities []arch.Version) {
	for _, target := range targets {
		if capability := arch.Version(target.Capability); !capability.IsZero() {
			capabilities = append(capabilities, capability)
		}
	}
	slices.SortFunc(capabilities, arch.Version.Compare)
	return capabilities
}

// CheckPython says what is wrong with a value of Options.Python.
func CheckPython(text string) error {
	_, err := plan.ParsePython(text)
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
	return online.scanPlan(ctx, label, p, everySpec)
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
	if in.path != "" {
		online.Reader.Config.LearnProject(filepath.Dir(in.path))
	}
	p, _, err := in.plan(online.Selection)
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
	return o.scanPlan(ctx, label, p, topLevel)
}

// scanPlan asks named which packages the user may expect GPU code of.
func (o *Online) scanPlan(
	ctx context.Context, label string, p *plan.Plan, named func(*plan.Plan, *inventory.Inventory) []string,
) *inventory.Inventory {
	if err := o.checkOnePlatform(p); err != nil {
		return planFailed(label, err)
	}
	solved, err := o.Solver.Resolve(ctx, p)
	if err != nil {
		return planFailed(label, err)
	}
	results := o.Reader.Screen(ctx, solved.Artifacts, nil)
	solved.Skipped = append(solved.Skipped, o.newerSources(ctx, p, solved, results)...)
	inv := remote.Whole(label, solved, results)
	inv.Sources[0].Counts = p.Counts(inv.Problems)
	cpubuild.Mark(inv, named(solved, inv)...)
	return inv
}

// newerSources asks about the wheels with GPU code. It leaves out those that only an extra pulls in, such as CUDA's many libraries.
func (o *Online) newerSources(ctx context.Context, p, solved *plan.Plan, results []remote.Result) []plan.Skipped {
	var names, pins []string
	isAskedFor := lists.Set(solved.Requested, spec.NormalName)
	for i, result := range results {
		for _, pkg := range result.Packages {
			for _, name := range pkg.Depends {
				isAskedFor[spec.NormalName(name)] = true
			}
			if len(pkg.Files) > 0 {
				names = lists.AppendNew(names, solved.Artifacts[i].Name)
			}
		}
		if result.Layout != nil {
			pins = append(pins, lists.Map(result.Layout.Pins, func(pin inventory.Pin) string { return pin.Requirement })...)
		}
	}
	return o.Solver.NewerSources(ctx, p, solved, lists.Filter(names, func(name string) bool { return isAskedFor[spec.NormalName(name)] }), pins)
}

// planFailed keeps the lines of a long message, in which a solver draws a tree.
func planFailed(label string, err error) *inventory.Inventory {
	inv := inventory.Failed(label, remote.OneLine(err.Error()), hinted.Hint(err))
	if lines := plan.Abridge(fetch.RedactText(err.Error())); len(err.Error()) > remote.LongestLine && len(lines) > 1 {
		inv.Problems[0].Message, inv.Problems[0].Output = remote.OneLine(lines[0]), strings.Join(lines[1:], "\n")
	}
	return inv
}

// PlanOf reads a file, or "-", as a plan that is not yet solved. It also returns the file's text.
func (s *Session) PlanOf(name string, selection plan.Selection) (*plan.Plan, string, error) {
	in, err := openInput(s.options.Stdin, name)
	if err != nil {
		return nil, "", err
	}
	defer in.close()
	if !in.isText() {
		return nil, "", plan.ErrUnknown
	}
	return in.plan(selection)
}

func (in *input) plan(selection plan.Selection) (*plan.Plan, string, error) {
	text, err := in.text()
	if err != nil {
		return nil, "", err
	}
	p, err := plan.Parse(plan.Source{Path: in.path, Text: text, Include: readIncluded}, selection)
	return p, text, err
}
