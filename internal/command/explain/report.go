package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// Case is a log with what could be found out about it here.
type Case struct {
	Log   Log
	Local Local
	// Machine has the GPUs to judge by, and Origin says where they are from.
	Machine gpu.Machine
	Origin  string
	// Inventory is the finished scan of the local files, and Loading the findings on how they load.
	Inventory *inventory.Inventory
	Loading   []finding.Finding
}

type document struct {
	Schema    int               `json:"schema"`
	Errors    []Diagnosis       `json:"errors"`
	Libraries []string          `json:"stack"`
	Targets   []arch.Target     `json:"targets"`
	Findings  []finding.Finding `json:"findings"`
	Commands  []string          `json:"commands"`
	Problems  []report.Problem  `json:"problems"`
	Notes     []string          `json:"notes"`
	Summary   string            `json:"summary"`
}

// Report explains each error, and names the culprit or the command that would. Its findings gate
// if a culprit is named. incomplete is true if the files are here but could not all be judged.
func (c Case) Report() (r *report.Report, incomplete bool) {
	d := &document{
		Schema: inventory.Schema, Errors: c.Log.Errors, Libraries: append([]string{}, c.Log.Libraries...),
		Targets: append([]arch.Target{}, c.Machine.Targets...), Findings: []finding.Finding{},
		Commands: []string{}, Problems: []report.Problem{}, Notes: slices.Concat([]string{}, c.Machine.Problems),
	}
	r = &report.Report{Command: "explain", Document: d}
	for _, target := range c.Machine.Targets {
		r.Header = append(r.Header, finding.Detail{Label: "GPU", Text: target.String() + c.Origin})
	}
	scanned := c.Inventory != nil && (len(c.Local.Environments) > 0 || len(c.Inventory.Packages)+len(c.Inventory.Problems) > 0)
	if scanned {
		r.Header = append(r.Header, finding.Detail{Label: "Scanned", Text: words.Some(slices.Concat(c.Local.Environments, c.Local.Loose), 3)})
		d.Problems = report.Problems(c.Inventory)
		c.judge(d)
		incomplete = len(d.Problems) > 0 || len(c.Machine.Problems) > 0 || len(c.Machine.Targets) == 0 && c.Log.Needs(Check)
	}
	named := slices.ContainsFunc(d.Findings, func(f finding.Finding) bool { return f.Gates })
	for _, diagnosis := range c.Log.Errors {
		r.Findings = append(r.Findings, diagnosis.block(named))
	}
	r.Findings = append(r.Findings, d.Findings...)
	if !named && (!scanned || len(c.Local.Missing) > 0) {
		d.Commands = append(d.Commands, c.commands()...)
	}
	if len(d.Commands) > 0 {
		next := finding.Finding{Status: compat.JIT, Label: "NEXT", Summary: "to find the culprit, run this on the machine where it failed"}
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
	d.Notes = append([]string{}, d.Notes...)
	r.Problems, r.Notes, r.Closing = d.Problems, d.Notes, d.Summary
	return r, incomplete || r.Incomplete()
}

// block leaves out the general fix where a culprit's own block has a better one.
func (d Diagnosis) block(hasCulprit bool) finding.Finding {
	f := finding.Finding{Status: compat.Fail, Label: "ERROR", Summary: d.Error}
	if d.Code != 0 {
		f.Summary += fmt.Sprintf(" (CUDA error %d)", d.Code)
	}
	f.Add("Meaning", d.Meaning)
	f.Add("Cause", map[Blame]string{Yes: "architectures are to blame", Possibly: "architectures may be to blame", No: "architectures are not to blame"}[d.Architectures])
	if !hasCulprit || d.Tool != Check {
		f.Add("Fix", d.Fix)
	}
	return f
}

// judge keeps the findings on the files in the stack. If there are none, the library that failed may
// have been called earlier, since CUDA reports errors late, so any other finding is a suspect.
func (c Case) judge(d *document) {
	d.Findings = append(d.Findings, c.Loading...)
	if len(c.Machine.Targets) == 0 {
		if c.Log.Needs(Check) {
			d.Findings = append(d.Findings, c.contents()...)
			d.Summary = "The GPU is not known, so no culprit can be named. Add the output of nvidia-smi to the log, or give --gpu."
		}
		return
	}
	compilesPTX := slices.ContainsFunc(c.Log.Errors, func(e Diagnosis) bool { return strings.Contains(e.Error, "PTX JIT") })
	all := slices.DeleteFunc(finding.Of(compat.Judge(c.Inventory, c.Machine.Targets), nil), func(f finding.Finding) bool {
		return f.Status == compat.JIT && !compilesPTX
	})
	chosen, summary := all, "No file in the stack is at fault, but CUDA can report an error late. The likely %s %s."
	if len(c.Log.Libraries) == 0 {
		summary = "The likely %s %s."
	}
	for _, involved := range []func(source, file string) bool{c.Local.inFrames, c.Local.inImports} {
		if some := slices.DeleteFunc(slices.Clone(all), func(f finding.Finding) bool {
			return f.Status == compat.Unknown || !slices.ContainsFunc(f.Files, func(file string) bool { return involved(f.Source, file) })
		}); len(some) > 0 {
			chosen, summary = some, "The %s %s."
			break
		}
	}
	var culprits []string
	for _, f := range chosen {
		if f.Gates = f.Status != compat.Unknown; f.Gates {
			culprits = appendNew(culprits, strings.TrimSpace(f.Package+" "+f.Version))
		}
		d.Findings = append(d.Findings, f)
	}
	if others := len(all) - len(chosen); others > 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("%s outside this stack %s left out; `archscan check` shows all",
			words.Count(others, "finding"), words.Pick(others, "is", "are")))
	}
	switch {
	case len(culprits) > 0 && c.Log.Needs(Check):
		d.Summary = fmt.Sprintf(summary, words.Pick(len(culprits), "culprit is", "culprits are"), words.Some(culprits, 4))
	case len(culprits) > 0:
		d.Summary = "Apart from this error, " + words.Some(culprits, 4) + " will not run in full on this GPU."
	case len(chosen)+len(d.Problems) > 0:
		d.Summary = "No culprit was found, but not everything could be read or judged."
	case c.Log.Needs(Check):
		d.Summary = "No culprit was found: all the scanned code can run on this GPU. " +
			"The failure may be from another GPU or driver, or from kernels that are compiled at run time."
	}
}

// contents shows what the libraries in the stack were built for.
func (c Case) contents() (blocks []finding.Finding) {
	for _, pkg := range c.Inventory.Packages {
		for _, file := range pkg.Files {
			if len(file.Groups) == 0 || !c.Local.inFrames(pkg.Source, file.Path) {
				continue
			}
			block := finding.About(&pkg, compat.JIT, "")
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
func (c Case) commands() (commands []string) {
	if c.Log.Needs(Check) {
		inputs := c.Local.Missing
		if len(inputs) == 0 {
			const mostNamed = 4
			inputs = slices.DeleteFunc(slices.Clone(c.Log.Libraries), func(file string) bool { return !strings.Contains(file, "/") || isSystemLibrary(file) })
			inputs = inputs[:min(len(inputs), mostNamed)]
		}
		commands = append(commands, command(Check, inputs)+targetFlags(c.Machine.Targets))
	}
	if c.Log.Needs(Doctor) {
		commands = append(commands, command(Doctor, c.Local.Missing[:min(len(c.Local.Missing), 1)]))
	}
	return commands
}

func command(tool Tool, inputs []string) string {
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
		capabilities = appendNew(capabilities, target.Capability.String())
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
