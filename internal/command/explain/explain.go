package explain

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/doctor"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/source"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Origin says where the GPUs to judge by are from, in the words that follow each. It is empty for those of flags.
type Origin string

// The origins.
const (
	FromLog         Origin = ", from the log"
	FromThisMachine Origin = ", on this machine"
)

// Certainty says how sure it is that a package is the culprit.
type Certainty string

// A proven culprit was read, and cannot run. A likely one is only what the report points at.
const (
	Proven Certainty = "proven"
	Likely Certainty = "likely"
)

// Culprit is a package to blame.
type Culprit struct {
	Lead
	Certainty Certainty `json:"certainty"`
	Why       string    `json:"why,omitempty"`
}

func (r *Result) blame(lead Lead, certainty Certainty) {
	r.Culprits = append(r.Culprits, Culprit{lead, certainty, why(lead)})
}

// Result is a log with what could be found out about it.
type Result struct {
	Log     *Log
	Local   Local
	Machine gpu.Machine
	Origin  Origin
	// Judged is nil unless some of the log's files are on this machine, or were fetched. Faults are in how the former load.
	Judged *gate.Result
	Faults []doctor.Fault
	// Fetched is nil unless fetching was tried.
	Fetched *Fetched
	// Culprits are best first, and Suspects are the findings on those that were read.
	Culprits []Culprit
	Suspects []gate.Finding
	// Unrelated names the packages that cannot run either, though nothing in the trace leads to them.
	Unrelated []string
}

// Investigate names the culprits. It scans the log's files if they are here, and else, with fetch, the builds that it lists.
func (r *Result) Investigate(ctx context.Context, session *source.Session, fetch bool) error {
	r.Log.wordFor(r.Machine.Targets)
	switch {
	case r.Local.HasFiles():
		inv, loaded := r.scanLocal(ctx, session)
		r.judge(inv)
		r.addFaults(loaded)
	case fetch && r.Log.Needs(Check):
		online, err := session.Online()
		if err != nil {
			return err
		}
		r.fetch(ctx, online)
	}
	if !r.Local.HasFiles() || len(r.Machine.Targets) == 0 {
		r.addLikely()
	}
	r.putFoldedLast()
	if r.Local.HasFiles() {
		r.blameLoading()
	}
	return ctx.Err()
}

func (r *Result) scanLocal(ctx context.Context, session *source.Session) (whole *inventory.Inventory, loaded []*link.Result) {
	whole = new(inventory.Inventory)
	for _, root := range r.Local.Environments {
		inv, resolved := session.Environment(ctx, root)
		loaded = append(loaded, resolved)
		whole.Add(inv)
	}
	for _, file := range r.Local.Loose {
		isScanned := func(pkg inventory.Package) bool {
			return pkg.Outside && len(pkg.Files) > 0 && pkg.Files[0].Path == file
		}
		if !slices.ContainsFunc(whole.Packages, isScanned) {
			whole.Add(session.File(ctx, file))
		}
	}
	return whole, loaded
}

// addFaults blames what would not load, if the error is of that kind. The log shows that it failed here, so even a warning counts.
func (r *Result) addFaults(loaded []*link.Result) {
	if !r.Log.Needs(Doctor) {
		for _, found := range r.Judged.LinkFindings {
			if found.Status == grade.Fail {
				r.Unrelated = lists.AppendNew(r.Unrelated, found.Packages[0].Label())
			}
		}
		return
	}
	r.witnessFaults()
	r.Faults = doctor.LinkFaults(r.Judged)
	survey := &rule.Survey{Inventory: r.Judged.Inventory, Packages: r.Judged.Packages}
	for _, resolved := range loaded {
		r.Faults = append(r.Faults, doctor.Faults(doctor.Concerning(resolved, survey, r.Machine.Targets), false)...)
	}
}

// judge blames the packages at hand that cannot run and that the trace leads to most directly.
func (r *Result) judge(inv *inventory.Inventory) {
	inv.Finish()
	// Whatever explains the error is a culprit, however mild.
	r.Judged = gate.Judge(inv, r.Machine.Targets, gate.Policy{FailOn: gate.FailOnJIT})
	r.Culprits, r.Suspects, r.Unrelated = nil, nil, nil
	compilesPTX := slices.ContainsFunc(r.Log.Errors, func(e Diagnosis) bool { return strings.Contains(e.Error, "PTX JIT") })
	var suspects []suspect
	for _, f := range r.Judged.Findings {
		if f.Status == grade.JIT && !compilesPTX {
			continue
		}
		if s, isLedTo := r.trace(f); isLedTo && r.Log.Needs(Check) {
			suspects = append(suspects, s)
		} else if f.Status == grade.Fail {
			r.Unrelated = lists.AppendNew(r.Unrelated, f.Package.Label())
		}
	}
	slices.SortStableFunc(suspects, compareSuspects)
	for _, s := range suspects {
		isWeaker := len(r.Culprits) > 0 && (s.distance > suspects[0].distance || s.Status < suspects[0].Status)
		if isWeaker {
			continue
		}
		r.Suspects = append(r.Suspects, s.Finding)
		if s.Gates && !slices.ContainsFunc(r.Culprits, func(c Culprit) bool { return c.Name == s.lead.Name }) {
			r.blame(s.lead, Proven)
		}
	}
}

// putFoldedLast lets the package that brought a failure lead the culprits, as it leads their block.
func (r *Result) putFoldedLast() {
	if len(r.Suspects) == 0 {
		return
	}
	findings := finding.Explained(r.Judged, r.Suspects)
	isShown := func(c Culprit) bool {
		return slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.Package == c.Name && !f.Folded })
	}
	r.Culprits = append(lists.Filter(r.Culprits, isShown), slices.DeleteFunc(slices.Clone(r.Culprits), isShown)...)
}

// suspect is a finding with the way in which the trace leads to it.
type suspect struct {
	gate.Finding
	lead     Lead
	distance distance
	// rank is the place of its lead among the log's.
	rank int
}

type distance int

const (
	inTheError distance = iota
	inTheTrace
	neededByTheTrace
	anywhere
)

// compareSuspects puts a package that does not run at all before one that runs in part, since it fails on any call.
func compareSuspects(a, b suspect) int {
	weight := map[grade.Status]int{grade.Fail: 0, grade.Partial: 1, grade.JIT: 2, grade.Unknown: 3}
	return cmp.Or(cmp.Compare(weight[a.Status], weight[b.Status]), cmp.Compare(a.distance, b.distance), cmp.Compare(a.rank, b.rank))
}

// trace says how the report leads to a finding. With no trace at all, any package may be the culprit.
func (r *Result) trace(f gate.Finding) (suspect, bool) {
	pkg := f.Package
	at := func(d distance, rank int, clue Clue, evidence string) (suspect, bool) {
		return suspect{f, Lead{pkg.Name, pkg.Version, clue, evidence}, d, rank}, true
	}
	families := []string{familyOf(pkg.Name)}
	for _, c := range f.Cases {
		if r.Local.InFrames(pkg.Source, c.File.Path) {
			return at(inTheError, 0, NativeFrame, path.Base(c.File.Path))
		}
		for _, folder := range []string{importName(pkg.Source + "/" + c.File.Path), importName("/site-packages/" + c.File.Path)} {
			if folder != "" && folder != "lib" {
				families = append(families, familyOf(folder))
			}
		}
	}
	traced := r.traced()
	for rank, lead := range traced {
		if !slices.Contains(families, familyOf(lead.Name)) {
			continue
		}
		if lead.Clue <= NativeFrame {
			return at(inTheError, rank, lead.Clue, lead.Evidence)
		}
		return at(inTheTrace, rank, lead.Clue, lead.Evidence)
	}
	for rank, lead := range traced {
		owners := append(slices.Clone(r.Local.owners[familyOf(lead.Name)]), familyOf(lead.Name))
		if slices.ContainsFunc(pkg.NeededBy, func(name string) bool { return slices.Contains(owners, familyOf(name)) }) {
			return at(neededByTheTrace, rank, Dependency, lead.Name)
		}
	}
	if r.Fetched != nil && vendors.IsPlatformPackage(pkg.Name) {
		return at(neededByTheTrace, len(traced), Beneath, "")
	}
	if !slices.ContainsFunc(traced, func(lead Lead) bool { return lead.Clue != CheckoutFolder }) {
		return at(anywhere, 0, Named, "")
	}
	return suspect{}, false
}

// traced returns the leads that come from the error and its trace. A log tag counts only beside others.
func (l *Log) traced() []Lead {
	if len(l.Leads) == 0 || l.Leads[0].Clue >= LogTag {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.Leads), func(lead Lead) bool { return lead.Clue == Named })
}

// traced leaves out a trace that cannot be followed, because it passes only through packages of which nothing is known.
func (r *Result) traced() []Lead {
	leads := r.Log.traced()
	isKnown := func(lead Lead) bool {
		return lead.Clue < OuterFrame && lead.Clue != CheckoutFolder || r.Log.CanFetch(lead.Name)
	}
	if r.Fetched != nil && !slices.ContainsFunc(leads, isKnown) {
		return nil
	}
	return leads
}

// addLikely blames what the report points at most strongly, unless that was read, or something better is known.
func (r *Result) addLikely() {
	const mostLikely = 3
	if len(r.Culprits) > 0 {
		return
	}
	if !r.Log.BlamesArchitectures() {
		if subject, isKnown := r.Log.subject(); isKnown && !r.Local.HasFiles() {
			r.blame(subject, Likely)
		}
		return
	}
	if library, isDropped := r.droppedLibrary(); isDropped && !r.Fetched.cleared(library.Name) {
		r.blame(library, Likely)
		return
	}
	clearsTorch := r.clearsTorch()
	isBuild := !r.Log.Needs(Check) // of a compiler's errors, or a refusal, only the package that speaks is known
	for _, lead := range r.Log.Leads {
		isFirst := len(r.Culprits) == 0
		switch {
		case r.Fetched.cleared(lead.Name), isBuild && lead.Clue != OwnMessage:
		case clearsTorch && (isTorch(lead.Name) || lead.Clue >= OuterFrame):
		case lead.Clue == Named && (!isFirst || len(r.Log.traced()) > 0):
		case isFirst, lead.Clue <= NativeFrame && len(r.Culprits) < mostLikely:
			r.blame(lead, Likely)
		}
	}
}

// HasProof reports whether a package or a library was read and found to be at fault.
func (r *Result) HasProof() bool {
	return slices.ContainsFunc(r.Culprits, func(c Culprit) bool { return c.Certainty == Proven })
}

// lacksGPU reports whether there are files to judge, and no GPU to judge them by.
func (r *Result) lacksGPU() bool {
	return r.Judged != nil && len(r.Machine.Targets) == 0 && r.Log.Needs(Check)
}

// ExitCode is 1 if a culprit is proven, and 2 if what stopped the program is not known,
// or if the files are here, or were to be fetched, but could not all be judged.
func (r *Result) ExitCode() int {
	if r.Judged == nil {
		return command.ExitCode(false, r.Log.isUnexplained())
	}
	lacksGPU := len(r.Machine.Problems) > 0 || r.lacksGPU()
	unfetched := r.Fetched != nil && (len(r.Fetched.Read) == 0 || len(r.Fetched.Missing)+len(r.Culprits) > 0)
	return command.ExitCode(r.HasProof(), lacksGPU || unfetched || !r.Judged.ReadAll() || len(r.Suspects) > 0)
}
