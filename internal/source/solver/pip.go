package solver

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
)

//go:embed sitecustomize.py
var pipHook string

// writeHook writes what sitecustomize.py reads, and the requirements.
func writeHook(dir string, request wheelRequest, markers map[string]string) error {
	pinned := map[string]string{}
	for _, req := range request.Requirements {
		if req.Index != "" {
			pinned[spec.NormalName(req.Name)] = req.Index
		}
	}
	request.Options = slices.Clone(request.Options)
	for _, address := range request.Indexes {
		request.Options = append(request.Options, "--extra-index-url "+address)
	}
	// pip has no overrides. As constraints they give the same answer, or none.
	request.Constraints = slices.Concat(request.Constraints, request.Overrides)
	settings, err := json.Marshal(map[string]any{
		"markers": markers, "without": request.Without, "installed": request.installed, "pinned": pinned, "first": request.Indexes,
		"sees_source": request.seesSource,
	})
	if err != nil {
		return err
	}
	return writeRequest(dir, request.PipRequest, map[string]string{"sitecustomize.py": pipHook, "settings.json": string(settings)})
}

func (s *Solver) runPip(ctx context.Context, t tool, dir string, request wheelRequest) (*plan.Plan, error) {
	args := []string{"install", "--dry-run", "--ignore-installed", "--only-binary", ":all:", "--quiet", "--no-input",
		"--disable-pip-version-check", "--report", "-", "-r", filepath.Join(dir, "requirements.txt")}
	if request.NoDeps {
		args = append(args, "--no-deps")
	}
	if s.options.Offline {
		return nil, refusal("pip cannot solve offline, and no earlier answer is in the cache", "run once without --offline")
	}
	markers, targetArgs := s.pipTarget(request.python)
	if len(targetArgs) > 0 {
		args = slices.Concat(args, targetArgs, []string{"--target", filepath.Join(dir, "target")})
	}
	if err := writeHook(dir, request, markers); err != nil {
		return nil, err
	}
	path := strings.TrimSuffix(dir+string(os.PathListSeparator)+s.options.Getenv("PYTHONPATH"), string(os.PathListSeparator))
	env := []string{"PYTHONPATH=" + path, "PYTHONUTF8=1", "PIP_REQUIRE_VIRTUALENV=0", "PIP_REQUIRE_HASHES=0", "PIP_USER=0"}
	// fast-deps reads metadata by ranges from an index that does not serve it by itself.
	out := s.run(ctx, t, env, append(slices.Clone(args), "--use-feature=fast-deps")...)
	if out.err != nil && usertext.ContainsAny(out.stderr, "invalid choice: 'fast-deps'", "lazy_wheel.py", "is invalid") {
		out = s.run(ctx, t, env, args...)
	}
	p, err := plan.ParseReport(out.stdout)
	if out.err != nil || err != nil {
		return nil, s.pipFailure(t, out)
	}
	var report struct{ Environment map[string]string }
	_ = json.Unmarshal([]byte(out.stdout), &report) // Without it there is nothing to compare.
	for name, want := range markers {
		if got, ok := report.Environment[name]; ok && got != want {
			return nil, refusal("this pip cannot solve for another platform or Python than its own", useUV)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "unsupported")); err == nil && request.choosesIndexes() {
		return nil, refusal("this pip cannot be told which index a package comes from", useUV)
	}
	if len(request.UVSettings) > 0 {
		p.Notes = append(p.Notes, "pip does not know all of the project's settings for uv. With uv on PATH, they apply.")
	}
	python := report.Environment["python_version"]
	if request.python.FreeThreaded {
		python = request.python.String()
	}
	p.Notes = append(p.Notes, s.solvedBy(t, python))
	return p, nil
}

const useUV = "install uv and pass --solver uv"

func (r wheelRequest) choosesIndexes() bool {
	return len(r.Indexes) > 0 || slices.ContainsFunc(r.Requirements, func(req plan.Requirement) bool { return req.Index != "" })
}

func (s *Solver) solvedBy(t tool, python string) string {
	if python != "" {
		python = " and Python " + python
	}
	return fmt.Sprintf("Solved by %s for %s%s, from wheels only.", t.name, s.options.Platform.OrLocal().Subdir(), python)
}

// pipTarget returns the markers and options for a platform or Python other than pip's own.
func (s *Solver) pipTarget(python plan.Python) (markers map[string]string, args []string) {
	markers = map[string]string{}
	if platform := s.options.Platform; platform.IsForeign() {
		markers = platform.Markers()
		tags := []string{platform.OS}
		switch platform.OS {
		case "osx":
			tags = []string{"macosx_14_0"}
		case "linux":
			tags = nil
			for glibc := plan.AssumedGlibc; glibc >= 5; glibc-- {
				tags = append(tags, fmt.Sprint("manylinux_2_", glibc))
			}
			tags = append(tags, "manylinux2014", "linux")
		}
		for _, tag := range tags {
			args = append(args, "--platform", tag+"_"+platform.WheelCPU())
		}
	}
	if !python.IsZero() {
		markers["python_version"], markers["python_full_version"] = python.Version.String(), python.Full()
		args = append(args, "--python-version", python.Full())
	}
	if python.FreeThreaded {
		args = append(args, "--abi", python.ABI())
	}
	return markers, args
}

func (s *Solver) pipFailure(t tool, out output) error {
	failure := s.failure(t, out.message())
	// pip ends with "No matching distribution" also when it could not reach the index.
	offTheNet := usertext.ContainsAny(out.stderr,
		"Retrying (Retry(total=0", "Could not fetch URL", "offline", "connectivity is disabled", "authentication credentials")
	failure.Unsatisfiable = !offTheNet && usertext.ContainsAny(out.stderr,
		"No matching distribution", "ResolutionImpossible", "No solution found", "requires a different Python",
		"source distributions is disabled")
	failure.noteCrash(t, out)
	if strings.Contains(out.stderr, "no such option") {
		return hinted.Wrap(failure, "a dry run needs pip 22.2 or newer; upgrade it, or install uv")
	}
	return failure
}
