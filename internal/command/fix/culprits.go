package fix

import (
	"cmp"
	"slices"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// nextCulprit returns the package that brings the failure, since replacing it takes the others along. That is the one
// with most of the vendor's failing libraries below it and, of several, the one that the others stand on.
func (s *search) nextCulprit(hopeless set) string {
	left := lists.Filter(s.failing.sorted(), func(key string) bool { return !hopeless[key] && !s.failsThroughAnother(key) })
	if len(left) == 0 {
		return ""
	}
	libraries, others := map[string]int{}, map[string]int{}
	for _, key := range left {
		for below := range s.now.below(key) {
			switch {
			case !s.failing[below]:
			case s.isVendors(below):
				libraries[key]++
			default:
				others[key]++
			}
		}
		if s.isVendors(key) {
			others[key] = len(s.failing) // Its user comes first.
		}
	}
	return slices.MinFunc(left, func(a, b string) int {
		return cmp.Or(cmp.Compare(libraries[b], libraries[a]), cmp.Compare(others[a], others[b]))
	})
}

// isVendors reports whether a member has only libraries that nobody but their vendor builds.
func (s *search) isVendors(key string) bool { return trial.AreClosed(s.now.members[key].files) }

// failsThroughAnother reports whether a member would run by itself, and needs one that fails. bitsandbytes has a build
// for each CUDA, and loads the one that torch brought. No other version of it would help.
func (s *search) failsThroughAnother(key string) bool {
	if !slices.ContainsFunc(s.now.below(s.now.needed(key)...).sorted(), func(below string) bool { return below != key && s.failing[below] }) {
		return false
	}
	alone := &inventory.Inventory{Packages: []inventory.Package{s.now.asPackage(key)}}
	alone.AsSource(inventory.Source{Name: s.setup.Name, Kind: inventory.Plan})
	alone.Finish()
	faults, _, _ := assess(s.Rules, gate.Judge(alone, s.Targets, gate.Policy{}))
	return len(faults) == 0
}

// subjects lists the packages whose replacement may mend a culprit. A package that needs it is among them if it
// ties the culprit to a version or to a CUDA version, and comes first if the culprit is a library that only its vendor builds.
func (s *search) subjects(culprit string) []string {
	subjects := []string{culprit}
	for i := 0; i < len(subjects); i++ {
		key := subjects[i]
		hasSiblings := len(s.Siblings(s.now.members[key].Name)) > 0
		for _, dependent := range s.now.neededBy[key] {
			pins := slices.ContainsFunc(s.now.needs[dependent][key], spec.Requirement.IsExact)
			choosesByExtra := s.now.members[dependent].asked().Extras != ""
			if pins || hasSiblings || choosesByExtra {
				subjects = lists.AppendNew(subjects, dependent)
			}
		}
	}
	if s.now.isPinned(culprit) && s.isVendors(culprit) {
		users := lists.Filter(subjects, func(key string) bool { return !s.isVendors(key) })
		subjects = slices.Concat(users, lists.Filter(subjects, s.isVendors))
	}
	return slices.DeleteFunc(subjects, func(key string) bool { return s.now.members[key].fixed })
}
