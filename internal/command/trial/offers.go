package trial

import (
	"cmp"
	"context"
	"slices"
	"strconv"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
)

// Offer is a version and build to try.
type Offer struct {
	plan.Artifact
	// Extras are those to ask for, with their brackets.
	Extras string
	// Solved is the solver's answer that named it, if it is a wheel.
	Solved *plan.Plan
}

// Route is the offers in one direction, nearest first.
type Route struct {
	Queue []Offer
	// More, unless nil, returns the next offer once the queue is empty, or nil at the end.
	More func() (*Offer, error)
}

// NextWheel has the solver name the next version of a request's one requirement, and then rules that out in the request.
// That way only versions that can be installed come up, in the solver's order and from the user's own indexes.
// It returns nil after the last.
func (t *Trier) NextWheel(ctx context.Context, request *plan.PipRequest) (*Offer, error) {
	t.show("Listing the versions of " + request.Requirements[0].Name)
	p, err := t.Solve(ctx, &plan.Plan{Pip: request})
	if solver.IsUnsatisfiable(err) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	wanted := request.Requirements[0]
	a, found := p.Find(wanted.Name)
	if !found {
		return nil, nil
	}
	exclusion := wanted.Name + "!=" + a.Version
	if slices.Contains(request.Constraints, exclusion) {
		return nil, Stop("the solver offered " + a.Version + " again, so older versions of " + a.Name + " were not seen; try another --solver")
	}
	request.Constraints = append(request.Constraints, exclusion)
	return &Offer{Artifact: a, Extras: spec.ParsePip(wanted.Line).Extras, Solved: p}, nil
}

// Builds lists the conda builds that match a spec, newest first. Among equals, those for a Python come first.
func (t *Trier) Builds(ctx context.Context, channels []string, wanted string, python arch.Version) (offers []Offer, err error) {
	t.show("Listing the versions of " + spec.CondaName(wanted))
	builds, err := t.Solver.SearchIn(ctx, channels, wanted)
	if err != nil {
		return nil, err
	}
	builds = slices.DeleteFunc(builds, func(a plan.Artifact) bool { return a.Name != spec.CondaName(wanted) })
	preference := func(build plan.Artifact) int {
		const best = 1 << 10
		if minor := PythonOf(build); minor != python.Minor {
			return minor
		}
		return best
	}
	slices.SortStableFunc(builds, func(a, b plan.Artifact) int {
		return cmp.Or(spec.Compare(spec.Conda, b.Version, a.Version), cmp.Compare(b.BuildNumber, a.BuildNumber),
			cmp.Compare(preference(b), preference(a)), cmp.Compare(b.Build, a.Build))
	})
	for _, build := range slices.CompactFunc(builds, func(a, b plan.Artifact) bool { return a.Label() == b.Label() }) {
		offers = append(offers, Offer{Artifact: build})
	}
	return offers, nil
}

var (
	pythonTag = lazy.Regexp(`py3\.?(\d+)`)
	// What is left of a build string without these names its variant, such as cuda129_mkl.
	buildNoise = lazy.Regexp(`py3\.?\d+|h[0-9a-f]{7}|(^|_)\d+\b|_\d+_`)
)

// PythonOf returns the minor version of the Python in a build string, or 0.
func PythonOf(a plan.Artifact) (minor int) {
	if match := pythonTag().FindStringSubmatch(a.Build); match != nil {
		minor, _ = strconv.Atoi(match[1])
	}
	return minor
}

// variantOf is the same for builds that differ only in Python and in how often they were rebuilt.
func variantOf(a plan.Artifact) string {
	key := a.Name + " " + a.Version + " " + buildNoise().ReplaceAllString(a.Build, "")
	for _, line := range a.Depends {
		if name := spec.CondaName(line); name == "cuda-version" || name == "cudatoolkit" {
			key += " " + line
		}
	}
	return key
}

// costlyRebuild is the size past which a search that may guess does not try an earlier rebuild of a conda variant that failed.
// A rebuild seldom changes what a package runs on.
const costlyRebuild = 100e6

// triedBuild is a build that was judged, with the size of what had to be read for it.
type triedBuild struct {
	plan.Artifact
	cost int64
}

// spare reports whether a conda build needs no trial. That costs nothing, so it does not count against the limit.
func (w *walk) spare(offer Offer) bool {
	variant := variantOf(offer.Artifact)
	earlier, seen := w.variants[variant]
	forOtherPython := PythonOf(earlier.Artifact) != PythonOf(offer.Artifact) && earlier.BuildNumber == offer.BuildNumber
	switch {
	case seen && (IsCPUBuild(offer.Artifact) || forOtherPython):
		return true
	case IsCPUBuild(offer.Artifact):
		w.record(offer, Attempt{Outcome: NoGPUCode, Cause: CPUBuild})
	case w.MayGuess && earlier.cost > costlyRebuild:
		w.record(offer, Attempt{Outcome: NotTried, Cause: EarlierBuild})
	default:
		return false
	}
	w.variants[variant] = triedBuild{offer.Artifact, earlier.cost}
	return true
}

// noteBuild remembers what a build has shown of its variant.
func (w *walk) noteBuild(offer Offer, attempt Attempt) {
	if attempt.Outcome == NotAssessed {
		return
	}
	cost := offer.Size
	if attempt.Culprit.Version == offer.Version {
		cost = max(cost, attempt.Culprit.Size)
	}
	w.variants[variantOf(offer.Artifact)] = triedBuild{offer.Artifact, cost}
}
