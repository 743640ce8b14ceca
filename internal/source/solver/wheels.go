package solver

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/usertext"
)

// wheelRequest is a request with what the solver adds to it.
type wheelRequest struct {
	plan.PipRequest
	python plan.Python
	// installed has the versions that are there already, by name. They stay if they suit whatever needs them.
	installed map[string]string
	// seesSource has pip choose among all releases. It still builds none.
	seesSource bool
}

func (r wheelRequest) isInstalled(req plan.Requirement) bool {
	return r.installed[spec.NormalName(req.Name)] != ""
}

// pipTool prefers uv, which is much faster, unless it would answer otherwise than pip: it reads none of
// pip's settings, and searches several indexes in another order.
func (s *Solver) pipTool(request plan.PipRequest) (tool, error) {
	isForUV := len(request.Overrides)+len(request.UVSettings) > 0
	isForPip := s.options.Config.Pip().AreSet() || s.options.Python.FreeThreaded || slices.ContainsFunc(request.Options, isPipOnly)
	return s.firstPipTool(isForPip && !isForUV)
}

func isPipOnly(option string) bool {
	return strings.HasPrefix(option, "--extra-index-url") || isReleaseOption(option)
}

func isReleaseOption(option string) bool {
	return strings.HasPrefix(option, "--all-releases") || strings.HasPrefix(option, "--only-final")
}

func (s *Solver) firstPipTool(prefersPip bool) (tool, error) {
	names := s.candidates("uv", "pip")
	if len(names) > 1 && prefersPip {
		names = []string{"pip", "uv"}
	}
	for _, name := range names {
		if t, found := onPath(name, name, name+"3"); found {
			return t, nil
		}
	}
	python, found := onPath("pip", "python3", "python")
	if found && slices.Contains(names, "pip") {
		return tool{"pip", append(python.command, "-m", "pip")}, nil
	}
	return tool{}, noTool(names, "a wheel's address")
}

// withIndexes adds the indexes that were named by flags to a request's options.
func (s *Solver) withIndexes(options []string) []string {
	options = slices.Clone(options)
	if s.options.Index != "" {
		options = slices.DeleteFunc(options, func(option string) bool { return strings.HasPrefix(option, "--index-url ") })
		options = append(options, "--index-url="+s.options.Index)
	}
	for _, address := range s.options.ExtraIndexes {
		options = append(options, "--extra-index-url="+address)
	}
	return options
}

// IndexArguments returns the arguments that make pip or uv look where a request with these options was solved.
func (s *Solver) IndexArguments(pipOptions []string) []string {
	return strings.Fields(strings.Join(s.withIndexes(pipOptions), " "))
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
	return spec.NormalName(strings.Join(match[1:], ""))
}

// pip solves for wheels.
func (s *Solver) pip(ctx context.Context, request wheelRequest) (*plan.Plan, error) {
	request.Options = s.withIndexes(request.Options)
	t, err := s.pipTool(request.PipRequest)
	if request.installed != nil {
		t, err = s.firstPipTool(true) // That is what conda runs.
	}
	if err != nil {
		return nil, err
	}
	switch {
	case request.NoDeps:
		return s.lookUpWheels(ctx, t, request)
	case request.MayBeFrozen:
		return s.solveFrozen(ctx, t, request)
	}
	return s.solveTogether(ctx, t, request)
}

// solveFrozen takes pins that may be an environment as it is, or requirements whose dependencies are still to come.
func (s *Solver) solveFrozen(ctx context.Context, t tool, request wheelRequest) (*plan.Plan, error) {
	alone := request
	alone.NoDeps = true
	listed, err := s.lookUpWheels(ctx, t, alone)
	if err != nil {
		return nil, err
	}
	request.Without = slices.Clone(request.Without)
	for _, skipped := range listed.Skipped {
		request.Without = append(request.Without, skipped.Name)
	}
	together, err := s.solveTogether(ctx, t, request)
	isRepeated := slices.ContainsFunc(listed.Skipped, func(skipped plan.Skipped) bool {
		_, hasOtherVersion := listed.Find(skipped.Name)
		return hasOtherVersion
	})
	switch {
	case IsUnsatisfiable(err), err == nil && isRepeated:
		listed.Notes = append(listed.Notes, "These versions cannot be installed together, "+
			"so each was looked up by itself, without its dependencies.")
		return listed, nil
	case err != nil:
		return nil, err
	}
	together.Skipped = append(together.Skipped, listed.Skipped...)
	return together, nil
}

// solveTogether sets a package aside if it has no wheel, and solves the rest again, so that it hides nothing.
func (s *Solver) solveTogether(ctx context.Context, t tool, request wheelRequest) (*plan.Plan, error) {
	request.Without = slices.Clone(request.Without)
	for i, name := range request.Without {
		request.Without[i] = spec.NormalName(name)
	}
	result := &plan.Plan{}
	for {
		request.Requirements = slices.DeleteFunc(slices.Clone(request.Requirements), func(req plan.Requirement) bool {
			return slices.Contains(request.Without, spec.NormalName(req.Name))
		})
		if len(request.Requirements) == 0 {
			return result, nil
		}
		p, err := s.solveWheels(ctx, t, request)
		if err == nil {
			result.Add(p)
			result.Add(unanswered(slices.DeleteFunc(request.Requirements, request.isInstalled), p, t))
			return result, nil
		}
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			return nil, err
		}
		name := unavailableIn(failure.whole)
		if !failure.Unsatisfiable || name == "" || slices.Contains(request.Without, name) {
			return nil, err
		}
		request.Without = append(request.Without, name)
		// uv looks for a package that is installed too. It does no harm if the index has none of that name.
		if request.installed[name] == "" || !strings.Contains(failure.whole, "was not found in") {
			result.Skipped = append(result.Skipped, s.withoutWheel(name, "", failure))
		}
	}
}

// withoutWheel words the common case itself, since a tool tells it as a conflict, or blames archscan's own options.
func (s *Solver) withoutWheel(name, version string, failure *Error) plan.Skipped {
	skipped := plan.Skipped{Name: name, Version: version, NoWheel: true}
	switch said := strings.Join(strings.Fields(failure.whole), " "); {
	case usertext.ContainsAny(said, "no usable wheels", "Wheels are required for", "it is source code"):
		skipped.Reason = "it has no wheel, and must be built from source"
	case strings.Contains(said, "(from versions: none)"):
		// pip says the same of a name that the index does not know.
		skipped.Reason = "pip finds no wheel of this name for " + s.options.Platform.OrLocal().Subdir() +
			", so it must be built from source, unless the name, index or Python is wrong"
	default:
		skipped.Reason, skipped.NoWheel = "no wheel fits, and source is never built. "+failure.Message, false
	}
	return skipped
}

// unanswered skips each requirement that always applies and is not in an answer.
func unanswered(requirements []plan.Requirement, answer *plan.Plan, t tool) *plan.Plan {
	answered := lists.Set(answer.Artifacts, func(a plan.Artifact) string { return spec.NormalName(a.Name) })
	for _, skipped := range answer.Skipped {
		answered[spec.NormalName(skipped.Name)] = true
	}
	return skipAll(slices.DeleteFunc(slices.Clone(requirements), func(req plan.Requirement) bool {
		return answered[spec.NormalName(req.Name)] || strings.Contains(req.Line, ";")
	}), t.name+" was asked for it, and left it out of its answer")
}

// solveWheels runs the tool once.
func (s *Solver) solveWheels(ctx context.Context, t tool, request wheelRequest) (*plan.Plan, error) {
	dir, err := os.MkdirTemp("", "archscan-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	solve := s.runPip
	if t.name == "uv" {
		solve = s.runUV
	}
	p, err := solve(ctx, t, dir, s.withLogins(request))
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return p, err
	}
	failure.Message = strings.ReplaceAll(failure.Message, dir+string(filepath.Separator), "")
	if t.name == "uv" && usertext.ContainsAny(failure.whole, "unexpected argument", "invalid value") {
		// This uv is too old to write pylock.toml, or does not know the platform.
		if pip, found := onPath("pip", "pip", "pip3"); found {
			return s.solveWheels(ctx, pip, request)
		}
	}
	return nil, err
}

// withLogins gives each index of a project the credentials that the project's own tool would find for it.
func (s *Solver) withLogins(request wheelRequest) wheelRequest {
	withLogin := func(address string) string {
		s.options.Config.Learn(address)
		return s.options.Config.WithProjectLogin(address)
	}
	request.Requirements, request.Indexes = slices.Clone(request.Requirements), slices.Clone(request.Indexes)
	request.Options = slices.Clone(request.Options)
	for i, req := range request.Requirements {
		s.options.Config.Learn(req.Line)
		request.Requirements[i].Index = withLogin(req.Index)
	}
	for i, address := range request.Indexes {
		request.Indexes[i] = withLogin(address)
	}
	for i, option := range request.Options {
		s.options.Config.Learn(option)
		if name, address, found := strings.Cut(option, " "); found {
			request.Options[i] = name + " " + withLogin(address)
		}
	}
	return request
}

// writeRequest puts a request in files, beside those of one tool: there nothing can become an option, and no password shows
// in the process list.
func writeRequest(dir string, request plan.PipRequest, files map[string]string) error {
	lines := slices.Clone(request.Options)
	for _, req := range request.Requirements {
		lines = append(lines, req.Line)
	}
	if len(request.Constraints) > 0 {
		lines = append(lines, "-c constraints.txt")
	}
	files["requirements.txt"], files["constraints.txt"] = strings.Join(lines, "\n"), strings.Join(request.Constraints, "\n")
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text+"\n"), 0o600); err != nil {
			return err
		}
	}
	return nil
}
