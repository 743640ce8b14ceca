package solver

import (
	"context"
	"errors"
	"slices"

	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
)

// lookUpWheels finds the file of each requirement by itself, many in one run of the tool. The tool stops at the first
// that it cannot find. Those before it then wait for a last run, so that none is looked up again for each missing one.
func (s *Solver) lookUpWheels(ctx context.Context, t tool, request wheelRequest) (*plan.Plan, error) {
	result := &plan.Plan{}
	for waiting := request.Requirements; len(waiting) > 0; {
		request.Requirements, waiting = oneOfEachName(waiting)
		for len(request.Requirements) > 0 {
			batch := request.Requirements
			p, err := s.solveWheels(ctx, t, request)
			if err == nil {
				result.Add(onlyLockedFiles(p, batch))
				result.Add(unanswered(batch, p, t))
				break
			}
			failure, ok := errors.AsType[*Error](err)
			if !ok || !failure.Unsatisfiable && len(result.Artifacts) == 0 {
				return nil, err
			}
			name := unavailableIn(failure.whole)
			i := slices.IndexFunc(batch, func(req plan.Requirement) bool { return spec.NormalName(req.Name) == name })
			switch {
			case !failure.Unsatisfiable, len(batch) == 1 && i < 0:
				result.Add(skipAll(batch, failure.Message))
				request.Requirements = nil
			case i >= 0:
				result.Skipped = append(result.Skipped, s.withoutWheel(batch[i].Name, spec.ParsePip(batch[i].Line).Pinned(), failure))
				waiting, request.Requirements = append(waiting, batch[:i]...), batch[i+1:]
			default:
				// The message names no package, so halving must find it.
				half := len(batch) / 2
				first := request
				first.Requirements = batch[:half]
				if p, err = s.lookUpWheels(ctx, t, first); err != nil {
					return nil, err
				}
				result.Add(p)
				request.Requirements = batch[half:]
			}
		}
	}
	result.Notes = slices.Compact(result.Notes)
	return result, nil
}

// oneOfEachName holds back the further versions of a package, which two lists in one paste may have.
func oneOfEachName(requirements []plan.Requirement) (first, further []plan.Requirement) {
	seen := map[string]bool{}
	for _, req := range requirements {
		if name := spec.NormalName(req.Name); seen[name] {
			further = append(further, req)
		} else {
			first, seen[name] = append(first, req), true
		}
	}
	return first, further
}

// onlyLockedFiles skips a file that has the right name and version, but none of the hashes that a lock allows.
func onlyLockedFiles(p *plan.Plan, requirements []plan.Requirement) *plan.Plan {
	allowed := map[string][]string{}
	for _, req := range requirements {
		allowed[spec.NormalName(req.Name)] = req.Hashes
	}
	checked := &plan.Plan{Skipped: p.Skipped, Notes: p.Notes}
	for _, a := range p.Artifacts {
		hashes := allowed[spec.NormalName(a.Name)]
		if a.SHA256 == "" && len(hashes) == 1 {
			a.SHA256 = hashes[0]
		}
		if len(hashes) > 0 && a.SHA256 != "" && !slices.Contains(hashes, a.SHA256) {
			checked.Skipped = append(checked.Skipped, plan.Skipped{
				Name: a.Name, Version: a.Version, Reason: "the index offers " + plan.FileName(a.URL) +
					", whose hash is not in the lock file",
				Hint: "name the index that it was locked from with --index-url, or lock again",
			})
		} else {
			checked.Artifacts = append(checked.Artifacts, a)
		}
	}
	return checked
}
