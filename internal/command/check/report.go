package check

import (
	"slices"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/host/fleet"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/inventory"
)

// Report is what goes into the report of a check.
type Report struct {
	Result *gate.Result
	// PolicyFile is the path of the one that was read, or "".
	PolicyFile string
	// Regressions are those from the policy's baseline, and PolicyNotes say what of the policy was not applied.
	Regressions []finding.Finding
	PolicyNotes []string
	// HostCPU is this machine's processor, and MachineNotes are the remarks on its GPUs.
	HostCPU      string
	MachineNotes []string
	// Nodes are the machines that --machine named, and NodeCounts says what became of them.
	Nodes      []fleet.Node
	NodeCounts inventory.Counts
	// EveryKind is set if every kind of GPU was judged, so that the answer is a range.
	// LeftOut counts the kinds that are not found beside the files' CPU.
	EveryKind bool
	LeftOut   int
	// Quiet leaves only the answer in the text report.
	Verbose, Quiet bool
	// ForPage adds what only a page has room for: all lost kernels, and support by version.
	ForPage bool
}

type labelledTarget struct {
	arch.Target
	Label string `json:"label"`
}

type judgedSource struct {
	inventory.Source
	Verdicts []grade.Verdict `json:"verdicts"`
}

type data struct {
	Schema   int                  `json:"schema"`
	Status   grade.Status         `json:"status"`
	Targets  []labelledTarget     `json:"targets"`
	Sources  []judgedSource       `json:"sources"`
	Packages []rule.PackageResult `json:"packages"`
	Problems []gate.Problem       `json:"problems"`
	Shards   []inventory.Shard    `json:"shards,omitempty"`
	Findings []*render.Block      `json:"findings"`
	Notes    []string             `json:"notes"`
	Summary  string               `json:"summary"`
}

// Document puts the check into words.
func (r Report) Document() *render.Document {
	result := r.Result
	d := &render.Document{
		Command: "check", Header: r.header(), Problems: command.ProblemsOf(result, r.Verbose),
		Notes: slices.Concat(r.PolicyNotes, r.MachineNotes, finding.Notes(result, r.HostCPU)), Placements: placements(result, r.Nodes),
		Verbose: r.Verbose, Quiet: r.Quiet, NoGPU: result.NoGPU, ExitCode: result.ExitCode(),
	}
	if slices.ContainsFunc(r.Regressions, func(f finding.Finding) bool { return f.Gates }) {
		d.ExitCode = 1
	}
	// Without a real GPU nothing is a finding, but a page still explains its cells, and any table marks the waived ones.
	var findings []finding.Finding
	if !result.NoGPU || r.ForPage || len(result.Policy.Waivers) > 0 {
		findings = finding.Of(result)
		nameSources(findings, result)
	}
	if !result.NoGPU {
		d.Findings = slices.Concat(finding.Blocks(findings), finding.Blocks(r.Regressions))
	} else {
		d.Findings = linksWithoutGPU(result)
	}
	d.Findings = append(d.Findings, cpuBlocks(result)...)
	a := answer{Report: r, environments: r.withGPUCode(), labels: command.Labels(result.Targets)}
	a.places = placesOf(findings)
	d.Answer = a.text(d.Shown(d.Findings))
	a.why = newCauses(result, findings, d.Problems)
	if r.ForPage {
		d.Histories = histories(result, a.labels)
		shortNames := map[string]string{}
		for i := range findings {
			findings[i].Appendix = lostKernels(findings[i].Found, shortNames)
		}
	}
	rows := packageRows(result)
	for _, row := range rows {
		d.Subjects = append(d.Subjects, render.Subject{Label: row.Label(), Source: row.Source})
	}
	slices.SortStableFunc(rows, packageRow.compare)
	d.Tables = a.tables(rows)
	if r.Verbose {
		d.Rules = rules(result)
	} else if r.EveryKind && len(a.environments) > 0 {
		d.Outline = a.outline(rows)
	}
	d.Data = r.data(d, a.labels)
	return d
}

func (r Report) data(d *render.Document, labels []string) data {
	result := r.Result
	document := data{
		Schema: inventory.Schema, Status: result.Status(), Targets: []labelledTarget{}, Sources: []judgedSource{},
		Packages: result.Packages, Problems: command.OrEmpty(result.Problems), Findings: command.OrEmpty(d.Findings),
		Notes: command.OrEmpty(d.Notes), Summary: d.Answer, Shards: result.Inventory.Shards,
	}
	if len(r.Regressions) > 0 {
		document.Status = grade.Fail // as for any broken requirement
	}
	for t, target := range result.Targets {
		document.Targets = append(document.Targets, labelledTarget{target, labels[t]})
	}
	for _, source := range Sources(result) {
		document.Sources = append(document.Sources, judgedSource{source.Source, source.Verdicts(len(result.Targets))})
	}
	return document
}

// withGPUCode returns the environments of a result that have anything to judge.
func (r Report) withGPUCode() (judged []*Environment) {
	for _, e := range Environments(r.Result) {
		if slices.ContainsFunc(e.Members, (*rule.PackageResult).HasVerdict) {
			judged = append(judged, e)
			if r.EveryKind {
				e.drivers = oldestDrivers(r.Result, e)
			}
		}
	}
	return judged
}

// placesOf counts from the end, so that a package with no finding, and so with 0, comes last.
func placesOf(findings []finding.Finding) map[*inventory.Package]int {
	places := map[*inventory.Package]int{}
	for i, f := range slices.Backward(findings) {
		for _, pkg := range f.Packages() {
			places[pkg] = len(findings) - i
		}
	}
	return places
}

// nameSources has each finding say whose it is, where several sources have GPU code.
func nameSources(findings []finding.Finding, result *gate.Result) {
	sources := map[string]bool{}
	for i := range result.Packages {
		if result.Packages[i].HasVerdict() {
			sources[result.Packages[i].Source] = true
		}
	}
	for i, f := range findings {
		isLooseFile := slices.Contains(f.Files, f.Source)
		if len(sources) > 1 && f.Source != "" && f.Source != f.Package && !isLooseFile {
			findings[i].Summary += " (in " + f.Source + ")"
		}
	}
}

// rules gives each package a block with the rule behind each file's verdict.
func rules(result *gate.Result) (blocks []*render.Block) {
	for i := range result.Packages {
		pkg := &result.Packages[i]
		block := finding.About(pkg.Package, grade.Native, "")
		block.Label, block.Summary = "RULE", pkg.Label()
		for f, file := range pkg.Files {
			var targets lists.Groups[render.Detail, arch.Target]
			for t := range file.Verdicts {
				judged := pkg.On(result.Targets[t]).Files[f]
				line := render.Detail{Label: file.Verdicts[t].Status.String(), Text: finding.Rule(judged, &file.Verdicts[t])}
				if file.Verdicts[t].Exemption != "" && file.Verdicts[t].Status == grade.Native {
					line.Label = "aside"
				}
				targets.Add(line, result.Targets[t])
			}
			for line, gpus := range targets.All() {
				where := ""
				if len(gpus) < len(file.Verdicts) {
					where = " on " + finding.NameTargets(gpus, result.Targets)
				}
				block.Add(line.Label, file.Path+where+": "+line.Text)
			}
		}
		addLinkRules(&block, pkg)
		if len(block.Details) > 0 {
			blocks = append(blocks, &block.Block)
		}
	}
	return blocks
}
