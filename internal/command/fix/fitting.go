package fix

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// fitting works out what has to change for one candidate to take the place of a member.
//
// The solver is first asked for the candidate and for the roots that need it, and for nothing else: the rest of an
// environment often holds packages that no solver would accept. Whatever it then moved without need is held at
// its present version, and the roots above whatever it did have to move are added, until nothing is left to do.
type fitting struct {
	replacement
	candidate member
	// pins hold dependencies back, and loose lets roots move.
	pins  []string
	loose bool

	// roots are asked for. held stay as they are, and free may move.
	roots, held, free set
}

// mostRounds bounds the solves for one candidate. Each round holds, frees or adds at least one package.
const mostRounds = 60

func (r replacement) newFitting(candidate member, pins []string, loose bool) *fitting {
	f := &fitting{replacement: r, candidate: candidate, pins: pins, loose: loose, roots: set{}, held: set{}, free: set{}}
	for _, pin := range pins {
		f.free[trial.Key(candidate.Kind, spec.Parse(spec.Kind(candidate.Kind), pin).Name)] = true
	}
	for key := range f.now.below(f.subject) {
		if f.failing[key] && !f.now.isRoot(key) {
			f.free[key] = true
		}
	}
	f.addRootsAbove(f.subject)
	if f.setup.Form == Request {
		f.addRootsAbove(f.now.keys()...)
	}
	return f
}

func (f *fitting) solve(ctx context.Context) (*plan.Plan, error) {
	for range mostRounds {
		solution, err := f.Solve(ctx, f.request())
		if solver.IsUnsatisfiable(err) {
			if err := f.giveWay(ctx, err); err != nil {
				return nil, err
			}
			continue
		}
		if err != nil {
			return nil, err
		}
		if f.noteUnlisted(solution.Skipped) || f.hold(solution) || f.addRootsAbove(f.moved(solution)...) || f.takeBack(ctx, solution) {
			continue
		}
		return solution, f.check(solution)
	}
	return nil, solver.Unsatisfiable("it would move more packages than can be followed")
}

// takeBack binds a root again that was freed in vain, and that the solver then moved. It reports whether there was one.
func (f *fitting) takeBack(ctx context.Context, solution *plan.Plan) bool {
	for _, key := range f.moved(solution) {
		if !f.roots[key] || !f.free[key] {
			continue
		}
		delete(f.free, key)
		if _, err := f.Solve(ctx, f.request()); err == nil {
			return true
		}
		f.free[key] = true
	}
	return false
}

// stays reports whether the solver cannot be asked for a member, so that it is left as it is.
func (f *fitting) stays(key string) bool {
	return key != f.subject && (f.now.members[key].fixed || f.unlisted[key])
}

func (f *fitting) isHeldPython(key string) bool {
	return key == condaPython && !f.setup.Python.IsZero()
}

// leavesPythonOpen reports whether conda's Python is only the solver's choice, with no wheel that was chosen for it.
func (s *Setup) leavesPythonOpen() bool {
	hasWheels := slices.ContainsFunc(slices.Collect(maps.Values(s.members)), func(m member) bool { return m.Kind == inventory.Pip })
	return s.Form == Request && s.selection.Python.IsZero() && !s.members[condaPython].requested && !hasWheels
}

func (f *fitting) addRootsAbove(keys ...string) (added bool) {
	for key := range f.now.above(keys...) {
		underStaying := slices.ContainsFunc(f.now.neededBy[key], f.stays)
		isAsked := f.now.isRoot(key) || underStaying
		if isAsked && key != f.subject && f.now.members[key].Kind == f.candidate.Kind && !f.roots[key] {
			f.roots[key], added = true, true
		}
	}
	return added
}

// request is the question as it stands.
func (f *fitting) request() *plan.Plan {
	asked, limits := []string{f.candidate.pin()}, slices.Clone(f.pins)
	for _, key := range f.roots.sorted() {
		switch m := f.now.members[key]; {
		case f.stays(key), f.isHeldPython(key):
		case f.free[key]:
			asked = append(asked, m.Name+m.asked().Extras)
		case f.setup.Form == Request && m.line != "":
			asked = append(asked, m.line)
		default:
			asked = append(asked, m.pin())
		}
	}
	for _, key := range f.held.sorted() {
		if m := f.now.members[key]; !f.stays(key) && !f.roots[key] {
			m.line = "" // A constraint has no extras.
			limits = append(limits, m.pin())
		}
	}
	if m := f.now.members[f.keeps]; m.Kind == f.candidate.Kind && !f.stays(f.keeps) {
		m.line = ""
		limits = append(limits, m.pin())
	}
	if f.candidate.Kind == inventory.Conda {
		return &plan.Plan{Conda: &plan.CondaRequest{Channels: f.setup.channels, Specs: append(asked, limits...)}}
	}
	return &plan.Plan{Pip: f.pipRequest(asked, limits)}
}

func (f *fitting) pipRequest(asked, limits []string) *plan.PipRequest {
	request := f.setup.pip
	request.Requirements, request.Without = nil, slices.Clone(request.Without)
	for _, line := range asked {
		name := spec.ParsePip(line).Name
		index := f.now.members[trial.Key(inventory.Pip, name)].index
		request.Requirements = append(request.Requirements, plan.Requirement{Name: name, Line: line, Index: index})
	}
	request.Requirements[0].Index = f.candidate.index
	request.Constraints = slices.Concat(request.Constraints, limits)
	for _, key := range f.now.keys() {
		m := f.now.members[key]
		switch name := plan.PipName(m.Name); {
		case m.Kind == inventory.Pip && f.stays(key):
			request.Without = append(request.Without, m.Name)
		case m.Kind == inventory.Conda && f.setup.Form != Installed && !f.now.has(trial.Key(inventory.Pip, name)):
			request.Without = append(request.Without, name)
		}
	}
	return &request
}

// moved lists the members, apart from the subject, that have another version or build in a solution.
func (f *fitting) moved(solution *plan.Plan) (keys []string) {
	for _, a := range solution.Artifacts {
		key := keyOf(a)
		if m, present := f.now.members[key]; present && key != f.subject && !f.isHeldPython(key) && !f.stays(key) && !m.isSame(a) {
			keys = append(keys, key)
		}
	}
	return keys
}

// hold keeps in place what a solution moved only because the solver likes the newest, and reports whether there was any.
// A request has nothing installed to keep.
func (f *fitting) hold(solution *plan.Plan) bool {
	if f.setup.Form == Request {
		return false
	}
	moved := f.moved(solution)
	keep := set{}
	for _, key := range moved {
		if !f.free[key] && !f.held[key] {
			keep[key] = true
		}
	}
	for dropped := true; dropped && len(keep) > 0; {
		mixed := newState(f.overlay(solution, keep))
		dropped = false
		for key := range keep {
			refuses := func(dependent string) bool {
				return !keep[dependent] && f.differs(mixed, dependent) && !mixed.suits(dependent, key)
			}
			lacks := func(needed string) bool { return f.differs(mixed, needed) && !mixed.suits(key, needed) }
			if slices.ContainsFunc(mixed.neededBy[key], refuses) || slices.ContainsFunc(mixed.needed(key), lacks) {
				delete(keep, key)
				dropped = true
			}
		}
	}
	maps.Copy(f.held, keep)
	return len(keep) > 0
}

// differs reports whether a later state has a package that is new, of another version, or installed anew.
func (s *search) differs(later *state, key string) bool {
	before, present := s.now.members[key]
	return later.has(key) && (!present || !before.isSame(later.members[key].Artifact) || later.members[key].again && !before.again)
}

// overlay returns the members with a solution laid over them, except for those to keep.
func (f *fitting) overlay(solution *plan.Plan, keep set) map[string]member {
	members := maps.Clone(f.now.members)
	delete(members, f.subject)
	for _, a := range solution.Artifacts {
		key := keyOf(a)
		before, present := members[key]
		switch {
		case key == keyOf(f.candidate.Artifact):
			candidate := f.candidate
			candidate.Artifact = a
			members[key] = candidate
		case !present || !keep[key] && !f.stays(key) && !f.isHeldPython(key) && !before.isSame(a):
			before.Artifact, before.files, before.incomplete, before.layout = a, nil, false, nil
			members[key] = before
		}
	}
	return members
}

// check applies the conditions that the solver could not see.
func (f *fitting) check(solution *plan.Plan) error {
	if _, found := solution.Find(f.candidate.Name); !found {
		return solver.Unsatisfiable("the solver found no wheel for it")
	}
	after := newState(f.overlay(solution, nil))
	for _, key := range after.keys() {
		for _, needed := range after.needed(key) {
			unseen := f.stays(key) && f.differs(after, needed) || f.stays(needed) && f.differs(after, key)
			if unseen && !after.suits(key, needed) {
				return f.objection(after, key, needed)
			}
		}
	}
	// A CPU build fits any CUDA, so a solver likes it, and it fails on no GPU. It is no remedy.
	for _, key := range f.moved(solution) {
		if before := f.now.members[key]; len(before.files) > 0 && trial.IsCPUBuild(after.members[key].Artifact) {
			return solver.Unsatisfiable("it would replace " + before.Label() + " with a CPU build")
		}
	}
	dependents := f.now.above(f.subject)
	if !f.loose && slices.ContainsFunc(f.moved(solution), func(key string) bool { return dependents[key] }) {
		return trial.ErrBlocked
	}
	return nil
}

func (f *fitting) objection(after *state, key, needed string) error {
	wanted, staying := after.needs[key][needed][0], after.members[key]
	if !f.stays(key) {
		staying = after.members[needed]
	}
	return solver.Unsatisfiable(fmt.Sprintf("%s needs %s%s, and %s cannot be replaced from here",
		after.members[key].Name, wanted.Name, strings.ReplaceAll(wanted.Range, " ", ""), staying.Label()))
}
