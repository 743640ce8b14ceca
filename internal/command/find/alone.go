package find

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// alone is the subject of a search with no other package to make room for.
type alone struct {
	*trial.Trier
	online *source.Online
	query  Query
	result *Result
}

// accepting returns a candidate that becomes the answer if it runs, with a command that starts with these words.
func (a alone) accepting(p *plan.Plan, command ...[]string) trial.Candidate {
	return trial.Candidate{Plan: p, Name: a.result.Name, Accept: func(attempt trial.Attempt) error {
		a.result.Found, a.result.Install = &attempt, trial.CommandLine(command...)
		return nil
	}}
}

// wheel is a package of pip's.
type wheel struct {
	alone
	requirement plan.Requirement
}

func newWheel(a alone, line string) (wheel, error) {
	parsed, err := plan.FromSpecs([]string{line}, nil, plan.Selection{})
	isOne := err == nil && parsed.Pip != nil && len(parsed.Pip.Requirements) == 1
	if !isOne || strings.Contains(parsed.Pip.Requirements[0].Line, "://") {
		return wheel{}, errors.New("--pip needs the name of a package, with a range of versions if you like, such as 'torch<2.9'")
	}
	a.result.Name = parsed.Pip.Requirements[0].Name
	return wheel{a, parsed.Pip.Requirements[0]}, nil
}

func (w wheel) request(constraints ...string) *plan.PipRequest {
	return &plan.PipRequest{Requirements: []plan.Requirement{w.requirement}, Constraints: constraints}
}

// Routes has the solver name each version together with its dependencies, so that one run serves to list it and to fit it.
func (w wheel) Routes(ctx context.Context) ([]*trial.Route, error) {
	if err := w.checkHasWheel(ctx); err != nil {
		return nil, err
	}
	request := w.request()
	var last *trial.Offer
	more := func() (_ *trial.Offer, err error) {
		counts := func(skipped plan.Skipped) bool { return !w.Ignores(skipped.Name) }
		if last != nil && w.Tried[len(w.Tried)-1].Outcome == trial.NotAssessed && slices.ContainsFunc(last.Solved.Skipped, counts) {
			// An older version would end the same way.
			return nil, trial.Stop("part of it cannot be assessed; if that part has no GPU code, name it with --ignore")
		}
		last, err = w.NextWheel(ctx, request)
		return last, err
	}
	return []*trial.Route{{More: more}}, nil
}

func (w wheel) checkHasWheel(ctx context.Context) error {
	p, err := w.Solve(ctx, &plan.Plan{Pip: w.request()})
	if err != nil {
		return err
	}
	if _, found := p.Find(w.requirement.Name); found {
		return nil
	}
	if i := slices.IndexFunc(p.Skipped, func(s plan.Skipped) bool { return spec.SameName(s.Name, w.requirement.Name) }); i >= 0 {
		return w.withoutWheel(p.Skipped[i])
	}
	return fmt.Errorf("%s would install nothing here", w.requirement.Line)
}

// withoutWheel names the ways that are left for a package that the solver set aside.
func (w wheel) withoutWheel(skipped plan.Skipped) error {
	name, inConda := w.requirement.Name, "`"+w.query.again(inventory.Conda, w.requirement.Name)+"`"
	if skipped.NoWheel && trial.IsNamedAsClosed(name) {
		return hinted.New(name+": no wheel of this name was found", "it is the name of a vendor's library; for its conda package, run "+inConda)
	}
	var ways []string
	if skipped.NoWheel && w.query.IsBare {
		ways = append(ways, "if it is a conda package, run "+inConda)
	}
	recipes := advice.WithoutWheel(inventory.Problem{Package: name, NoWheel: skipped.NoWheel}, &inventory.Inventory{}, w.Targets)
	return hinted.Wrap(fmt.Errorf("%s: %s", w.requirement.Line, skipped.Reason), strings.Join(append(ways, words.Strings(recipes)...), "; "))
}

func (w wheel) Fit(ctx context.Context, offer trial.Offer, pins []string, _ bool) (_ trial.Candidate, err error) {
	p, name := offer.Solved, w.requirement.Name
	if len(pins) > 0 {
		request := w.request(append(slices.Clone(pins), name+"=="+offer.Version)...)
		if p, err = w.Solve(ctx, &plan.Plan{Pip: request}); err != nil {
			return trial.Candidate{}, err
		}
	}
	if len(p.Skipped) > len(offer.Solved.Skipped) {
		return trial.Candidate{}, solver.Unsatisfiable("no other version of a dependency has a wheel")
	}
	install := []string{"pip", "install", name + offer.Extras + "==" + offer.Version}
	if tool, _ := w.online.Solver.Installers(nil); tool == "uv" {
		install = slices.Insert(install, 0, tool)
	}
	return w.accepting(p, install, pins, w.online.Solver.IndexArguments(nil)), nil
}

// condaPackage is a package of conda's, as a match spec names it.
type condaPackage struct {
	alone
	line string
}

func (c condaPackage) Routes(ctx context.Context) ([]*trial.Route, error) {
	python := cmp.Or(c.online.Selection.Python.Version, c.online.Solver.LocalPython())
	builds, err := c.Builds(ctx, nil, c.line, python)
	if err == nil && len(builds) == 0 {
		err = hinted.Wrap(&solver.Error{Message: "no conda package matches " + fetch.RedactText(c.line)},
			"check the name, or name its channel with --channel")
	}
	return []*trial.Route{{Queue: builds}}, err
}

func (c condaPackage) Fit(ctx context.Context, offer trial.Offer, pins []string, _ bool) (trial.Candidate, error) {
	request := &plan.CondaRequest{Specs: append([]string{offer.Name + "=" + offer.Version + "=" + offer.Build}, pins...)}
	if channel := spec.ParseConda(c.line).Channel; fetch.IsURL(channel) {
		request.Channels = []string{channel} // micromamba matches nothing to a spec whose address holds a token
	} else if channel != "" {
		request.Specs[0] = channel + "::" + request.Specs[0]
	}
	p, err := c.Solve(ctx, &plan.Plan{Conda: request})
	_, tool := c.online.Solver.Installers(nil)
	return c.accepting(p, []string{tool, "install"}, c.online.Solver.ChannelArguments(request.Channels), request.Specs), err
}
