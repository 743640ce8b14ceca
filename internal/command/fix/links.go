package fix

import (
	"context"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/inventory"
)

// judgeNow gives the verdicts that check would, after the steps so far.
func (s *search) judgeNow() *gate.Result {
	return gate.Judge(s.now.inventory(s.setup.Name, s.setup.prefix), s.Targets, gate.Policy{})
}

// causeOf is the same for a fault before and after a step that does not concern it.
func causeOf(fault *inventory.LinkFault) string {
	switch {
	case fault.Provider != nil:
		return fault.Provider.Name
	case len(fault.Lacks) > 0:
		return "without " + fault.Lacks[0].Library
	}
	return "shared by " + fault.Breaks[0].Package.Name
}

// excuses returns a test for what is broken now, and is not for the next step to mend. That step is to mend the
// packages that the target breaks, or else only the one that it replaces.
func (s *search) excuses(target *inventory.LinkFault, only ...string) func(*inventory.LinkFault, inventory.Broken) bool {
	type item struct {
		cause string
		pkg   inventory.PackageRef
	}
	known := map[item]inventory.Severity{}
	for _, fault := range s.judgeNow().Inventory.Sources[0].Faults() {
		for _, b := range fault.Breaks {
			isTarget := target != nil && causeOf(&fault) == causeOf(target) && (only == nil || slices.Contains(only, b.Package.Name))
			if at := (item{causeOf(&fault), b.Package}); !isTarget {
				known[at] = max(known[at], b.Severity)
			}
		}
	}
	return func(fault *inventory.LinkFault, b inventory.Broken) bool {
		return known[item{causeOf(fault), b.Package}] >= b.Severity
	}
}

// mendLinks takes one fault at a time, since mending one may mend others, or show those that it hid.
func (s *search) mendLinks(ctx context.Context) error {
	if err := s.keepLibraries(ctx); err != nil {
		return err
	}
	for tried := (set{}); ; {
		fault := s.nextLinkFault(tried)
		if fault == nil {
			return nil
		}
		tried[fault.Reason+" "+causeOf(fault)] = true
		if _, err := s.mendLink(ctx, fault); err != nil {
			return err
		}
	}
}

// nextLinkFault starts with the files that two packages own, if one of them is a side of a fault: that is the likely cause.
func (s *search) nextLinkFault(tried set) *inventory.LinkFault {
	judged := s.judgeNow()
	verdicts, _, _ := assess(s.Rules, judged)
	var grave []*inventory.LinkFault
	for _, on := range verdicts {
		if b := on.Breakage(); b != nil {
			grave = append(grave, b.Fault)
		}
	}
	var shared []*inventory.LinkFault
	for _, fault := range judged.Inventory.Sources[0].Faults() {
		isSide := func(b inventory.Broken) bool {
			return slices.ContainsFunc(grave, func(f *inventory.LinkFault) bool {
				return f.Provider != nil && *f.Provider == b.Package || slices.Contains(needersOf(f), b.Package)
			})
		}
		if fault.Reason == inventory.Clobbered && slices.ContainsFunc(fault.Breaks, isSide) {
			shared = append(shared, &fault)
		}
	}
	next, _ := lists.Find(append(shared, grave...), func(f *inventory.LinkFault) bool { return !tried[f.Reason+" "+causeOf(f)] })
	return next
}

// needersOf lists the packages whose own files lack something.
func needersOf(fault *inventory.LinkFault) []inventory.PackageRef {
	return lists.Distinct(lists.Map(fault.Lacks, func(l inventory.Lack) inventory.PackageRef { return l.Package }))
}

// memberFor returns the key of the member that a fault names, or "" if there is none that can be replaced.
func (s *search) memberFor(ref *inventory.PackageRef) string {
	for _, kind := range []inventory.PackageKind{inventory.Conda, inventory.Pip} {
		if ref == nil || ref.Source != "" || ref.Outside {
			break
		}
		if key := trial.Key(kind, ref.Name); s.now.has(key) && s.now.members[key].Version == ref.Version && !s.now.members[key].fixed {
			return key
		}
	}
	return ""
}

func (s *search) mendLink(ctx context.Context, fault *inventory.LinkFault) (found bool, err error) {
	provider := s.memberFor(fault.Provider)
	switch {
	case len(fault.Gone) > 0:
		return s.reinstall(ctx, fault, provider)
	case fault.Reason == inventory.Clobbered:
		return s.keepOneOwner(ctx, fault)
	}
	if found, err = s.addRequired(ctx, fault); found || err != nil {
		return found, err
	}
	// One side is the provider, and the other all that lack something of it. The smaller change is tried first. A vendor's
	// library only ever gains symbols, so a newer one serves everybody.
	isVendors := link.LibraryNamed(fault.Lacks[0].Library).Name != ""
	asked := s.now.rangeFor(provider, s.now.neededBy[provider])
	isUnwanted := func(dependent string) bool { return !s.now.suits(dependent, provider) }
	needers := needersOf(fault)
	other := replacement{search: s, subject: provider, excused: s.excuses(fault)}
	switch {
	case provider == "":
	case isVendors:
		found, err = s.take(ctx, other, asked)
	case len(needers) > 1 && slices.ContainsFunc(s.now.neededBy[provider], isUnwanted):
		bounded := other
		bounded.mostChanges = len(needers)
		found, err = s.take(ctx, bounded, asked)
	}
	if !found && err == nil {
		found, err = s.replaceNeeders(ctx, fault, provider)
	}
	if found || err != nil || provider == "" {
		return found, err
	}
	keys := lists.Map(needers, func(ref inventory.PackageRef) string { return s.memberFor(&ref) })
	if slices.ContainsFunc(keys, isUnwanted) {
		return s.take(ctx, other, s.now.rangeFor(provider, keys))
	}
	return s.step(ctx, other, func(r replacement) trial.Subject { return r })
}

// step searches for one replacement, in the manner of a subject that is made of it, and advances if it finds one.
func (s *search) step(ctx context.Context, r replacement, subject func(replacement) trial.Subject) (found bool, err error) {
	var later *state
	r.accept = func(accepted *state) { later = accepted }
	if found, err = s.Search(ctx, subject(r)); found {
		s.advance(later)
	}
	return found, err
}

// take replaces a member by the newest version in a range that will do.
func (s *search) take(ctx context.Context, r replacement, within string) (bool, error) {
	return s.step(ctx, r, func(r replacement) trial.Subject { return ranged{r, within} })
}

// replaceNeeders finds each a build for the provider as it is. It changes nothing unless all have one.
func (s *search) replaceNeeders(ctx context.Context, fault *inventory.LinkFault, provider string) (found bool, err error) {
	start := s.now
	for _, needer := range needersOf(fault) {
		if s.Ignores(needer.Name) || found && s.memberFor(&needer) == "" && !s.isBroken(needer) {
			continue
		}
		r := replacement{search: s, subject: s.memberFor(&needer), excused: s.excuses(fault, needer.Name), keeps: provider}
		if found = false; r.subject != "" {
			if len(s.now.members[r.subject].files) > 0 {
				s.NoteCode(needer.Name)
			}
			found, err = s.step(ctx, r, func(r replacement) trial.Subject { return r })
		}
		if !found {
			s.now = start
			break
		}
	}
	return found, err
}

func (s *search) isBroken(ref inventory.PackageRef) bool {
	return slices.ContainsFunc(s.judgeNow().Inventory.Sources[0].Faults(), func(f inventory.LinkFault) bool {
		return slices.Contains(needersOf(&f), ref)
	})
}

// addRequired installs the package that was meant to bring a missing library, if that is absent.
func (s *search) addRequired(ctx context.Context, fault *inventory.LinkFault) (found bool, err error) {
	start := s.now
	for _, lack := range fault.Lacks {
		for _, kind := range []inventory.PackageKind{inventory.Conda, inventory.Pip} {
			key := trial.Key(kind, lack.Requirement)
			if s.now.has(key) || len(s.now.neededBy[key]) == 0 {
				continue
			}
			r := replacement{search: s, subject: key, excused: s.excuses(fault)}
			s.now = start.withStandIn(plan.Artifact{Kind: kind, Name: lack.Requirement})
			if found, err = s.take(ctx, r, s.now.rangeFor(key, s.now.neededBy[key])); !found {
				s.now = start
			}
			return found, err
		}
	}
	return false, nil
}

// keepOneOwner removes all owners but one, and puts back that one's files. What another package requires cannot go,
// and a build for the GPU never gives way to one for the CPU.
func (s *search) keepOneOwner(ctx context.Context, fault *inventory.LinkFault) (found bool, err error) {
	owners := lists.Map(fault.Breaks, func(b inventory.Broken) string { return s.memberFor(&b.Package) })
	keepers := lists.Filter(owners, func(key string) bool { return len(s.now.members[key].files) > 0 })
	isOverwritten := fault.Severity() == inventory.Failure
	if isOverwritten {
		keepers = owners[:1] // the gravest is first
	} else if len(keepers) == 0 {
		keepers = owners
	}
	for _, keeper := range keepers {
		rivals := lists.Filter(owners, func(key string) bool { return key != keeper })
		if slices.ContainsFunc(rivals, func(key string) bool { return key == "" || len(s.now.neededBy[key]) > 0 }) {
			continue
		}
		if found, err = s.reinstall(ctx, fault, keeper, rivals...); found || err != nil {
			return found, err
		}
	}
	if isOverwritten {
		return s.reinstall(ctx, fault, owners[0]) // over the rival, which stays
	}
	return false, nil
}

func (s *search) reinstall(ctx context.Context, fault *inventory.LinkFault, key string, rivals ...string) (bool, error) {
	if key == "" {
		return false, nil
	}
	m := s.now.members[key]
	exactly := strings.TrimSpace("==" + m.Version + " " + m.Build)
	return s.step(ctx, replacement{search: s, subject: key, excused: s.excuses(fault)}, func(r replacement) trial.Subject {
		return renewal{ranged{r, exactly}, rivals}
	})
}
