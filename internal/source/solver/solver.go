// Package solver has the user's own pip, uv, micromamba, mamba or conda turn requests into files, by a dry run.
// Their mirrors, channels and credentials apply. Nothing is installed or built.
package solver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
)

// Options configures a Solver.
type Options struct {
	Getenv func(string) string
	Config *clientconf.Config
	// Store remembers answers for Offline runs. An online run always asks again.
	Store   *cache.Store
	Offline bool
	// Platform and Python are zero for this machine's.
	Platform plan.Platform
	Python   plan.Python
	// IsImplied marks a Platform that gives way to the one that a plan names.
	IsImplied bool
	// CUDA is the newest version that the targets' drivers support, or zero if none is known.
	CUDA arch.Version
	// Capabilities are those of the targets, from old to new.
	Capabilities []arch.Version
	// Channels come before a request's own.
	Channels []string
	// Index and ExtraIndexes are Python indexes. They override a request's own.
	Index        string
	ExtraIndexes []string
	// Tools names the programs to use, in place of the first that is found.
	Tools []string
	// Status, if set, is told what is being waited for, and "" once that is over.
	Status func(text string)
}

// Solver runs the tools.
type Solver struct {
	options Options
	// LocalPython returns the version of the Python on PATH, or zero.
	LocalPython func() arch.Version
	// LocalGlibc returns the version of this machine's glibc, or zero.
	LocalGlibc func() arch.Version
}

// Tools lists the programs that can solve.
func Tools() []string { return []string{"pip", "uv", "micromamba", "mamba", "conda"} }

// New returns a Solver. It looks for tools only when it needs them.
func New(options Options) (*Solver, error) {
	for _, name := range options.Tools {
		if !slices.Contains(Tools(), name) {
			return nil, fmt.Errorf("unknown solver %q; use pip, uv, micromamba, mamba or conda", name)
		}
	}
	for _, address := range append([]string{options.Index}, options.ExtraIndexes...) {
		if strings.ContainsAny(address, " \t\r\n") || strings.HasPrefix(address, "-") {
			return nil, fmt.Errorf("%q is not the address of an index", fetch.RedactText(address))
		}
	}
	return &Solver{options: options, LocalPython: sync.OnceValue(localPython), LocalGlibc: sync.OnceValue(localGlibc)}, nil
}

// Error is a request that has no answer.
type Error struct {
	// Message holds the tool's own words, without credentials.
	Message string
	// Unsatisfiable means that the tool worked, and found that no packages fit.
	Unsatisfiable bool

	// crashed means that the tool died, which says nothing of the packages or of the next request.
	crashed bool
	// whole is the message before it was abridged.
	whole string
}

func (e *Error) Error() string { return e.Message }

func refusal(message, hint string) error { return hinted.Wrap(&Error{Message: message}, hint) }

// Unsatisfiable returns the error for packages that do not fit, for a reason that no tool gave.
func Unsatisfiable(message string) error { return &Error{Message: message, Unsatisfiable: true} }

// IsUnsatisfiable reports whether err says that no packages fit, rather than that a tool or the network failed.
func IsUnsatisfiable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Unsatisfiable
}

// HasCrashed reports whether err says that the tool died on this request.
func HasCrashed(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.crashed
}

// Resolve returns the plan with its requests replaced by their answers.
func (s *Solver) Resolve(ctx context.Context, p *plan.Plan) (*plan.Plan, error) {
	result := &plan.Plan{}
	result.Add(p)
	if p.Conda == nil && p.Pip == nil {
		return result, nil
	}
	s = s.forPlan(p)
	answer, err := s.remembered([]any{p.Conda, p.Pip}, func() (*plan.Plan, error) { return s.solve(ctx, p) })
	if err != nil {
		return nil, err
	}
	result.Add(answer)
	if p.Conda != nil {
		for _, line := range p.Conda.Specs {
			result.Requested = append(result.Requested, spec.CondaName(line))
		}
	}
	if p.Pip != nil && !p.Pip.NoDeps {
		for _, req := range p.Pip.Requirements {
			result.Requested = append(result.Requested, req.Name)
		}
	}
	return result, nil
}

// forPlan returns a solver for the platform and Python that a plan names. Flags come before those.
func (s *Solver) forPlan(p *plan.Plan) *Solver {
	s = new(*s)
	if s.options.IsImplied || s.options.Platform.IsZero() {
		s.options.Platform = cmp.Or(p.Platform, s.options.Platform)
	}
	s.options.Python = cmp.Or(s.options.Python, p.Python)
	return s
}

func (s *Solver) solve(ctx context.Context, p *plan.Plan) (*plan.Plan, error) {
	if p.Conda == nil {
		return s.pip(ctx, wheelRequest{PipRequest: *p.Pip, python: s.options.Python})
	}
	answer, err := s.conda(ctx, p.Conda)
	if failure, ok := errors.AsType[*Error](err); ok && p.Pip != nil && p.Pip.NoDeps {
		// The rows of a list stand alone, so pip's can still be judged.
		answer, err = skipConda(p.Conda, failure.Message), nil
	}
	if err != nil || p.Pip == nil {
		return answer, err
	}
	request := wheelRequest{PipRequest: *p.Pip, python: cmp.Or(s.options.Python, pythonOf(answer, p.Conda))}
	wheels, err := s.pipAfterConda(ctx, request, answer)
	if failure, ok := errors.AsType[*Error](err); ok {
		// The conda half can still be judged.
		wheels, err = skipAll(request.Requirements, failure.Message), nil
	}
	if err != nil {
		return nil, err
	}
	answer.Add(wheels)
	return answer, nil
}

func skipConda(request *plan.CondaRequest, reason string) *plan.Plan {
	p := &plan.Plan{}
	for _, pin := range request.Pins {
		p.Skipped = append(p.Skipped, plan.Skipped{Name: pin.Name, Version: pin.Version, Reason: reason})
	}
	for _, line := range request.Specs {
		p.Skipped = append(p.Skipped, plan.Skipped{Name: spec.CondaName(line), Reason: reason})
	}
	return p
}

func skipAll(requirements []plan.Requirement, reason string) *plan.Plan {
	p := &plan.Plan{}
	for _, req := range requirements {
		p.Skipped = append(p.Skipped, plan.Skipped{Name: req.Name, Version: spec.ParsePip(req.Line).Pinned(), Reason: reason})
	}
	return p
}

// remembered asks, and keeps the answer without its credentials. Offline, an earlier answer comes first.
func (s *Solver) remembered(question any, ask func() (*plan.Plan, error)) (*plan.Plan, error) {
	o := s.options
	parts := []any{"solve", question, o.Platform.OrLocal(), o.Python.Version, s.CUDA(), o.Channels, o.Index, o.ExtraIndexes, o.Tools,
		o.Getenv("VIRTUAL_ENV"), o.Getenv("CONDA_PREFIX")}
	if o.Python.FreeThreaded {
		parts = append(parts, o.Python.ABI())
	}
	key, err := json.Marshal(parts)
	if err != nil {
		return nil, err
	}
	var kept plan.Plan
	if o.Offline && o.Store.Get(string(key), &kept) {
		kept.Notes = append(kept.Notes, "Offline: this is the solver's answer from an earlier run.")
		return &kept, nil
	}
	answer, err := ask()
	if err != nil {
		return nil, err
	}
	kept = plan.Plan{Skipped: answer.Skipped, Notes: answer.Notes}
	for _, a := range answer.Artifacts {
		a.URL, a.Fallbacks = fetch.Redact(a.URL), slices.Clone(a.Fallbacks)
		for i := range a.Fallbacks {
			a.Fallbacks[i] = fetch.Redact(a.Fallbacks[i])
		}
		kept.Artifacts = append(kept.Artifacts, a)
	}
	o.Store.Put(string(key), kept)
	return answer, nil
}
