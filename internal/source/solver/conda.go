package solver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
)

// CUDA is the version that a conda solver is told the driver supports. Told nothing, it would pick CPU builds.
func (s *Solver) CUDA() arch.Version {
	releases := arch.Releases()
	chosen, _ := arch.ParseVersion(s.options.Getenv("CONDA_OVERRIDE_CUDA"))
	return cmp.Or(s.options.CUDA, chosen, releases[len(releases)-1].CUDA)
}

// capabilities returns what a conda solver is told of the GPU, in the order to try. "" leaves that to the solver.
// The oldest target comes first, as on a machine with several GPUs. If nothing installs there, what the newest gets is judged.
func (s *Solver) capabilities() []string {
	if known := s.options.Capabilities; len(known) > 0 {
		return slices.Compact([]string{known[0].String(), known[len(known)-1].String()})
	}
	if chosen := s.options.Getenv(capabilityVariable); chosen != "" {
		return []string{chosen}
	}
	all := arch.Capabilities()
	return []string{"", all[len(all)-1].Capability.String()}
}

const capabilityVariable = "CONDA_OVERRIDE_CUDA_ARCH"

func (s *Solver) condaTool() (tool, error) {
	names := s.candidates("micromamba", "mamba", "conda")
	for _, name := range names {
		// These are often shell functions, whose program is named only in a variable.
		exe := s.options.Getenv("MAMBA_EXE")
		if name == "conda" {
			exe = s.options.Getenv("CONDA_EXE")
		}
		if !strings.HasPrefix(filepath.Base(exe), name) {
			exe = ""
		}
		if t, found := onPath(name, name, exe); found {
			return t, nil
		}
	}
	return tool{}, noTool(names, "an explicit list")
}

// runConda runs a subcommand for the chosen platform and CUDA version.
func (s *Solver) runConda(ctx context.Context, t tool, args, channels, specs []string, env ...string) (output, error) {
	for _, text := range slices.Concat(s.options.Channels, channels, specs) {
		text = strings.TrimSpace(text)
		if text == "" || text[0] == '-' {
			return output{}, refusal(fmt.Sprintf("%q is not a package or channel", text),
				"give one spec for each flag, such as --conda 'pytorch-gpu=2.10'")
		}
		s.options.Config.Learn(text)
	}
	args = append(args, "--json")
	if s.options.Offline {
		args = append(args, "--offline")
	}
	args = append(args, lists.Map(s.ChannelArguments(channels), s.options.Config.FillCredentials)...)
	env = append(env, "CONDA_OVERRIDE_CUDA="+s.CUDA().String())
	if platform := s.options.Platform; !platform.IsZero() {
		env = append(env, "CONDA_SUBDIR="+platform.Subdir())
		if platform.OS == "linux" && runtime.GOOS != "linux" {
			env = append(env, "CONDA_OVERRIDE_GLIBC="+cmp.Or(s.options.Getenv("CONDA_OVERRIDE_GLIBC"),
				fmt.Sprint("2.", plan.AssumedGlibc)))
		}
	}
	out := s.run(ctx, t, env, append(args, specs...)...)
	return out, ctx.Err()
}

// condaFailure prefers the message in a tool's JSON to what it printed beside it.
func (s *Solver) condaFailure(t tool, out output, err error) *Error {
	message := out.message()
	if solve, ok := errors.AsType[*plan.SolveError](err); ok {
		message = solve.Message
	}
	failure := s.failure(t, message)
	failure.Unsatisfiable = usertext.ContainsAny(message,
		"Could not solve", "Unsatisfiable", "PackagesNotFound", "ResolvePackageNotFound", "nothing provides")
	failure.noteCrash(t, out)
	return failure
}

// blames reports whether a message has a virtual package among the causes. mamba also lists those that are in order.
func (e *Error) blames(virtual string) bool {
	for line := range strings.Lines(e.whole) {
		names := strings.FieldsFunc(line, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
		if slices.Contains(names, virtual) && !strings.Contains(line, "is requested and can be installed") {
			return true
		}
	}
	return false
}

// NeedsNewerDriver reports whether a conda solver found nothing for the CUDA version that it was told.
func NeedsNewerDriver(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.blames("__cuda")
}

// withMachineHint says which of the things that the solver was told stands in the way.
func (s *Solver) withMachineHint(failure *Error, capability string) error {
	var hints []string
	if failure.blames("__cuda_arch") {
		hints = append(hints, fmt.Sprintf("the solver was told that the GPU has compute capability %s; "+
			"these packages are not meant for that GPU, or the solver is too old to know __cuda_arch", capability))
	}
	if failure.blames("__cuda") {
		hints = append(hints, fmt.Sprintf("the solver was told that the driver supports CUDA %s; "+
			"these packages need a newer driver", s.CUDA()))
	}
	return hinted.Wrap(failure, strings.Join(hints, "; also, "))
}

func (s *Solver) conda(ctx context.Context, request *plan.CondaRequest) (*plan.Plan, error) {
	t, err := s.condaTool()
	if err != nil {
		return nil, err
	}
	if len(request.Pins) == 0 {
		return s.solveSpecs(ctx, t, request)
	}
	p, err := s.lookUp(ctx, t, request.Pins)
	if err != nil || len(request.Specs) == 0 {
		return p, err
	}
	added, err := s.solveSpecs(ctx, t, request)
	if failure, ok := errors.AsType[*Error](err); ok {
		p.Add(skipConda(&plan.CondaRequest{Specs: request.Specs}, failure.Message))
		return p, nil
	} else if err != nil {
		return nil, err
	}
	// The list's own rows say which build of a dependency is meant.
	added.Artifacts = slices.DeleteFunc(added.Artifacts, func(a plan.Artifact) bool {
		isAskedFor := slices.ContainsFunc(request.Specs, names(a.Name))
		return !isAskedFor && slices.ContainsFunc(request.Pins, func(pin plan.Pin) bool { return pin.Name == a.Name })
	})
	p.Add(added)
	return p, nil
}

func (s *Solver) solveSpecs(ctx context.Context, t tool, request *plan.CondaRequest) (*plan.Plan, error) {
	dir, err := os.MkdirTemp("", "archscan-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	args, specs := []string{"create", "--dry-run", "--yes", "-p", filepath.Join(dir, "env")}, s.withPython(request.Specs)
	var failure *Error
	var capability string
	for _, capability = range s.capabilities() {
		var env []string
		if capability != "" {
			env = []string{capabilityVariable + "=" + capability}
		}
		out, err := s.runConda(ctx, t, args, request.Channels, specs, env...)
		if err != nil {
			return nil, err
		}
		p, err := plan.ParseReport(out.stdout)
		if err == nil && out.err == nil {
			p.Notes = append(p.Notes, fmt.Sprintf("Solved by %s for %s and a driver that supports CUDA %s.",
				t.name, s.options.Platform.OrLocal().Subdir(), s.CUDA()))
			if capability != "" && slices.ContainsFunc(p.Artifacts, asksForGPU) {
				p.Notes = append(p.Notes, "The solver was told that the GPU has compute capability "+capability+".")
			}
			if failure != nil && len(s.options.Capabilities) > 0 {
				p.Notes = append(p.Notes, "It found nothing to install for compute capability "+s.capabilities()[0]+".")
			}
			return p, nil
		}
		failure = s.condaFailure(t, out, err)
		if !failure.blames("__cuda_arch") {
			break
		}
	}
	return nil, s.withMachineHint(failure, capability)
}

// names returns a test for the match specs of a package.
func names(name string) func(string) bool {
	return func(line string) bool { return spec.CondaName(line) == name }
}

func asksForGPU(a plan.Artifact) bool {
	return slices.ContainsFunc(a.Depends, names("__cuda_arch"))
}

// withPython adds the Python that was chosen, unless the specs name one.
func (s *Solver) withPython(specs []string) []string {
	python := s.options.Python
	if python.IsZero() || slices.ContainsFunc(specs, names("python")) {
		return specs
	}
	specs = append(slices.Clone(specs), "python="+python.Version.String())
	if python.FreeThreaded {
		specs = append(specs, "python_abi=*=*_"+python.ABI())
	}
	return specs
}

func (s *Solver) search(ctx context.Context, t tool, channels []string, specs ...string) ([]plan.Artifact, error) {
	// micromamba's search does not load a channel that only a spec names.
	if channel := spec.ParseConda(specs[0]).Channel; channel != "" && t.name != "conda" {
		channels = append(channels, channel)
	}
	out, err := s.runConda(ctx, t, []string{"search"}, channels, specs)
	if err != nil {
		return nil, err
	}
	found, err := plan.ParseSearch(out.stdout)
	if err != nil {
		return nil, s.condaFailure(t, out, err)
	}
	return found, nil
}

// SearchIn lists the builds that match a spec, in the usual channels and some more.
func (s *Solver) SearchIn(ctx context.Context, channels []string, spec string) ([]plan.Artifact, error) {
	found, err := s.remembered(append([]string{"search", spec}, channels...), func() (*plan.Plan, error) {
		t, err := s.condaTool()
		if err != nil {
			return nil, err
		}
		found, err := s.search(ctx, t, slices.Clone(channels), spec)
		return &plan.Plan{Artifacts: found}, err
	})
	if err != nil {
		return nil, err
	}
	return found.Artifacts, nil
}

// ChannelArguments returns the arguments that make a conda tool look where a request with these channels was solved.
func (s *Solver) ChannelArguments(channels []string) (args []string) {
	channels = slices.Concat(s.options.Channels, channels)
	for i, channel := range channels {
		switch {
		case slices.Contains(channels[:i], channel):
		case channel != "nodefaults":
			args = append(args, "-c", channel)
		case len(channels) > 1:
			args = append(args, "--override-channels")
		}
	}
	return args
}
