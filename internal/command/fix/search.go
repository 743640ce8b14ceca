package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// search mends one package at a time. Each step leaves fewer that fail, and none that is new.
type search struct {
	*trial.Trier
	setup *Setup
	// now is the packages after the steps so far, and failing those of them that are still to be mended.
	now     *state
	failing set
	// unlisted has the members whose version the index or the channels lack, of those that were looked up.
	unlisted, lookedUp set
	// untried has a note for each member of which versions were left out.
	untried map[string]string
}

// mend returns the state in which one of some members is replaced by a version that runs, or nil.
func (s *search) mend(ctx context.Context, keys []string) (later *state, err error) {
	var subjects []trial.Subject
	for _, key := range keys {
		subjects = append(subjects, replacement{search: s, subject: key, accept: func(accepted *state) { later = accepted }})
	}
	_, err = s.Search(ctx, subjects...)
	return later, err
}

// replacement is a member as the subject of a search.
type replacement struct {
	*search
	subject string
	accept  func(*state)
	// only, unless nil, has the names to try in place of its own and its siblings.
	only []string
	// excused is as in a trial.Candidate. If it is nil, all that is broken now is excused.
	excused func(*inventory.LinkFault, inventory.Broken) bool
	// keeps is a member that must not move, and mostChanges bounds how many may. Either may be zero.
	keeps       string
	mostChanges int
}

func (r replacement) Fit(ctx context.Context, offer trial.Offer, pins []string, loose bool) (trial.Candidate, error) {
	// A vendor's library is numbered anew for each CUDA, so a bound on it says nothing of its sibling.
	isRenumbered := keyOf(offer.Artifact) != r.subject && r.isVendors(r.subject)
	if asked := r.now.members[r.subject].asked(); !loose && !isRenumbered && !asked.IsExact() && !asked.Admits(offer.Version) {
		return trial.Candidate{}, trial.ErrBlocked
	}
	f := r.newFitting(r.asMember(offer), pins, loose)
	solution, err := f.solve(ctx)
	if err != nil {
		return trial.Candidate{}, err
	}
	later := f.after(solution)
	if r.mostChanges > 0 && len(changesBetween(r.now, later)) > r.mostChanges {
		return trial.Candidate{}, solver.Unsatisfiable("it would change more packages than it mends")
	}
	candidate := f.candidateIn(later, solution)
	isKnown := candidate.Excused
	candidate.Excused = func(fault *inventory.LinkFault, b inventory.Broken) bool {
		return isKnown(fault, b) || r.excused == nil && r.awaitsSiblings(fault, f.candidate)
	}
	candidate.Accept = func(trial.Attempt) error {
		settled, err := f.settle(ctx, later, solution)
		if err == nil {
			r.accept(settled)
		}
		return err
	}
	return candidate, nil
}

func (r replacement) asMember(offer trial.Offer) member {
	before := r.now.members[r.subject]
	m := member{Artifact: offer.Artifact, named: true, requested: before.requested, replaces: before.replaces, index: before.index}
	if offer.Extras != "" {
		m.line = offer.Name + offer.Extras
	} else if extras := before.asked().Extras; extras != "" {
		m.line = offer.Name + extras
	}
	if keyOf(offer.Artifact) != r.subject && m.replaces == "" {
		m.replaces = before.Name
	}
	if sibling, isThere := r.now.members[keyOf(offer.Artifact)]; isThere && keyOf(offer.Artifact) != r.subject {
		// The two lie over each other, so the one that stays needs its files back.
		m.requested, m.replaces, m.again = m.requested || sibling.requested, "", true
		m.ousts = append(slices.Clone(sibling.ousts), r.subject)
	} else if before.isSame(offer.Artifact) {
		m.files, m.incomplete, m.layout = before.files, before.incomplete, before.layout // It is not read again.
	}
	return m
}

// Routes lead to the other builds of a member's version, then to its siblings, then to its own other versions.
func (r replacement) Routes(ctx context.Context) (routes []*trial.Route, err error) {
	m := r.now.members[r.subject]
	own := m.Name + m.asked().Extras
	names := append(r.Siblings(own), own)
	if r.only != nil {
		names = slices.Clone(r.only)
	}
	if r.isRequiredByName(r.subject) {
		names = slices.DeleteFunc(names, func(name string) bool { return spec.ParsePip(name).Name != m.Name })
	}
	for _, name := range names {
		known, err := r.versions(ctx, m, name)
		if err != nil {
			return nil, err
		}
		same, older, newer := &trial.Route{}, &trial.Route{More: known.More}, &trial.Route{}
		for _, offer := range known.Queue {
			switch order := compareReleases(offer.Artifact, m.Artifact); {
			case name == own && m.isSame(offer.Artifact):
			case order > 0:
				newer.Queue = append(newer.Queue, offer)
			case order == 0 && name == own:
				same.Queue = append(same.Queue, offer)
			default:
				older.Queue = append(older.Queue, offer)
			}
		}
		slices.SortStableFunc(newer.Queue, func(a, b trial.Offer) int { return compareReleases(a.Artifact, b.Artifact) })
		routes = slices.Insert(routes, 0, same)
		if name == own && r.isAhead(m) {
			routes = append(routes, newer, older)
		} else {
			routes = append(routes, older, newer)
		}
	}
	return routes, nil
}

// isRequiredByName reports whether a member would come back beside its sibling. What a plan has without being asked for it is
// required by something, even if its metadata does not show by what.
func (s *search) isRequiredByName(key string) bool {
	isSolved := s.setup.Form == Request || s.setup.Form == Project && s.setup.folder == ""
	return len(s.now.neededBy[key]) > 0 || isSolved && !s.now.members[key].requested
}

func compareReleases(a, b plan.Artifact) int {
	return spec.Compare(spec.Kind(a.Kind), spec.Public(a.Version), spec.Public(b.Version))
}

// isAhead reports whether a target is newer than all of a member's images, so that a newer version is the likelier cure.
func (s *search) isAhead(m member) bool {
	var newest arch.Capability
	for _, file := range m.files {
		for _, group := range file.AllGroups() {
			for _, image := range group.Images {
				if image.Arch.Compare(newest) > 0 {
					newest = image.Arch
				}
			}
		}
	}
	return slices.ContainsFunc(s.Targets, func(t arch.Target) bool {
		return vendors.Of(t.Vendor()).Packaging.OnlyGains || !newest.IsZero() && t.Capability.Compare(newest) > 0
	})
}

// isFit leaves out the candidates that need no trial.
func (s *search) isFit(m member, a plan.Artifact) bool {
	unfinished := spec.IsPreRelease(a.Version) && !spec.IsPreRelease(m.Version)
	return !s.isForOtherPython(a) && !unfinished && !trial.IsCPUBuild(a) && plainLabel().MatchString(a.Label())
}

func (s *search) isForOtherPython(a plan.Artifact) bool {
	python := trial.PythonOf(a)
	return python != 0 && !s.setup.Python.IsZero() && python != s.setup.Python.Version.Minor
}

// noteOtherPythons remembers the newest version that goes untried only because Python stays.
func (s *search) noteOtherPythons(m member, builds []trial.Offer) {
	fit := lists.Set(lists.Filter(builds, func(o trial.Offer) bool { return s.isFit(m, o.Artifact) }), func(o trial.Offer) string { return o.Version })
	isBarred := func(o trial.Offer) bool {
		return !fit[o.Version] && s.isForOtherPython(o.Artifact) && !trial.IsCPUBuild(o.Artifact)
	}
	if build, found := lists.Find(builds, isBarred); found {
		s.untried[keyOf(m.Artifact)] = fmt.Sprintf("Builds for another Python than %s were not tried, such as %s. "+
			"To see if one runs, use archscan find --conda %s.", s.setup.Python, build.Label(), build.Name)
	}
}

// mostNewer bounds the newer wheels that are listed, since each takes a run of the solver.
const mostNewer = 50

// versions returns the route from the newest version of a name down. Its queue reaches one that is older than the member.
// The name may have extras.
func (s *search) versions(ctx context.Context, m member, name string) (route trial.Route, err error) {
	if m.Kind == inventory.Conda {
		preferred, _ := arch.ParseVersion(s.now.members[condaPython].Version)
		builds, err := s.Builds(ctx, s.setup.channels, name, cmp.Or(s.setup.Python.Version, preferred))
		if solver.IsUnsatisfiable(err) {
			err = nil
		}
		s.noteOtherPythons(m, builds)
		return trial.Route{Queue: slices.DeleteFunc(builds, func(o trial.Offer) bool { return !s.isFit(m, o.Artifact) })}, err
	}
	wanted := spec.ParsePip(name)
	request := s.setup.wheelsAlone(plan.Requirement{Name: wanted.Name, Line: wanted.Name, Index: m.index})
	more := func() (*trial.Offer, error) {
		for {
			offer, err := s.NextWheel(ctx, request)
			if offer == nil {
				return nil, err
			}
			if len(request.Constraints) == mostNewer && compareReleases(offer.Artifact, m.Artifact) > 0 {
				request.Constraints, s.Limited = append(request.Constraints, wanted.Name+"<="+spec.Public(m.Version)), true
			}
			if s.isFit(m, offer.Artifact) {
				offer.Extras = wanted.Extras
				return offer, nil
			}
		}
	}
	for route.More == nil {
		next, err := more()
		if next == nil {
			return route, err
		}
		route.Queue = append(route.Queue, *next)
		if compareReleases(next.Artifact, m.Artifact) < 0 {
			route.More = more
		}
	}
	return route, nil
}
