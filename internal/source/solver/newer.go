package solver

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// A solve takes only wheels. The user's own install takes the newest release that is allowed, and builds it if it has no wheel.

// NewerSources names those of some packages, in the answer to a plan, for which an install would not take the wheel that
// was found. pins are what the answer's packages ask of each other.
func (s *Solver) NewerSources(ctx context.Context, p, answer *plan.Plan, names, pins []string) (skipped []plan.Skipped) {
	if p.Pip == nil || p.Pip.NoDeps || p.Pip.PrefersWheels || len(p.Pip.UVSettings) > 0 || s.options.Config.Pip().PrefersWheels {
		return nil
	}
	pip, err := s.firstPipTool(true)
	if err != nil || pip.name != "pip" {
		return nil
	}
	s = s.forPlan(p)
	request := wheelRequest{PipRequest: *p.Pip, python: s.options.Python, seesSource: true}
	if p.Conda != nil {
		request.python = cmp.Or(request.python, pythonOf(answer, p.Conda))
	}
	request.NoDeps, request.Options = true, s.withIndexes(request.Options)
	for _, name := range names {
		a, _ := answer.Find(name)
		newer, isOpen := newerThan(a, p.Pip, pins)
		if !isOpen {
			continue
		}
		request.Requirements = []plan.Requirement{newer}
		found, err := s.remembered([]any{"newer", request.PipRequest}, func() (*plan.Plan, error) { return s.askForSource(ctx, pip, request, a) })
		if err == nil { // The index has just answered, or the run is offline and a note says so.
			skipped = append(skipped, found.Skipped...)
		}
	}
	return skipped
}

// newerThan asks for the later releases of a wheel that a request allows. isOpen is false if something pins it.
func newerThan(a plan.Artifact, request *plan.PipRequest, pins []string) (newer plan.Requirement, isOpen bool) {
	newer = plan.Requirement{Name: a.Name, Line: a.Name + ">" + spec.Public(a.Version)}
	lines := slices.Concat(pins, request.Constraints, request.Overrides)
	for _, req := range request.Requirements {
		if lines = append(lines, req.Line); spec.SameName(req.Name, a.Name) {
			newer.Index = req.Index
		}
	}
	for _, line := range lines {
		// One that does not admit the wheel has a marker that does not hold.
		switch asked := spec.ParsePip(line); {
		case !spec.SameName(asked.Name, a.Name) || !asked.Admits(a.Version):
		case asked.IsExact() || asked.URL != "":
			return newer, false
		case asked.Range != "":
			newer.Line += "," + strings.TrimSuffix(asked.Range, ",")
		}
	}
	// Such a line comes from a package's metadata.
	return newer, a.Kind == inventory.Pip && spec.ParsePip(newer.Line).IsValid() && !strings.Contains(newer.Line, "$")
}

// askForSource leaves the last word to pip. uv is faster, but says the same of a source release that no install would
// take, such as a yanked one.
func (s *Solver) askForSource(ctx context.Context, pip tool, request wheelRequest, a plan.Artifact) (*plan.Plan, error) {
	first, err := s.pipTool(request.PipRequest)
	if err != nil {
		return nil, err
	}
	isSource, err := s.stopsAtSource(ctx, first, request)
	if isSource && first.name != pip.name {
		isSource, err = s.stopsAtSource(ctx, pip, request)
	}
	if !isSource {
		return &plan.Plan{}, err
	}
	return &plan.Plan{Skipped: []plan.Skipped{{
		Name: a.Name, Reason: "a newer release than " + a.Version + " has no wheel that fits, so an install would build it from source",
		Hint: "ask for " + a.Name + "==" + a.Version + " to get the wheel that was checked",
	}}}, nil
}

// stopsAtSource reports whether a tool would have to build what is asked for.
func (s *Solver) stopsAtSource(ctx context.Context, t tool, request wheelRequest) (bool, error) {
	_, err := s.solveWheels(ctx, t, request)
	failure, _ := errors.AsType[*Error](err)
	switch {
	case failure != nil && usertext.ContainsAny(strings.Join(strings.Fields(failure.whole), " "), "it is source code", "no usable wheels"):
		return true, nil
	case IsUnsatisfiable(err):
		return false, nil
	}
	return false, err
}
