package solver

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// assumedGlibc is the minor version of glibc on a Linux machine that is not this one.
const assumedGlibc = "35"

//go:embed sitecustomize.py
var pipHook string

// pipTool prefers uv, which is much faster, unless it would look in other places than pip: it reads none of
// pip's settings, and searches several indexes in another order.
func (s *Solver) pipTool(request plan.PipRequest) (tool, error) {
	names := s.candidates("uv", "pip")
	if len(names) > 1 && (s.options.Config.PipHasIndex() || slices.ContainsFunc(request.Options, func(o string) bool { return strings.HasPrefix(o, "--extra-index-url") })) {
		names = []string{"pip", "uv"}
	}
	for _, name := range names {
		if t, found := onPath(name, name, name+"3"); found {
			return t, nil
		}
	}
	if python, found := onPath("pip", "python3", "python"); found && slices.Contains(names, "pip") {
		return tool{"pip", append(python.command, "-m", "pip")}, nil
	}
	return tool{}, hinted.Wrap(&Error{Message: "found no " + strings.Join(names, " or ") + " to solve with"}, "put one on PATH, or check a lock file or a wheel's address")
}

func (s *Solver) indexOptions() (options []string) {
	if s.options.Index != "" {
		options = append(options, "--index-url="+s.options.Index)
	}
	for _, address := range s.options.ExtraIndexes {
		options = append(options, "--extra-index-url="+address)
	}
	return options
}

// unavailable finds the package that pip or uv has no wheel for.
var unavailable = sync.OnceValue(func() *regexp.Regexp {
	const name = `([A-Za-z0-9][\w.-]*)`
	return regexp.MustCompile(`No matching distribution found for ` + name + `|Wheels are required for .` + name +
		`|Because ` + name + ` was not found in|there (?:is no version|are no versions) of ` + name +
		`|` + name + `\S* (?:has|have) no (?:usable )?wheels|Failed to (?:download and )?build .` + name)
})

func unavailableIn(message string) string {
	match := unavailable().FindStringSubmatch(strings.Join(strings.Fields(message), " "))
	if match == nil {
		return ""
	}
	return inventory.NormalName(strings.Join(match[1:], ""))
}

// pip solves for wheels. A package that has none is set aside and the rest solved again, so that it hides nothing.
func (s *Solver) pip(ctx context.Context, request plan.PipRequest, python arch.Version) (*plan.Plan, error) {
	request.Options = slices.Concat(slices.DeleteFunc(slices.Clone(request.Options), func(option string) bool {
		return s.options.Index != "" && (strings.HasPrefix(option, "-i ") || strings.HasPrefix(option, "--index-url "))
	}), s.indexOptions())
	t, err := s.pipTool(request)
	if err != nil {
		return nil, err
	}
	request.Without = slices.Clone(request.Without)
	for i, name := range request.Without {
		request.Without[i] = inventory.NormalName(name)
	}
	result := &plan.Plan{}
	for {
		request.Requirements = slices.DeleteFunc(slices.Clone(request.Requirements), func(req plan.Requirement) bool {
			return slices.Contains(request.Without, inventory.NormalName(req.Name))
		})
		if len(request.Requirements) == 0 {
			return result, nil
		}
		p, err := s.solveWheels(ctx, t, request, python)
		if err == nil {
			result.Add(p)
			return result, nil
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			return nil, err
		}
		if pip, found := onPath("pip", "pip", "pip3"); found && t.name == "uv" && containsAny(failure.Message, "unexpected argument", "invalid value") {
			t = pip // This uv is too old to write pylock.toml, or does not know the platform.
			continue
		}
		name := unavailableIn(failure.Message)
		if !failure.Unsatisfiable || name == "" || slices.Contains(request.Without, name) {
			return nil, failure
		}
		request.Without = append(request.Without, name)
		result.Skipped = append(result.Skipped, plan.Skipped{Name: name, Reason: "no wheel fits, and source is never built. " + failure.Message})
	}
}

func (s *Solver) solveWheels(ctx context.Context, t tool, request plan.PipRequest, python arch.Version) (*plan.Plan, error) {
	dir, err := os.MkdirTemp("", "archscan-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	// Requirements go in a file: there none can become an option, and no password shows in the process list.
	lines := slices.Clone(request.Options)
	for _, req := range request.Requirements {
		lines = append(lines, req.Line)
	}
	if len(request.Constraints) > 0 {
		lines = append(lines, "-c constraints.txt")
	}
	s.options.Config.Learn(strings.Join(lines, "\n"))
	if err := writeFiles(dir, map[string]string{"requirements.txt": strings.Join(lines, "\n"), "constraints.txt": strings.Join(request.Constraints, "\n")}); err != nil {
		return nil, err
	}
	solve := s.runPip
	if t.name == "uv" {
		solve = s.runUV
	}
	p, err := solve(ctx, t, dir, request, python)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if failure, ok := errors.AsType[*Error](err); ok {
		failure.Message = strings.ReplaceAll(failure.Message, dir+string(filepath.Separator), "")
	}
	return p, err
}

func writeFiles(dir string, files map[string]string) error {
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}

func (s *Solver) runPip(ctx context.Context, t tool, dir string, request plan.PipRequest, python arch.Version) (*plan.Plan, error) {
	args := []string{"install", "--dry-run", "--ignore-installed", "--only-binary", ":all:", "--quiet", "--no-input",
		"--disable-pip-version-check", "--report", "-", "-r", filepath.Join(dir, "requirements.txt")}
	if request.NoDeps {
		args = append(args, "--no-deps")
	}
	if s.options.Offline {
		return nil, hinted.Wrap(&Error{Message: "pip cannot solve offline, and no earlier answer is in the cache"}, "run once without --offline")
	}
	markers, targetArgs := s.pipTarget(python)
	if len(targetArgs) > 0 {
		args = slices.Concat(args, targetArgs, []string{"--target", filepath.Join(dir, "target")})
	}
	settings, err := json.Marshal(map[string]any{"markers": markers, "without": request.Without})
	if err == nil {
		err = writeFiles(dir, map[string]string{"sitecustomize.py": pipHook, "settings.json": string(settings)})
	}
	if err != nil {
		return nil, err
	}
	path := strings.TrimSuffix(dir+string(os.PathListSeparator)+s.options.Getenv("PYTHONPATH"), string(os.PathListSeparator))
	env := []string{"PYTHONPATH=" + path, "PYTHONUTF8=1", "PIP_REQUIRE_VIRTUALENV=0", "PIP_REQUIRE_HASHES=0", "PIP_USER=0"}
	// fast-deps reads metadata by ranges from an index that does not serve it by itself.
	out := s.run(ctx, t, env, append(slices.Clone(args), "--use-feature=fast-deps")...)
	if out.err != nil && containsAny(out.stderr, "invalid choice: 'fast-deps'", "lazy_wheel.py", "is invalid") {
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
			return nil, hinted.Wrap(&Error{Message: "this pip cannot solve for another platform or Python than its own"}, "install uv and pass --solver uv")
		}
	}
	p.Notes = append(p.Notes, s.solvedBy(t, report.Environment["python_version"]))
	return p, nil
}

func (s *Solver) solvedBy(t tool, python string) string {
	if python != "" {
		python = " and Python " + python
	}
	return fmt.Sprintf("Solved by %s for %s%s, from wheels only.", t.name, s.options.Platform.OrLocal().Subdir(), python)
}

// pipTarget returns the markers and options for a platform or Python other than pip's own.
func (s *Solver) pipTarget(python arch.Version) (markers map[string]string, args []string) {
	markers = map[string]string{}
	if platform := s.options.Platform; platform.IsForeign() {
		markers = platform.Markers()
		tags := []string{platform.OS}
		switch platform.OS {
		case "osx":
			tags = []string{"macosx_14_0"}
		case "linux":
			tags = nil
			for glibc, _ := strconv.Atoi(assumedGlibc); glibc >= 5; glibc-- {
				tags = append(tags, "manylinux_2_"+strconv.Itoa(glibc))
			}
			tags = append(tags, "manylinux2014", "linux")
		}
		for _, tag := range tags {
			args = append(args, "--platform", tag+"_"+platform.WheelCPU())
		}
	}
	if !python.IsZero() {
		markers["python_version"], markers["python_full_version"] = python.String(), python.String()+plan.LatestPatch
		args = append(args, "--python-version", python.String()+plan.LatestPatch)
	}
	return markers, args
}

func (s *Solver) pipFailure(t tool, out output) error {
	failure := s.failure(t, out.message())
	// pip ends with "No matching distribution" also when it could not reach the index.
	offTheNet := containsAny(out.stderr, "Retrying (Retry(total=0", "Could not fetch URL", "offline", "connectivity is disabled", "authentication credentials")
	failure.Unsatisfiable = !offTheNet && containsAny(out.stderr, "No matching distribution", "ResolutionImpossible", "No solution found", "source distributions is disabled")
	if strings.Contains(out.stderr, "no such option") {
		return hinted.Wrap(failure, "a dry run needs pip 22.2 or newer; upgrade it, or install uv")
	}
	return failure
}
