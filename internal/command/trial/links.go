package trial

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Breakage returns the fault of the links that decides the verdict, or nil if the package's code does.
func (on VerdictOn) Breakage() *rule.Breakage {
	verdict := on.Verdict()
	for i, b := range on.Package.Breakages {
		if b.Statuses[on.Target] == verdict.Status && b.Fault.Reason == string(verdict.Reason) {
			return &on.Package.Breakages[i]
		}
	}
	return nil
}

// isBroken reports whether a fault of the links decides any of a package's verdicts.
func isBroken(pkg rule.PackageResult) bool {
	for target := range pkg.Verdicts {
		if (VerdictOn{pkg, target}).Breakage() != nil {
			return true
		}
	}
	return false
}

// link follows the links of a plan that has been read in full. What is wrong without the candidate does not count against it.
func (j *judging) link(inv *inventory.Inventory, results []remote.Result) {
	before := len(inv.Problems)
	j.Prefix.Link(inv, j.Plan.Artifacts, results)
	inv.Problems = append(inv.Problems[:before], lists.Filter(inv.Problems[before:], func(p inventory.Problem) bool {
		return p.Source == j.Name && j.isNew(p.Package)
	})...)
	if j.Excused == nil {
		return
	}
	faults := inv.Sources[0].Faults()
	for i := range faults {
		faults[i].Breaks = lists.Filter(faults[i].Breaks, func(b inventory.Broken) bool { return !j.Excused(&faults[i], b) })
	}
}

// isNew reports whether a package is one that the candidate brings.
func (j *judging) isNew(name string) bool {
	a, found := j.Plan.Find(name)
	_, known := j.Known[Key(a.Kind, a.Name)]
	return found && !known
}

// blame returns the package of which another version may do. If the solver was free to choose the other side of a
// link, that is the one: an extension is seldom built for the newest framework.
func (j *judging) blame(on VerdictOn) plan.Artifact {
	if b := on.Breakage(); b != nil && b.Fault.Provider != nil {
		provider, _ := j.Plan.Find(b.Fault.Provider.Name)
		if j.isNew(provider.Name) && !spec.SameName(provider.Name, j.Name) && !isPinned(j.Plan, provider) {
			return provider
		}
	}
	culprit, _ := j.Plan.Find(on.Package.Name)
	return culprit
}

// subjectOf names together the packages that one fault breaks alike.
func subjectOf(on VerdictOn, all []VerdictOn) string {
	own := on.Breakage()
	if own == nil {
		return on.Package.Label()
	}
	alike := lists.Filter(all, func(other VerdictOn) bool {
		b := other.Breakage()
		return b != nil && b.Fault == own.Fault && other.Target == on.Target && other.Verdict().Status == on.Verdict().Status &&
			describeLink(b) == describeLink(own)
	})
	return words.Some(lists.Map(alike, func(other VerdictOn) string { return other.Package.Label() }), 3)
}

// describeLink gives the cause of a fault in a few words.
func describeLink(b *rule.Breakage) string {
	fault := b.Fault
	switch {
	case len(fault.Gone) > 0:
		return "files of " + fault.Provider.Label() + " are gone"
	case fault.Reason == inventory.Clobbered:
		return "it shares files with " + otherOwners(b, "and")
	case fault.Reason == inventory.MissingLibrary:
		return "there is no " + words.List(lists.Distinct(lists.Map(fault.Lacks, func(l inventory.Lack) string { return l.Library })), "or")
	case fault.Provider == nil:
		return strings.ReplaceAll(fault.Reason, "-", " ")
	}
	needer := fault.Lacks[0].Package
	if slices.ContainsFunc(fault.Lacks, func(l inventory.Lack) bool { return l.Package == b.Package }) {
		needer = b.Package
	}
	return needer.Label() + " was not built for " + fault.Provider.Label()
}

// otherOwners names the packages that own the same files as the one that is broken.
func otherOwners(b *rule.Breakage, conjunction string) string {
	others := lists.Filter(b.Fault.Breaks, func(other inventory.Broken) bool { return other.Package != b.Package })
	return words.List(lists.Map(others, func(other inventory.Broken) string { return other.Package.Label() }), conjunction)
}
