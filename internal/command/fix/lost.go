package fix

import (
	"context"
	"maps"
	"slices"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/inventory"
)

// keepLibraries brings back, for another CUDA, the vendor's libraries that were found before the steps so far. A package
// such as CuPy requires none of them, so no solver moves them with it.
func (s *search) keepLibraries(ctx context.Context) error {
	if !slices.ContainsFunc(s.now.keys(), func(key string) bool { return s.now.members[key].named }) {
		return nil
	}
	for _, library := range s.lostLibraries() {
		if err := s.bringBack(ctx, library); err != nil {
			return err
		}
	}
	return nil
}

// lostLibraries lists the missing libraries that a package gave at the start, in another major version.
func (s *search) lostLibraries() []string {
	lost := lists.Filter(s.missingLibraries(s.now), func(library string) bool { return s.firstProvider(library).Name != "" })
	if len(lost) == 0 {
		return nil
	}
	lacked := lists.Set(s.missingLibraries(newState(s.setup.members)), func(library string) string { return link.LibraryNamed(library).Name })
	return lists.Filter(lost, func(library string) bool { return !lacked[link.LibraryNamed(library).Name] })
}

// missingLibraries does not take a plan's host to have them: one who asks for a library's package does not count on that.
func (s *search) missingLibraries(in *state) (libraries []string) {
	prefix := s.setup.prefix
	if len(prefix.Folders) == 0 {
		prefix.Folders = []string{"/prefix"}
	}
	for _, fault := range in.inventory(s.setup.Name, prefix).Sources[0].Faults() {
		for _, lack := range fault.Lacks {
			if fault.Reason == inventory.MissingLibrary && !s.Ignores(lack.Package.Name) {
				libraries = lists.AppendNew(libraries, lack.Library)
			}
		}
	}
	return libraries
}

// firstProvider returns the wheel that gave some version of a library at the start, if it has siblings.
func (s *search) firstProvider(library string) member {
	for _, key := range slices.Sorted(maps.Keys(s.setup.members)) {
		if m := s.setup.members[key]; m.Kind == inventory.Pip && link.IsNamedAfter(m.Name, library) && len(s.Siblings(m.Name)) > 0 {
			return m
		}
	}
	return member{}
}

// bringBack looks for the sibling that has a lost library. It takes the old package's place, unless something still uses that.
func (s *search) bringBack(ctx context.Context, library string) error {
	start, lost, old := s.now, s.lostLibraries(), s.firstProvider(library)
	if !slices.Contains(lost, library) {
		return nil // It came with another.
	}
	isLeft := func(other string) bool { return other == library || !slices.Contains(lost, other) }
	for _, sibling := range s.Siblings(old.Name) {
		var subjects []string
		if key := keyOf(old.Artifact); start.has(key) && !old.fixed && !s.isRequiredByName(key) {
			subjects = append(subjects, key)
		}
		if key := trial.Key(old.Kind, sibling); !start.has(key) && s.setup.Form == Installed {
			subjects = append(subjects, key)
		}
		for _, key := range subjects {
			r := replacement{search: s, subject: key, only: []string{sibling}, excused: s.excuses(nil)}
			if !start.has(key) {
				s.now = start.withStandIn(plan.Artifact{Kind: old.Kind, Name: sibling})
			}
			found, err := s.take(ctx, r, "")
			if found && !slices.ContainsFunc(s.lostLibraries(), isLeft) {
				return nil
			}
			if s.now = start; err != nil {
				return err
			}
		}
	}
	return nil
}

// awaitsSiblings reports whether a fault is only that a candidate lacks libraries which keepLibraries may yet bring.
func (r replacement) awaitsSiblings(fault *inventory.LinkFault, candidate member) bool {
	return fault.Reason == inventory.MissingLibrary && candidate.replaces != "" && !slices.ContainsFunc(fault.Lacks, func(lack inventory.Lack) bool {
		return !spec.SameName(lack.Package.Name, candidate.Name) || lack.Instead == "" || r.firstProvider(lack.Library).Name == ""
	})
}
