// Package finding turns verdicts into explanations: what a file has, what the GPU needs, the
// error to expect, and what to do. Every output format shows the same findings.
package finding

import (
	"cmp"
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/inventory"
)

// Finding is one block of a report.
type Finding struct {
	Status compat.Status `json:"status"`
	Reason compat.Reason `json:"reason,omitempty"`
	// Label stands in for the status where another word fits better, as in a comparison.
	Label   string   `json:"label,omitempty"`
	Package string   `json:"package"`
	Version string   `json:"version,omitempty"`
	Source  string   `json:"source,omitempty"`
	Files   []string `json:"files,omitempty"`
	// Targets indexes the report's targets.
	Targets []int    `json:"targets,omitempty"`
	Summary string   `json:"summary"`
	Details []Detail `json:"details"`
	// Kernels lists, mangled, the kernels that a comparison found to be lost.
	Kernels []string `json:"kernels,omitempty"`
	// Waived is the reason of the waiver that covers it.
	Waived string `json:"waived,omitempty"`
	// Gates is true if it makes the exit code 1.
	Gates bool `json:"gates"`
	// Minor marks one that is counted, not shown, unless it gates or the report is verbose.
	Minor bool `json:"-"`

	vendor bool
}

// Detail is one labelled line.
type Detail struct {
	Label string `json:"label"`
	Text  string `json:"text"`
}

// About starts a finding on a package.
func About(pkg *inventory.Package, status compat.Status, reason compat.Reason) Finding {
	return Finding{Status: status, Reason: reason, Package: pkg.Name, Version: pkg.Version, Source: pkg.Source, Details: []Detail{}}
}

// Add appends a line, unless its text is empty.
func (f *Finding) Add(label, text string) {
	if text != "" {
		f.Details = append(f.Details, Detail{label, text})
	}
}

// Waive returns the reason for which a file of a package is excused on a target, or "". target is
// nil for a finding that concerns no GPU.
type Waive func(pkg *inventory.Package, file string, target *arch.Target) string

// A JIT of less PTX than this takes about a second.
const minorPTX = 1_000_000

// Of explains every verdict that is not native, worst first. waive may be nil.
func Of(result *compat.Result, waive Waive) []Finding {
	var findings []Finding
	for i := range result.Packages {
		for _, c := range issuesOf(result, &result.Packages[i], waive) {
			findings = append(findings, c.explain())
		}
	}
	Sort(findings)
	return findings
}

// Sort puts findings worst first, with the waived ones last. The packages that a user chose come
// before the NVIDIA libraries that they pulled in.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(falseFirst(a.Waived != "", b.Waived != ""), cmp.Compare(b.Status, a.Status), falseFirst(a.vendor, b.vendor))
	})
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// occurrence is one file on one target.
type occurrence struct {
	file    *compat.FileResult
	target  int
	verdict *compat.FileVerdict
}

// issue gathers the occurrences in one package that have the same explanation.
type issue struct {
	issueKey
	result      *compat.Result
	pkg         *compat.PackageResult
	occurrences []occurrence
}

type issueKey struct {
	compat.Verdict
	waived string
}

// issuesOf takes, for each target, the files that decide the package's verdict. Waived files are set
// apart first, so that a waiver on one file does not hide another's fault.
func issuesOf(result *compat.Result, pkg *compat.PackageResult, waive Waive) (issues []*issue) {
	for t := range result.Targets {
		var found []occurrence
		var keys []issueKey
		worst := map[string]compat.Status{}
		for i := range pkg.Files {
			file := &pkg.Files[i]
			key := issueKey{Verdict: compat.Verdict{Status: file.Verdicts[t].Effect(), Reason: file.Verdicts[t].Reason}}
			if key.Status == compat.Native {
				continue
			}
			if key.Status == compat.JIT {
				key.Reason = ""
			}
			if waive != nil {
				key.waived = waive(pkg.Package, file.Path, &result.Targets[t])
			}
			found, keys = append(found, occurrence{file, t, &file.Verdicts[t]}), append(keys, key)
			worst[key.waived] = max(worst[key.waived], key.Status)
		}
		for i, key := range keys {
			// What is proven stays visible beside what is unknown.
			if key.Status < worst[key.waived] && worst[key.waived] != compat.Unknown {
				continue
			}
			at := slices.IndexFunc(issues, func(other *issue) bool { return other.issueKey == key })
			if at < 0 {
				at, issues = len(issues), append(issues, &issue{issueKey: key, result: result, pkg: pkg})
			}
			issues[at].occurrences = append(issues[at].occurrences, found[i])
		}
	}
	return issues
}
