package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/doctor"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

type data struct {
	Schema    int             `json:"schema"`
	Errors    []Diagnosis     `json:"errors"`
	Culprits  []Culprit       `json:"culprits"`
	Libraries []string        `json:"stack"`
	Targets   []arch.Target   `json:"targets"`
	Platform  string          `json:"platform,omitempty"`
	Python    string          `json:"python,omitempty"`
	Findings  []*render.Block `json:"findings"`
	Advice    []*render.Block `json:"advice"`
	Commands  []string        `json:"commands"`
	Problems  []gate.Problem  `json:"problems"`
	Notes     []string        `json:"notes"`
	Summary   string          `json:"summary"`
}

// Document explains each error, and names the culprit or the command that would.
func (r *Result) Document() *render.Document {
	d := &data{
		Schema: inventory.Schema, Errors: r.Log.Errors, Culprits: command.OrEmpty(r.Culprits),
		Libraries: command.OrEmpty(r.Log.Libraries), Targets: command.OrEmpty(r.Machine.Targets),
		Platform: r.Log.Platform, Python: r.Log.Python, Summary: r.answer(),
		Findings: command.OrEmpty(r.findings()), Commands: command.OrEmpty(r.commands()),
		Problems: command.OrEmpty(r.problems()), Notes: command.OrEmpty(r.notes()), Advice: command.OrEmpty(r.advice()),
	}
	document := &render.Document{
		Command: "explain", Answer: d.Summary, Header: r.header(), Problems: command.ProblemBlocks(d.Problems, false),
		Notes: d.Notes, Reply: r.reply(d), Data: d, ExitCode: r.ExitCode(),
	}
	for _, diagnosis := range r.Log.Errors {
		document.Findings = append(document.Findings, describeError(diagnosis, needsOwnFix(diagnosis, r.HasProof(), len(d.Advice) > 0)))
	}
	for _, culprit := range r.Culprits {
		if culprit.Certainty == Likely {
			document.Findings = append(document.Findings, r.describeLikely(culprit.Lead))
		}
	}
	document.Findings = slices.Concat(document.Findings, d.Findings, d.Advice)
	if len(d.Commands) > 0 {
		next := neutralBlock("NEXT", "to be sure, run this on the machine where it failed")
		for _, line := range d.Commands {
			next.AddAs(render.Command, "Run", line)
		}
		next.Add("How", r.whereToRun())
		document.Findings = append(document.Findings, next)
	}
	return document
}

// neutralBlock is for the reader only. It is no verdict, so it stays out of the document's findings.
func neutralBlock(label, summary string) *render.Block {
	return &render.Block{Status: grade.Unknown, Label: label, Summary: summary}
}

func (r *Result) header() render.Details {
	var lines render.Details
	for _, target := range r.Machine.Targets {
		lines.Add("GPU", target.String()+string(r.Origin))
	}
	for _, target := range r.beside() {
		lines.Add("Beside it", target.String()+", which the error is not about")
	}
	if r.Local.HasFiles() {
		lines.Add("Scanned", words.Some(slices.Concat(r.Local.Environments, r.Local.Loose), 3))
		return lines
	}
	system := r.Log.Platform
	if r.Log.Python != "" {
		system = strings.TrimPrefix(system+", Python "+r.Log.Python, ", ")
	}
	lines.Add("System", system)
	if r.Fetched != nil {
		labels := lists.Map(r.Fetched.Read, Listed.Label)
		lines.Add("Fetched", words.Some(labels, 6))
	}
	return lines
}

// findings are about the files that were read.
func (r *Result) findings() []*render.Block {
	findings := doctor.Blocks(r.Faults)
	if r.Judged == nil {
		return findings
	}
	if r.lacksGPU() {
		return append(findings, r.contents()...)
	}
	return append(findings, finding.Blocks(finding.Explained(r.Judged, r.Suspects))...)
}

var blames = map[Blame]string{
	Yes:      "architectures are to blame",
	Possibly: "architectures may be to blame",
	No:       "architectures are not to blame",
}

func cause(d Diagnosis) string {
	if d.Kind == Harmless {
		return "it is not fatal by itself"
	}
	return blames[d.Architectures]
}

// needsOwnFix is false where a culprit's block, or the advice for the GPU, has a better fix than the error's general one.
func needsOwnFix(d Diagnosis, hasProof, hasAdvice bool) bool {
	if hasProof {
		return d.Tool != Check && d != loaderFailure
	}
	return !hasAdvice || d.Kind != NoCode
}

func describeError(d Diagnosis, withFix bool) *render.Block {
	f := &render.Block{Status: grade.Fail, Label: "ERROR", Summary: d.Error}
	if d.Kind == Harmless {
		f.Status, f.Label = grade.Partial, "WARN"
	}
	if d.Code != 0 && d.Vendor == nvidia {
		f.Summary += fmt.Sprintf(" (CUDA error %d)", d.Code)
	}
	f.Add("Meaning", d.Meaning)
	f.Add("Cause", cause(d))
	if withFix {
		f.Add("Fix", d.Fix)
	}
	return f
}

// contents shows what the libraries in the stack were built for.
func (r *Result) contents() (blocks []*render.Block) {
	for _, pkg := range r.Judged.Inventory.Packages {
		for _, file := range pkg.Files {
			groups := file.AllGroups()
			if len(groups) == 0 || !r.Local.InFrames(pkg.Source, file.Path) {
				continue
			}
			block := finding.About(&pkg, grade.Unknown, "")
			block.Label, block.Summary, block.Files = "STACK", pkg.Label()+" is in the stack and has GPU code", []string{file.Path}
			block.AddAs(render.Path, "File", file.Path)
			slices.SortStableFunc(groups, func(a, b inventory.Group) int { return b.Modules - a.Modules })
			const mostShown = 3
			for _, group := range groups[:min(len(groups), mostShown)] {
				block.Add("Contains", finding.Images(group.Images)+" ("+words.Count(group.Modules, "module")+")")
			}
			blocks = append(blocks, &block.Block)
		}
	}
	return blocks
}
