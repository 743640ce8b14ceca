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

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// CUDA is the version that a conda solver is told the driver supports. Told nothing, it would pick CPU builds.
func (s *Solver) CUDA() arch.Version {
	releases := arch.Releases()
	chosen, _ := arch.ParseVersion(s.options.Getenv("CONDA_OVERRIDE_CUDA"))
	return cmp.Or(s.options.CUDA, chosen, releases[len(releases)-1].CUDA)
}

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
	return tool{}, hinted.Wrap(&Error{Message: "found no " + strings.Join(names, " or ") + " to solve with"}, "put one on PATH, or check a lock file or an explicit list")
}

// runConda runs a subcommand for the chosen platform and CUDA version.
func (s *Solver) runConda(ctx context.Context, t tool, args, channels, specs []string) (output, error) {
	channels = slices.Concat(s.options.Channels, channels)
	for _, text := range slices.Concat(channels, specs) {
		if text = strings.TrimSpace(text); text == "" || text[0] == '-' {
			return output{}, s.refuse(text)
		}
		s.options.Config.Learn(text)
	}
	args = append(args, "--json")
	if s.options.Offline {
		args = append(args, "--offline")
	}
	for _, channel := range channels {
		if channel != "nodefaults" {
			args = append(args, "-c", s.options.Config.FillCredentials(channel))
		} else if len(channels) > 1 {
			args = append(args, "--override-channels")
		}
	}
	env := []string{"CONDA_OVERRIDE_CUDA=" + s.CUDA().String()}
	if platform := s.options.Platform; !platform.IsZero() {
		env = append(env, "CONDA_SUBDIR="+platform.Subdir())
		if platform.OS == "linux" && runtime.GOOS != "linux" {
			env = append(env, "CONDA_OVERRIDE_GLIBC="+cmp.Or(s.options.Getenv("CONDA_OVERRIDE_GLIBC"), "2."+assumedGlibc))
		}
	}
	out := s.run(ctx, t, env, append(args, specs...)...)
	return out, ctx.Err()
}

func (s *Solver) refuse(text string) error {
	return hinted.Wrap(&Error{Message: fmt.Sprintf("%q is not a package or channel", text)}, "give one spec for each flag, such as --conda 'pytorch-gpu=2.10'")
}

// condaFailure prefers the message in a tool's JSON to what it printed beside it.
func (s *Solver) condaFailure(t tool, out output, err error) error {
	message := out.message()
	if solve, ok := errors.AsType[*plan.SolveError](err); ok {
		message = solve.Message
	}
	failure := s.failure(t, message)
	failure.Unsatisfiable = containsAny(message, "Could not solve", "Unsatisfiable", "PackagesNotFound", "ResolvePackageNotFound", "nothing provides")
	if strings.Contains(message, "__cuda") {
		hint := fmt.Sprintf("the solver was told that the driver supports CUDA %s; these packages need a newer driver", s.CUDA())
		return hinted.Wrap(failure, hint)
	}
	return failure
}

func (s *Solver) conda(ctx context.Context, request *plan.CondaRequest) (*plan.Plan, error) {
	t, err := s.condaTool()
	if err != nil {
		return nil, err
	}
	if len(request.Specs) == 0 {
		return s.lookUp(ctx, t, request.Pins)
	}
	dir, err := os.MkdirTemp("", "archscan-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	specs := request.Specs
	if !s.options.Python.IsZero() && !slices.ContainsFunc(specs, func(spec string) bool { return CondaName(spec) == "python" }) {
		specs = append(slices.Clone(specs), "python="+s.options.Python.String())
	}
	out, err := s.runConda(ctx, t, []string{"create", "--dry-run", "--yes", "-p", filepath.Join(dir, "env")}, request.Channels, specs)
	if err != nil {
		return nil, err
	}
	p, err := plan.ParseReport(out.stdout)
	if err != nil || out.err != nil {
		return nil, s.condaFailure(t, out, err)
	}
	p.Notes = append(p.Notes, fmt.Sprintf("Solved by %s for %s and a driver that supports CUDA %s.", t.name, s.options.Platform.OrLocal().Subdir(), s.CUDA()))
	return p, nil
}

// CondaName returns the package that a match spec names.
func CondaName(spec string) string {
	spec, _, _ = strings.Cut(strings.TrimSpace(spec), "[")
	if _, after, found := strings.Cut(spec, "::"); found {
		spec = after
	}
	return strings.ToLower(spec[:strings.IndexAny(spec+" ", " =<>!~")])
}

// Search lists the conda builds that match a spec, in no order.
func (s *Solver) Search(ctx context.Context, spec string) ([]plan.Artifact, error) {
	found, err := s.remembered([]string{"search", spec}, func() (*plan.Plan, error) {
		t, err := s.condaTool()
		if err != nil {
			return nil, err
		}
		found, err := s.search(ctx, t, nil, spec)
		return &plan.Plan{Artifacts: found}, err
	})
	if err != nil {
		return nil, err
	}
	return found.Artifacts, nil
}

func (s *Solver) search(ctx context.Context, t tool, channels []string, specs ...string) ([]plan.Artifact, error) {
	// micromamba's search does not load a channel that only a spec names.
	if channel, _, named := strings.Cut(specs[0], "::"); named && t.name != "conda" {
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

// pythonOf returns the Python that a conda environment will have, or zero.
func pythonOf(answer *plan.Plan, request *plan.CondaRequest) arch.Version {
	python, _ := answer.Find("python")
	if i := slices.IndexFunc(request.Pins, func(pin plan.Pin) bool { return pin.Name == "python" }); i >= 0 {
		python.Version = request.Pins[i].Version
	}
	version, _ := arch.ParseVersion(python.Version)
	return version
}

// providedByConda names what pip would find installed, and so would not pull in a second time.
func providedByConda(answer *plan.Plan, request *plan.PipRequest) (names []string) {
	for _, a := range answer.Artifacts {
		name := inventory.NormalName(a.Name)
		// The packages with GPU code that have another name under pip.
		name = cmp.Or(map[string]string{"pytorch": "torch", "py-xgboost": "xgboost", "tensorflow-base": "tensorflow", "torchtriton": "triton"}[name], name)
		pinned := slices.ContainsFunc(request.Requirements, func(req plan.Requirement) bool {
			return inventory.NormalName(req.Name) == name && req.Line != req.Name
		})
		if !pinned {
			names = append(names, name)
		}
	}
	return names
}
