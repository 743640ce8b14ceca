package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/report/finding"
	"github.com/archscan/archscan/verdict"
)

// mostBlocks is how many findings are explained in text before the rest are only named. When a
// driver is too old for a whole environment, twenty blocks say no more than a few.
const mostBlocks = 8

func (r *Report) print(p *Printer) {
	if r.Quiet {
		p.line(printable(r.Closing))
		return
	}
	p.Paragraph(r.Closing)
	p.Gap()
	p.Fields(r.Header)
	shown := r.shown()
	switch {
	case r.Range != nil && !r.Verbose:
		r.Range.print(p)
		// The exceptions have a line each, so only what decides the exit code is explained.
		shown = slices.DeleteFunc(shown, func(f finding.Finding) bool { return !f.Gates && f.Status != verdict.Unknown })
	case len(r.Table.Targets) < 2 || len(r.Table.Rows) == 0:
	case r.Verbose:
		r.Table.print(p)
	default:
		r.Table.folded().print(p)
	}
	for i, f := range shown {
		if i >= mostBlocks && len(shown) > mostBlocks+1 && !r.Verbose {
			p.hanging(p.paint(label(f), f.Status)+"  ", columns(label(f))+2, f.Summary)
			continue
		}
		p.Block(f)
	}
	if len(shown) > mostBlocks+1 && !r.Verbose {
		p.Paragraph("Add -v to have these explained too.")
	}
	for _, rule := range r.Rules {
		p.Block(rule)
	}
	printProblems(p, r.Problems, r.Verbose)
	p.Notes(r.Notes)
}

func printProblems(p *Printer, problems []verdict.Problem, all bool) {
	const mostProblems = 20
	for i, problem := range problems {
		if i == mostProblems && !all {
			p.Paragraph(fmt.Sprintf("And %d more, which --format json lists.", len(problems)-i))
			return
		}
		p.Block(asFinding(problem))
	}
}

// folded makes one row of the packages that are native everywhere, if there are many.
func (t Table) folded() Table {
	const mostRows = 8
	others := slices.DeleteFunc(slices.Clone(t.Rows), func(row Row) bool {
		return !slices.ContainsFunc(row.Verdicts, func(v verdict.Verdict) bool { return cell(v) != verdict.Native.String() })
	})
	native := len(t.Rows) - len(others)
	if len(t.Rows) <= mostRows || native < 2 {
		return t
	}
	name := fmt.Sprintf("%d other packages", native)
	if len(others) == 0 {
		name = fmt.Sprintf("all %d packages", native)
	}
	return Table{t.Targets, append(others, Row{name, make([]verdict.Verdict, len(t.Targets))})}
}

// headings returns the lines of each column's heading: name, capability, and driver where drivers differ.
func (t Table) headings() [][]string {
	const mostNamed = 8
	first := t.Targets[0]
	capabilities := map[string]bool{}
	named, drivers := false, false
	for _, target := range t.Targets {
		capabilities[target.Capability.String()] = true
		named = named || target.ShortName() != target.Capability.String()
		drivers = drivers || target.Driver != first.Driver
	}
	headings := make([][]string, len(t.Targets))
	for i, target := range t.Targets {
		if name := target.ShortName(); named && (len(t.Targets) <= mostNamed || len(capabilities) < len(t.Targets)) {
			headings[i] = append(headings[i], strings.TrimPrefix(name, target.Capability.String()))
		}
		if headings[i] = append(headings[i], target.Capability.String()); drivers {
			headings[i] = append(headings[i], driverName(target))
		}
	}
	return headings
}

func driverName(target arch.Target) string {
	switch {
	case target.Version != "":
		return target.Version
	case target.CUDA.IsZero():
		return "any driver"
	}
	return "CUDA " + target.CUDA.String()
}

// print writes the table, in as many parts as the terminal's width needs.
func (t Table) print(p *Printer) {
	headings, nameWidth := t.headings(), 0
	widths := make([]int, len(t.Targets))
	for i, heading := range headings {
		for _, line := range heading {
			widths[i] = max(widths[i], columns(printable(line)))
		}
	}
	for _, row := range t.Rows {
		nameWidth = max(nameWidth, columns(printable(row.Name)))
		for i, judged := range row.Verdicts {
			widths[i] = max(widths[i], len(cell(judged)))
		}
	}
	for start, end := 0, 0; start < len(widths); start = end {
		for used := nameWidth; end < len(widths); end++ {
			if used += 2 + widths[end]; end > start && p.style.Width > 0 && used > p.style.Width {
				break
			}
		}
		p.Gap()
		for line := range headings[0] {
			text := pad("", nameWidth)
			for i := start; i < end; i++ {
				text += "  " + pad(printable(headings[i][line]), widths[i])
			}
			p.line(text)
		}
		for _, row := range t.Rows {
			text := pad(printable(row.Name), nameWidth)
			for i, judged := range row.Verdicts[start:end] {
				text += "  " + p.paint(cell(judged), judged.Status) + pad("", widths[start+i]-len(cell(judged)))
			}
			p.line(text)
		}
	}
	p.Gap()
}

// plainText is a finding as the lines of a log.
func plainText(f finding.Finding) []string {
	var lines []string
	for _, detail := range details(f) {
		lines = append(lines, printable(detail.Label+": "+detail.Text))
	}
	return lines
}
