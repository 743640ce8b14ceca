package check

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// answer words the sentence that a check opens with, and the tables below it.
type answer struct {
	Report
	// environments are those with GPU code.
	environments []*Environment
	labels       []string
	why          causes
	// places has where in the report the first finding of each package is, counted from the end.
	places map[*inventory.Package]int
}

const noGPUCode = "No GPU code was found."

// verb says what so many subjects do on a GPU.
func verb(status grade.Status, subjects int) string {
	runs := words.Pick(subjects, "runs", "run")
	return [...]string{
		grade.Native: runs, grade.JIT: runs, grade.Partial: runs + " only in part",
		grade.Unknown: "could not be judged", grade.Fail: "cannot run",
	}[status]
}

// text gives the answer, and after it whatever qualifies it.
func (a answer) text(shown []*render.Block) string {
	if len(a.Result.Problems) > 0 && command.Unread(a.Result.Problems) == 0 {
		a.environments = asRead(a.environments)
	}
	broken := finding.BrokenRequirements(a.Result.Breaches, a.Regressions)
	requirements := broken
	if broken == "" && a.Result.Policy.Promises() && (a.Result.ReadAll() || len(a.Result.Breaches) > 0) {
		requirements = "The requirements are met."
	}
	sentences := []string{a.withCPUBuilds(a.whereItRuns(requirements != "")), requirements}
	if broken != "" {
		slices.Reverse(sentences)
	}
	if a.Result.NoGPU {
		sentences = append(sentences, "No GPU was found here; name one with --gpu or --machine.")
	}
	sentences = slices.DeleteFunc(sentences, func(sentence string) bool { return sentence == "" })
	return strings.TrimSpace(strings.Join(sentences, " ") + command.Reservations(shown, a.Result.Problems))
}

func (a answer) whereItRuns(hasRequirements bool) string {
	link := a.leadingLink()
	hasIdleCode := func(pkg rule.PackageResult) bool {
		isRuntime := func(f rule.JudgedFile) bool { return vendors.LibraryNamed(f.Path).Runtime && len(f.AllGroups()) > 0 }
		return slices.ContainsFunc(pkg.Parts, finding.HasUnloadedCode) || slices.ContainsFunc(pkg.Files, isRuntime)
	}
	switch {
	case len(a.environments) == 0 && command.Unread(a.Result.Problems) > 0:
		return "No answer."
	case len(a.environments) == 0 && hasRequirements:
		return ""
	case len(a.environments) == 0 && slices.ContainsFunc(a.Result.Packages, hasIdleCode):
		return "There are no GPU kernels here that get loaded at run time."
	case len(a.environments) == 0 && len(a.Result.Problems) > 0:
		return "What could be read has no GPU code."
	case len(a.environments) == 0:
		return noGPUCode
	case len(a.Result.Targets) == 0:
		return ""
	case link != nil:
		return a.aboutLinks(link)
	case a.EveryKind:
		return a.rangeSentence()
	case len(a.environments) == 1:
		return a.aboutOne(a.environments[0]) + "."
	}
	return a.aboutSeveral() + "."
}

// isOnePackage reports whether a source is better known by the name of the package that it holds.
func isOnePackage(e *Environment) bool {
	return len(e.Members) == 1 && (e.Kind == inventory.SingleFile || e.Kind == "" || e.Kind == inventory.Archive && e.Packages == 1)
}

// nameOf is what a sentence or a row calls an environment.
func (a answer) nameOf(e *Environment) string {
	if isOnePackage(e) && (len(a.environments) == 1 || e.Name == "") {
		return e.Members[0].Label()
	}
	return cmp.Or(e.Name, "the inventory")
}

// subject is nameOf, with a warning where good news would say too much.
func (a answer) subject(e *Environment) string {
	if e.isUnread() && a.worst(e) < grade.Unknown {
		return "What could be read of " + a.nameOf(e)
	}
	if a.leadsWithCPUBuild(e) {
		return "the rest of " + a.nameOf(e)
	}
	return a.nameOf(e)
}

func (a answer) worst(e *Environment) (worst grade.Status) {
	for t := range a.Result.Targets {
		worst = max(worst, e.Worst(t).Status)
	}
	return worst
}

// targetsWith lists the targets on which an environment has one of some statuses.
func (a answer) targetsWith(e *Environment, statuses ...grade.Status) []int {
	return slices.DeleteFunc(a.allTargets(), func(t int) bool { return !slices.Contains(statuses, e.Worst(t).Status) })
}

func (a answer) aboutOne(e *Environment) string {
	if rest, apart := splitUnlinked(e); len(apart) > 0 {
		return a.aboutApart(rest, apart)
	}
	return a.aboutWhole(e)
}

// aboutWhole gives the bad news first: "demo cannot run on P100 because of libcuml 0.14.0, but runs on V100".
func (a answer) aboutWhole(e *Environment) string {
	running := a.targetsWith(e, grade.Native, grade.JIT)
	if len(running) == len(a.allTargets()) {
		return a.subject(e) + " runs " + a.howItRuns(e)
	}
	var clauses []string
	for status := grade.Fail; status >= grade.Partial; status-- {
		if targets := a.targetsWith(e, status); len(targets) > 0 {
			clauses = append(clauses, a.clause(status, targets, 1)+a.culprits(e, status, targets))
		}
	}
	text := a.subject(e) + " " + strings.Join(clauses, ", and ")
	if len(running) > 0 {
		text += ", but runs on " + a.nameTargets(running, "and")
	}
	return text
}

// howItRuns describes an environment that runs on every target.
func (a answer) howItRuns(e *Environment) string {
	everywhere := "on " + a.nameTargets(a.allTargets(), "and")
	packages, targets := a.compilingPTX(e)
	switch {
	case a.worst(e) == grade.Native:
		return "natively " + everywhere
	case len(targets) == 0 && len(e.Members) == 1:
		return everywhere + " by compiling its kernels at run time"
	case len(targets) == 0:
		return everywhere
	case len(e.Members) == 1 && len(targets) == len(a.allTargets()):
		return everywhere + " by compiling " + a.portableCode(e, targets)
	case len(e.Members) == 1:
		return everywhere + ", and compiles " + a.portableCode(e, targets) + " on " + a.nameTargets(targets, "and")
	}
	text := everywhere + "; the driver compiles " + a.portableCode(e, targets) + " for " + someOf(packages, 1, "and", "more package")
	if len(targets) < len(a.allTargets()) {
		text += " on " + a.nameTargets(targets, "and")
	}
	return text
}

// portableCode names what is compiled at load time on some targets.
func (a answer) portableCode(e *Environment, targets []int) string {
	var names []string
	for _, t := range targets {
		name := vendors.Of(a.Result.Targets[t].Vendor()).Portable
		if e.Worst(t).Reason == grade.TileIR {
			name = "Tile IR"
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return words.List(names, "or")
}

// compilesPTX is false of a package that makes its code at run time, as it is meant to on every GPU.
func compilesPTX(judged grade.Verdict) bool {
	return judged.Status == grade.JIT && judged.Reason != grade.RunTimeCode
}

// compilingPTX lists the packages of an environment whose PTX the driver compiles, and the targets where it does.
func (a answer) compilingPTX(e *Environment) (packages []string, targets []int) {
	for _, pkg := range e.Members {
		if slices.ContainsFunc(pkg.Verdicts, compilesPTX) {
			packages = append(packages, pkg.Label())
		}
	}
	return packages, slices.DeleteFunc(a.allTargets(), func(t int) bool { return !compilesPTX(e.Worst(t)) })
}

// allTargets leaves out a GPU that stands beside the other vendor's, for which everything was built.
func (a answer) allTargets() (targets []int) {
	for t := range a.Result.Targets {
		if !a.Result.IsIdle(t) {
			targets = append(targets, t)
		}
	}
	return targets
}

// clause says what so many subjects do on some targets.
func (a answer) clause(status grade.Status, targets []int, subjects int) string {
	conjunction := "and"
	if status == grade.Fail || status == grade.Unknown {
		conjunction = "or"
	}
	return verb(status, subjects) + " on " + a.nameTargets(targets, conjunction) + a.inPartitions(targets)
}

// inPartitions gives " in partition old" for targets that are all in partitions, or "".
func (a answer) inPartitions(targets []int) string {
	var names []string
	for _, t := range targets {
		if len(a.Result.Targets[t].Partitions) == 0 {
			return ""
		}
		names = append(names, a.Result.Targets[t].Partitions...)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return " in " + words.Pick(len(names), "partition ", "partitions ") + someOf(names, 2, "and", "other")
}

// culprits names the packages that give an environment a status, in the order of their findings.
func (a answer) culprits(e *Environment, status grade.Status, targets []int) string {
	if isOnePackage(e) {
		return ""
	}
	packages := lists.Filter(e.Members, func(pkg *rule.PackageResult) bool {
		return pkg.Label() != e.Name && slices.ContainsFunc(targets, func(t int) bool { return pkg.Verdicts[t].Status == status })
	})
	slices.SortStableFunc(packages, func(x, y *rule.PackageResult) int { return a.places[y.Package] - a.places[x.Package] })
	names := lists.Distinct(lists.Map(packages, (*rule.PackageResult).Label))
	if len(names) == 0 {
		return ""
	}
	return " because of " + someOf(names, 2, "and", "more package")
}

// someOf lists about limit items, and counts the rest under a noun.
func someOf(items []string, limit int, conjunction, noun string) string {
	if len(items) > limit+1 {
		items = append(items[:limit:limit], words.Count(len(items)-limit, noun))
	}
	return words.List(items, conjunction)
}

// aboutSeveral names the worst environments, and counts the others.
func (a answer) aboutSeveral() string {
	const mostClauses = 2
	faulty := slices.DeleteFunc(slices.Clone(a.environments), func(e *Environment) bool { return a.worst(e).Loads() })
	if len(faulty) == 0 {
		text := a.allEnvironments() + " run on " + a.nameTargets(a.allTargets(), "and")
		for _, e := range a.environments {
			if packages, targets := a.compilingPTX(e); len(packages) > 0 {
				return text + ", with some " + a.portableCode(e, targets) + " to compile"
			}
		}
		return text
	}
	healthy := len(a.environments) - len(faulty)
	slices.SortStableFunc(faulty, func(x, y *Environment) int { return cmp.Compare(a.worst(y), a.worst(x)) })
	var clauses []string
	for len(faulty) > 0 && len(clauses) < mostClauses {
		status := a.worst(faulty[0])
		targets := a.targetsWith(faulty[0], status)
		var names []string
		faulty = slices.DeleteFunc(faulty, func(e *Environment) bool {
			alike := a.worst(e) == status && slices.Equal(a.targetsWith(e, status), targets)
			if alike {
				names = append(names, a.nameOf(e))
			}
			return alike
		})
		clauses = append(clauses, someOf(names, 2, "and", "more "+a.noun())+" "+a.clause(status, targets, len(names)))
	}
	if len(faulty) > 0 {
		clauses = append(clauses, fmt.Sprintf("%s more %s findings", words.Number(len(faulty)), words.Pick(len(faulty), "has", "have")))
	}
	if healthy > 0 {
		others := words.Pick(healthy, a.noun()+" runs", words.Count(healthy, a.noun())+" run")
		clauses = append(clauses, "the other "+others+" on "+a.nameTargets(a.allTargets(), "and"))
	}
	return strings.Join(clauses, "; ")
}

// noun is the word for one of several environments.
func (a answer) noun() string {
	switch {
	case !slices.ContainsFunc(a.environments, func(e *Environment) bool { return !e.IsInstalled() }):
		return "environment"
	case !slices.ContainsFunc(a.environments, func(e *Environment) bool { return e.Kind != inventory.Archive }):
		return "package"
	}
	return "input"
}

func (a answer) allEnvironments() string {
	if len(a.environments) == 2 {
		return "Both " + a.noun() + "s"
	}
	return "All " + words.Count(len(a.environments), a.noun())
}

// nameTargets names some targets in a phrase.
func (a answer) nameTargets(targets []int, conjunction string) string {
	const mostNamed = 4
	if len(targets) > mostNamed && len(targets) == len(a.labels) {
		if conjunction == "or" {
			return "any of the " + words.Count(len(targets), "kind") + " of GPU"
		}
		return "all " + words.Count(len(targets), "kind") + " of GPU"
	}
	names := lists.Map(targets, func(t int) string { return a.labels[t] })
	if first := a.Result.Targets[targets[0]]; first.ShortName() == first.Capability.String() {
		names[0] = "compute capability " + names[0]
	}
	return someOf(names, mostNamed-1, conjunction, "more kind")
}
