package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/report/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Check is what goes into the report of a check.
type Check struct {
	Result *verdict.Result
	// PolicyFile is the path of the one that was read, or "".
	PolicyFile string
	// HostCPU is this machine's processor, and MachineNotes are the remarks on its GPUs.
	HostCPU      string
	MachineNotes []string
	Verbose      bool
}

type checkDocument struct {
	Schema   int                     `json:"schema"`
	Targets  []arch.Target           `json:"targets"`
	Sources  []inventory.Source      `json:"sources"`
	Packages []verdict.PackageResult `json:"packages"`
	Problems []verdict.Problem       `json:"problems"`
	Findings []finding.Finding       `json:"findings"`
	Notes    []string                `json:"notes"`
	Summary  string                  `json:"summary"`
}

// Report assembles the report.
func (c Check) Report() *Report {
	result := c.Result
	r := &Report{
		Command: "check", Header: slices.Concat(sourceLines(result), targetLines(result.Targets), policyLine(c.PolicyFile)),
		Problems: result.Problems, Notes: slices.Concat(c.MachineNotes, finding.Notes(result, c.HostCPU)),
		Table: Table{Targets: result.Targets}, Verbose: c.Verbose, NoGPU: result.NoGPU, ExitCode: result.ExitCode(),
	}
	if !result.NoGPU {
		r.Findings = finding.Of(result)
	}
	if required := result.Policy.Require; !required.IsZero() {
		r.Header = append(r.Header, finding.Detail{Label: "Required", Text: finding.Requirements(required)})
	}
	for i, name := range packageNames(result.Packages) {
		if pkg := &result.Packages[i]; pkg.HasCUDA() {
			r.Table.Rows, r.Subjects = append(r.Table.Rows, Row{name, pkg.Verdicts}), append(r.Subjects, pkg.Label())
		}
	}
	slices.SortStableFunc(r.Table.Rows, func(a, b Row) int { return int(b.worst() - a.worst()) })
	if c.Verbose {
		r.Header = append(r.Header, countLines(result.Inventory.Sources)...)
		r.Rules = rules(result)
	}
	r.Closing = c.closing(r)
	r.Document = checkDocument{
		inventory.Schema, list(result.Targets), result.Inventory.Sources, result.Packages,
		list(r.Problems), list(r.Findings), list(r.Notes), r.Closing,
	}
	return r
}

// policyLine names the policy file, since one that was found unasked changes the answer.
func policyLine(path string) []finding.Detail {
	if path == "" {
		return nil
	}
	return []finding.Detail{{Label: "Policy", Text: path}}
}

// list keeps JSON from showing null.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

// rules gives each package a block with the rule behind each file's verdict.
func rules(result *verdict.Result) (blocks []finding.Finding) {
	for i := range result.Packages {
		pkg := &result.Packages[i]
		block := finding.About(pkg.Package, verdict.Native, "")
		block.Label, block.Summary = "RULE", pkg.Label()
		for _, file := range pkg.Files {
			var lines []finding.Detail
			targets := map[finding.Detail][]arch.Target{}
			for t := range file.Verdicts {
				line := finding.Detail{Label: file.Verdicts[t].Status.String(), Text: finding.Rule(file, &file.Verdicts[t])}
				if targets[line] == nil {
					lines = append(lines, line)
				}
				targets[line] = append(targets[line], result.Targets[t])
			}
			for _, line := range lines {
				where := ""
				if len(lines) > 1 {
					where = " on " + finding.NameTargets(targets[line], result.Targets)
				}
				block.Add(line.Label, file.Path+where+": "+line.Text)
			}
		}
		if len(block.Details) > 0 {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

func (c Check) closing(r *Report) string {
	var answer, requirements string
	if !c.Result.Policy.Require.IsZero() && (c.Result.ReadAll() || len(c.Result.Breaches) > 0) {
		requirements = finding.RequirementsSummary(c.Result.Breaches)
	}
	switch {
	case r.NoGPU && len(r.Table.Rows) > 0:
		answer = "No answer: no GPU was found, so the table has one of each compute capability. Name yours with --gpu or --machine."
	case len(r.Table.Rows) == 0 && r.unread() > 0:
		answer = "No answer."
	case len(r.Table.Rows) == 0 && requirements != "":
	case len(r.Table.Rows) == 0 && slices.ContainsFunc(c.Result.Packages, func(p verdict.PackageResult) bool {
		return slices.ContainsFunc(p.Files, func(f verdict.FileResult) bool { return f.AMD || f.Shape.LTO || len(f.Shape.Variants) > 0 })
	}):
		answer = "There are no CUDA kernels here that get loaded at run time."
	case len(r.Table.Rows) == 0:
		answer = "No GPU code was found."
	case len(r.Table.Targets) > 0:
		answer = r.Table.summary()
	}
	if r.NoGPU && len(r.Table.Rows) == 0 {
		answer += " No GPU was found either; name one with --gpu or --machine."
	}
	return strings.TrimSpace(strings.TrimSpace(answer+" "+requirements) + r.reservations())
}

// summary counts the packages by their worst status.
func (t Table) summary() string {
	var counts [verdict.Fail + 1]int
	total, unused := len(t.Rows), 0
	for _, row := range t.Rows {
		if slices.ContainsFunc(row.Verdicts, func(v verdict.Verdict) bool { return v.Reason != verdict.Unused }) {
			counts[row.worst()]++
		} else {
			unused++
		}
	}
	some, all := "this GPU", "this GPU"
	if len(t.Targets) > 1 {
		some, all = "at least one of these GPUs", "each of these GPUs"
	}
	var sentences []string
	// Where everything runs, say that first.
	if counts[verdict.Partial]+counts[verdict.Unknown]+counts[verdict.Fail] == 0 && total > 1 && counts[verdict.Native] < total {
		text := fmt.Sprintf("All %s with GPU code run on %s", words.Count(total, "package"), all)
		if unused > 0 {
			text = fmt.Sprintf("%s of %s with GPU code %s on %s, and %s not used", words.Number(total-unused), words.Count(total, "package"),
				words.Pick(total-unused, "runs", "run"), all, words.Pick(unused, "the other is", "the others are"))
		}
		if counts[verdict.JIT] > 0 {
			return fmt.Sprintf("%s: %s natively, %s by compiling PTX.", text, words.Number(counts[verdict.Native]), words.Number(counts[verdict.JIT]))
		}
		return strings.Replace(text, " on ", " natively on ", 1) + "."
	}
	for status := verdict.Fail; status >= verdict.Native; status-- {
		count := counts[status]
		if count == 0 {
			continue
		}
		run, where := words.Pick(count, "runs", "run"), some
		does := [...]string{
			verdict.Fail: "cannot run", verdict.Unknown: "could not be judged", verdict.Partial: run + " only in part",
			verdict.JIT: run + " by compiling PTX", verdict.Native: run + " natively",
		}[status]
		if status == verdict.Native {
			where = all
		}
		switch {
		case total == 1:
			sentences = append(sentences, fmt.Sprintf("%s %s on %s.", t.Rows[0].Name, does, where))
		case count == total && status == verdict.Native:
			sentences = append(sentences, fmt.Sprintf("All %s with GPU code %s on %s.", words.Count(total, "package"), does, where))
		case len(sentences) == 0:
			sentences = append(sentences, fmt.Sprintf("%s of %s with GPU code %s on %s.", words.Number(count), words.Count(total, "package"), does, where))
		case status == verdict.Native && unused == 0:
			sentences = append(sentences, fmt.Sprintf("The other %s %s.", words.Pick(count, "one", words.Number(count)), does))
		default:
			sentences = append(sentences, fmt.Sprintf("%s %s.", words.Number(count), does))
		}
	}
	if unused > 0 {
		sentences = append(sentences, fmt.Sprintf("%s %s not used.", words.Number(unused), words.Pick(unused, "is", "are")))
	}
	return strings.Join(sentences, " ")
}
