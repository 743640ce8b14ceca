package fix

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// rangeFor joins what some members ask of another's version. Markers are not evaluated, so of the requirements that have
// one, only those that all agree on count.
func (s *state) rangeFor(key string, dependents []string) string {
	var ranges []string
	for _, dependent := range dependents {
		own := lists.Distinct(lists.Map(s.needs[dependent][key], func(r spec.Requirement) string { return r.Range }))
		if len(own) == 1 && own[0] != "" {
			ranges = append(ranges, own[0])
		}
	}
	return strings.Join(lists.Distinct(ranges), ",")
}

// ranged is a replacement by the versions in a range, newest first.
type ranged struct {
	replacement
	within string
}

func (r ranged) Routes(ctx context.Context) ([]*trial.Route, error) {
	m := r.now.members[r.subject]
	if r.only != nil {
		m.Name = r.only[0]
	}
	if m.Kind == inventory.Conda {
		route, err := r.versions(ctx, m, strings.TrimSpace(m.Name+" "+r.within))
		return []*trial.Route{&route}, err
	}
	request := r.setup.wheelsAlone(plan.Requirement{Name: m.Name, Line: m.Name + r.within, Index: m.index})
	more := func() (*trial.Offer, error) {
		offer, err := r.NextWheel(ctx, request)
		if offer != nil {
			offer.Extras = m.asked().Extras
		}
		return offer, err
	}
	return []*trial.Route{{More: more}}, nil
}

// renewal installs a member again, once its rivals for the same files are gone. No requirement changes, so it needs no solver.
type renewal struct {
	ranged
	rivals []string
}

func (r renewal) Fit(_ context.Context, offer trial.Offer, pins []string, _ bool) (trial.Candidate, error) {
	members := maps.Clone(r.now.members)
	maps.DeleteFunc(members, func(key string, _ member) bool { return slices.Contains(r.rivals, key) })
	m := members[r.subject]
	if len(pins) > 0 || !m.isSame(offer.Artifact) {
		return trial.Candidate{}, solver.Unsatisfiable("it is not the one that is installed")
	}
	depends := m.Depends
	m.Artifact, m.again, m.ousts = offer.Artifact, true, slices.Concat(m.ousts, r.rivals)
	m.Depends = depends
	members[r.subject] = m
	candidate := r.newFitting(m, nil, false).candidateIn(newState(members), &plan.Plan{})
	candidate.Accept = func(trial.Attempt) error {
		m.learn(r.Scanned(m.Artifact))
		members[r.subject] = m
		r.accept(newState(members))
		return nil
	}
	return candidate, nil
}
