package find

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
)

// pip has the solver name each version in turn, by ruling out those already tried. That way only versions
// that can be installed come up, in the solver's own order and from the user's own indexes.
func (s *search) pip(ctx context.Context) error {
	parsed, err := plan.FromSpecs([]string{s.Spec}, nil, plan.Selection{})
	if err != nil || parsed.Pip == nil || len(parsed.Pip.Requirements) != 1 || strings.Contains(parsed.Pip.Requirements[0].Line, "://") {
		return errors.New("--pip needs the name of a package, with a range of versions if you like, such as 'torch<2.9'")
	}
	requirement := parsed.Pip.Requirements[0]
	s.result.Name = requirement.Name
	solve := func(constraints []string) (*plan.Plan, error) {
		return s.solver.Resolve(ctx, &plan.Plan{Pip: &plan.PipRequest{Requirements: []plan.Requirement{requirement}, Constraints: constraints}})
	}
	var tried []string
	for {
		p, err := solve(tried)
		if solver.IsUnsatisfiable(err) && len(tried) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		root, found := p.Find(requirement.Name)
		switch {
		case !found && len(tried) == 0:
			return noWheel(requirement, p)
		case !found:
			return nil
		case slices.Contains(s.versions, root.Version):
			return stop("the solver offered " + root.Version + " again, so older versions were not seen; narrow the spec, or try another --solver")
		}
		if err := s.admit(root.Version); err != nil {
			return err
		}
		attempt, err := s.try(ctx, p, s.withoutFailed, func(pins []string) (*plan.Plan, error) {
			other, err := solve(append(slices.Clone(pins), requirement.Name+"=="+root.Version))
			if err != nil || len(other.Skipped) > len(p.Skipped) {
				return nil, err
			}
			return other, nil
		})
		if attempt.Outcome == Runs {
			s.result.Install = s.solver.PipCommand(append([]string{withExtras(requirement) + "==" + root.Version}, attempt.Pins...))
		}
		if err != nil || attempt.Outcome == Runs {
			return err
		}
		tried = append(tried, requirement.Name+"!="+root.Version)
	}
}

func noWheel(requirement plan.Requirement, p *plan.Plan) error {
	if i := slices.IndexFunc(p.Skipped, func(s plan.Skipped) bool { return sameName(s.Name, requirement.Name) }); i >= 0 {
		return fmt.Errorf("%s: %s", requirement.Line, p.Skipped[i].Reason)
	}
	return fmt.Errorf("%s would install nothing here", requirement.Line)
}

// withExtras returns the part of a requirement before its versions.
func withExtras(requirement plan.Requirement) string {
	if rest := strings.TrimSpace(strings.TrimPrefix(requirement.Line, requirement.Name)); strings.HasPrefix(rest, "[") {
		return requirement.Name + rest[:strings.Index(rest, "]")+1]
	}
	return requirement.Name
}
