package fix

import (
	"context"
	"maps"
	"slices"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// after returns the state that a solution leads to.
func (f *fitting) after(solution *plan.Plan) *state {
	laid := newState(f.overlay(solution, nil))
	wanted := f.now.below(lists.Filter(f.now.keys(), f.now.isRoot)...)
	stays := func(key string) bool { return f.now.isRoot(key) || !wanted[key] }
	seeds := append([]string{keyOf(f.candidate.Artifact), condaPython}, lists.Filter(f.now.keys(), stays)...)
	// All of the solution stays, since uv never says what a package needs, and conda does not for one that it has cached.
	seeds = append(seeds, lists.Map(solution.Artifacts, keyOf)...)
	needed, members := laid.below(seeds...), maps.Clone(laid.members)
	going := f.removable(laid, needed)
	maps.DeleteFunc(members, func(key string, _ member) bool { return !needed[key] && going[key] })
	return newState(members)
}

// removable returns the members that have to go if they are not needed. pip leaves the others in an environment, and the user
// may import them.
func (f *fitting) removable(laid *state, needed set) set {
	staysHarmlessly := func(key string) bool {
		// Siblings install the same files.
		isAdded := func(name string) bool { return f.differs(laid, trial.Key(inventory.Pip, name)) }
		lacks := func(other string) bool { return other == f.subject && !laid.has(other) || !laid.suits(key, other) }
		return needed[key] || !f.failing[key] && !slices.ContainsFunc(f.Siblings(laid.members[key].Name), isAdded) &&
			!slices.ContainsFunc(laid.needed(key), lacks)
	}
	keys := laid.keys()
	if f.setup.Form == Installed && f.candidate.Kind != inventory.Conda {
		keys = slices.DeleteFunc(keys, staysHarmlessly)
	}
	return laid.above(keys...)
}

// candidateIn describes a later state for a trial. What changed counts, and so does all that the candidate needs.
func (f *fitting) candidateIn(later *state, solution *plan.Plan) trial.Candidate {
	c := trial.Candidate{Name: f.candidate.Name, Plan: &plan.Plan{}, Known: map[string]inventory.Package{}, Aside: map[string]bool{}}
	c.Prefix, c.Layouts, c.Excused, c.MayLackCode = f.setup.prefix, map[string]*local.Layout{}, f.excused, f.excused != nil
	if c.Excused == nil {
		c.Excused = f.excuses(nil)
	}
	neededBefore, neededAfter := f.now.below(f.subject), later.below(keyOf(f.candidate.Artifact))
	for _, key := range later.keys() {
		m := later.members[key]
		// The candidate goes first, so that it is the one that its name finds.
		c.Plan.Artifacts = append(c.Plan.Artifacts, m.Artifact)
		if last := len(c.Plan.Artifacts) - 1; key == keyOf(f.candidate.Artifact) {
			c.Plan.Artifacts[0], c.Plan.Artifacts[last] = c.Plan.Artifacts[last], c.Plan.Artifacts[0]
		}
		if !f.differs(later, key) {
			c.Known[key], c.Aside[key] = later.asPackage(key), !neededBefore[key] && !neededAfter[key]
			c.Layouts[key] = m.layout
		}
	}
	for _, skipped := range solution.Skipped {
		if !f.now.has(trial.Key(f.candidate.Kind, skipped.Name)) {
			c.Plan.Skipped = append(c.Plan.Skipped, skipped)
		}
	}
	return c
}

// settle completes a state that has passed its trial: it adds what the scans found, and marks what the command must name.
func (f *fitting) settle(ctx context.Context, later *state, solution *plan.Plan) (*state, error) {
	members, dependents := maps.Clone(later.members), f.now.above(f.subject)
	for _, key := range later.keys() {
		m := members[key]
		pinned := slices.ContainsFunc(f.pins, func(pin string) bool { return spec.SameName(spec.ParsePip(pin).Name, m.Name) })
		if !f.differs(later, key) && !pinned {
			continue
		}
		if f.differs(later, key) {
			m.learn(f.Scanned(m.Artifact))
		}
		matters := len(m.files) > 0 || f.now.has(key) && f.setup.Form != Request
		// An installer moves what a package needs, but not what needs it.
		m.named = m.named || pinned || f.roots[key] || dependents[key] && f.setup.Form != Request
		if !m.named && matters {
			implied, err := f.isImplied(ctx, later, solution, m)
			if err != nil {
				return nil, err
			}
			if m.named = !implied; m.named && m.Kind == inventory.Pip {
				f.pins = append(slices.Clone(f.pins), m.Name+"=="+m.Version) // That may settle the next.
			}
		}
		if m.named && f.setup.Form == Request {
			m.requested, m.line = true, m.pin()
		}
		members[key] = m
	}
	return newState(members), nil
}

// isImplied reports whether the rest of a solution allows no other version of a member. uv's answers do not
// say what a package requires, so then the solver is asked.
func (f *fitting) isImplied(ctx context.Context, later *state, solution *plan.Plan, m member) (bool, error) {
	if m.Kind == inventory.Conda || hasDependencies(solution.Artifacts) {
		return later.isPinned(keyOf(m.Artifact)), nil
	}
	request := f.request()
	request.Pip.Constraints = append(request.Pip.Constraints, m.Name+"!="+m.Version)
	other, err := f.Solve(ctx, request)
	if solver.IsUnsatisfiable(err) {
		return true, nil
	}
	return err == nil && len(other.Skipped) > len(solution.Skipped), err
}
