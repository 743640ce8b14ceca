package report

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/explain"
	"github.com/archscan/archscan/internal/report/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Explain is what goes into the explanation of an error.
type Explain struct{ *explain.Result }

var origins = map[explain.Origin]string{explain.FromLog: ", from the log", explain.FromThisMachine: ", on this machine"}

type explainDocument struct {
	Schema    int                 `json:"schema"`
	Errors    []explain.Diagnosis `json:"errors"`
	Libraries []string            `json:"stack"`
	Targets   []arch.Target       `json:"targets"`
	Findings  []finding.Finding   `json:"findings"`
	Commands  []string            `json:"commands"`
	Problems  []verdict.Problem   `json:"problems"`
	Notes     []string            `json:"notes"`
	Summary   string              `json:"summary"`
}

// Report explains each error, and names the culprit or the command that would.
func (c Explain) Report() *Report {
	d := &explainDocument{
		Schema: inventory.Schema, Errors: c.Log.Errors, Libraries: list(c.Log.Libraries), Targets: list(c.Machine.Targets),
		Findings: describeFaults(c.Faults), Commands: []string{}, Problems: []verdict.Problem{}, Notes: slices.Clone(c.Machine.Problems),
	}
	r := &Report{Command: "explain", ExitCode: c.ExitCode(), Document: d}
	for _, target := range c.Machine.Targets {
		r.Header = append(r.Header, finding.Detail{Label: "GPU", Text: target.String() + origins[c.Origin]})
	}
	if c.Judged != nil {
		r.Header = append(r.Header, finding.Detail{Label: "Scanned", Text: words.Some(slices.Concat(c.Local.Environments, c.Local.Loose), 3)})
		d.Problems = list(c.Judged.Problems)
		c.addSuspects(d)
	}
	for _, diagnosis := range c.Log.Errors {
		r.Findings = append(r.Findings, describeError(diagnosis, c.HasCulprit()))
	}
	r.Findings = append(r.Findings, d.Findings...)
	if !c.HasCulprit() && (c.Judged == nil || len(c.Local.Missing) > 0) {
		d.Commands = list(c.commands())
	}
	if len(d.Commands) > 0 {
		next := finding.Finding{Status: verdict.JIT, Label: "NEXT", Summary: "to find the culprit, run this on the machine where it failed"}
		for _, command := range d.Commands {
			next.Add("Run", command)
		}
		r.Findings = append(r.Findings, next)
		d.Summary = "The files in the log are not on this machine, so no culprit can be named here."
		if len(c.Log.Libraries)+len(c.Log.Scripts) == 0 {
			d.Summary = "The log names no files, so no culprit can be named from it."
		}
	}
	if d.Summary == "" {
		d.Summary = "The architectures that the packages were built for are not to blame."
	}
	d.Notes = list(d.Notes)
	r.Problems, r.Notes, r.Closing = d.Problems, d.Notes, d.Summary
	return r
}

var blames = map[explain.Blame]string{
	explain.Yes:      "architectures are to blame",
	explain.Possibly: "architectures may be to blame",
	explain.No:       "architectures are not to blame",
}

// describeError leaves out the general fix where a culprit's own block has a better one.
func describeError(d explain.Diagnosis, hasCulprit bool) finding.Finding {
	f := finding.Finding{Status: verdict.Fail, Label: "ERROR", Summary: d.Error}
	if d.Code != 0 {
		f.Summary += fmt.Sprintf(" (CUDA error %d)", d.Code)
	}
	f.Add("Meaning", d.Meaning)
	f.Add("Cause", blames[d.Architectures])
	if !hasCulprit || d.Tool != explain.Check {
		f.Add("Fix", d.Fix)
	}
	return f
}

func (c Explain) addSuspects(d *explainDocument) {
	if len(c.Machine.Targets) == 0 {
		if c.Log.Needs(explain.Check) {
			d.Findings = append(d.Findings, c.contents()...)
			d.Summary = "The GPU is not known, so no culprit can be named. Add the output of nvidia-smi to the log, or give --gpu."
		}
		return
	}
	summary := "No file in the stack is at fault, but CUDA can report an error late. The likely %s %s."
	if c.InStack {
		summary = "The %s %s."
	} else if len(c.Log.Libraries) == 0 {
		summary = "The likely %s %s."
	}
	var chosen []finding.Finding
	for _, suspect := range c.Suspects {
		chosen = append(chosen, finding.Explain(c.Judged, suspect))
	}
	finding.Sort(chosen)
	d.Findings = append(d.Findings, chosen...)
	var culprits []string
	for _, f := range chosen {
		if name := strings.TrimSpace(f.Package + " " + f.Version); f.Gates && !slices.Contains(culprits, name) {
			culprits = append(culprits, name)
		}
	}
	if others := c.LeftOut; others > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("%s outside this stack %s left out; `archscan check` shows all",
			words.Count(others, "finding"), words.Pick(others, "is", "are")))
	}
	switch {
	case len(culprits) > 0 && c.Log.Needs(explain.Check):
		d.Summary = fmt.Sprintf(summary, words.Pick(len(culprits), "culprit is", "culprits are"), words.Some(culprits, 4))
	case len(culprits) > 0:
		d.Summary = "Apart from this error, " + words.Some(culprits, 4) + " will not run in full on this GPU."
	case len(chosen)+len(d.Problems) > 0:
		d.Summary = "No culprit was found, but not everything could be read or judged."
	case c.Log.Needs(explain.Check):
		d.Summary = "No culprit was found: all the scanned code can run on this GPU. " +
			"The failure may be from another GPU or driver, or from kernels that are compiled at run time."
	}
}

// contents shows what the libraries in the stack were built for.
func (c Explain) contents() (blocks []finding.Finding) {
	for _, pkg := range c.Judged.Inventory.Packages {
		for _, file := range pkg.Files {
			if len(file.Groups) == 0 || !c.Local.InFrames(pkg.Source, file.Path) {
				continue
			}
			block := finding.About(&pkg, verdict.Unknown, "")
			block.Label, block.Summary, block.Files = "STACK", pkg.Label()+" is in the stack and has GPU code", []string{file.Path}
			block.Add("File", file.Path)
			groups := slices.Clone(file.Groups)
			slices.SortStableFunc(groups, func(a, b inventory.Group) int { return b.Modules - a.Modules })
			const mostShown = 3
			for _, group := range groups[:min(len(groups), mostShown)] {
				block.Add("Contains", finding.Images(group.Images)+" ("+words.Count(group.Modules, "module")+")")
			}
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// commands returns what to run on the machine that the log is from.
func (c Explain) commands() (commands []string) {
	if c.Log.Needs(explain.Check) {
		commands = append(commands, commandLine(explain.Check, c.Elsewhere())+targetFlags(c.Machine.Targets))
	}
	if c.Log.Needs(explain.Doctor) {
		commands = append(commands, commandLine(explain.Doctor, c.Local.Missing[:min(len(c.Local.Missing), 1)]))
	}
	return commands
}

func commandLine(tool explain.Tool, inputs []string) string {
	text := "archscan " + string(tool)
	for _, input := range inputs {
		if input = path.Clean(input); strings.HasPrefix(input, "-") {
			input = "./" + input
		}
		text += " " + words.ShellQuote(input)
	}
	return text
}

// targetFlags lets the command work on a login node too, which has the files but not the GPU.
func targetFlags(targets []arch.Target) string {
	var capabilities []string
	for _, target := range targets {
		if !slices.Contains(capabilities, target.Capability.String()) {
			capabilities = append(capabilities, target.Capability.String())
		}
	}
	if len(targets) == 0 {
		return ""
	}
	flags, driver := " --gpu "+strings.Join(capabilities, ","), targets[0].Driver
	if derived, _ := arch.ParseDriver(driver.Version); driver.Version != "" && derived == driver {
		return flags + " --driver " + driver.Version
	} else if !driver.CUDA.IsZero() {
		return flags + " --driver " + driver.CUDA.String()
	}
	return flags
}
