// Package finding turns verdicts into explanations: what a file has, what the GPU needs, the
// error to expect, and what to do. Every output format shows the same findings.
package finding

import (
	"cmp"
	"slices"

	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/inventory"
)

// Finding is one block of a report.
type Finding struct {
	render.Block
	// Found is the verdict that it explains, if it explains one.
	Found gate.Finding `json:"-"`
	// Unloadable has the packages that it keeps from loading, if it explains a fault of the links.
	Unloadable []gate.Unloadable `json:"-"`
	// Headline is then its Summary as the opening of an answer.
	Headline string `json:"-"`

	vendor   bool
	neededBy []string
	// likewise counts the findings that are folded into it.
	likewise int
	// causes is by the index of a target. See causeOn.
	causes map[int]string
	// cure is what it recommends, if that mends every package with the same fault: a driver, a setting or a platform.
	cure string
	// fixAt is where the advice starts among the details.
	fixAt int
}

// About starts a finding on a package.
func About(pkg *inventory.Package, status grade.Status, reason grade.Reason) Finding {
	block := render.Block{
		Status: status, Reason: reason, Package: pkg.Name, Version: pkg.Version, Source: pkg.Source, Details: render.Details{},
	}
	return Finding{Block: block, neededBy: pkg.NeededBy}
}

// Packages are those whose verdicts it explains. A requirement is not about a GPU, and has none.
func (f *Finding) Packages() []*inventory.Package {
	if f.Found.Package != nil {
		return []*inventory.Package{f.Found.Package.Package}
	}
	return lists.Map(f.Unloadable, func(pkg gate.Unloadable) *inventory.Package { return pkg.Package })
}

// Blocks returns some findings as a document holds them.
func Blocks(findings []Finding) []*render.Block {
	blocks := make([]*render.Block, len(findings))
	for i := range findings {
		blocks[i] = &findings[i].Block
	}
	return blocks
}

// A JIT of less PTX than this takes about a second.
const minorPTX = 1_000_000

// Of explains every broken requirement and every verdict that is not native, worst first.
func Of(result *gate.Result) []Finding {
	findings := slices.Concat(lists.Map(result.Breaches, ofBreach), OfLinks(result), Explained(result, result.Findings))
	Sort(findings)
	return findings
}

// Explained puts some findings of a result into words, worst first. Of those with one cause, all but one are Folded.
func Explained(result *gate.Result, found []gate.Finding) []Finding {
	findings := lists.Map(found, func(f gate.Finding) Finding { return Explain(result, f) })
	Sort(findings)
	fold(findings, result.Targets)
	Sort(findings)
	return findings
}

// Sort puts findings worst first, with the waived ones last. The packages that a user chose come
// before the NVIDIA libraries that they pulled in, and one that speaks for others before the rest.
func Sort(findings []Finding) {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(lists.FalseFirst(a.Waived != "", b.Waived != ""), cmp.Compare(b.Status, a.Status), lists.FalseFirst(a.vendor, b.vendor),
			b.likewise-a.likewise)
	})
}
