package fix

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

type data struct {
	*Result
	Summary string          `json:"summary"`
	Faults  []string        `json:"faults,omitempty"`
	Rebuild []rebuild       `json:"rebuild,omitempty"`
	Tried   []trial.Account `json:"tried"`
	Notes   []string        `json:"notes,omitempty"`
}

// Document has the answer with its commands. Text has the evidence only if verbose is set, and JSON always.
func (r *Result) Document(verbose bool) *render.Document {
	targets := trial.Targets(r.Targets)
	d := data{
		Result: r, Summary: r.answer(), Faults: targets.DescribeVerdicts(r.Faults), Rebuild: r.rebuilds(),
		Tried: targets.DescribeAttempts(r.Tried), Notes: r.notes(),
	}
	for _, build := range r.Unbuilt {
		if build.Variable != "" {
			d.Rebuild = append(d.Rebuild, newRebuild(build.Name, build.Recipe))
		}
	}
	document := &render.Document{Command: "fix", Answer: d.Summary, Notes: d.Notes, Data: d, ExitCode: r.ExitCode(), Verbose: true}
	document.Advice.Commands(r.Script()...)
	if r.Overridden != "" {
		document.Advice.Line(0, r.Overridden)
	}
	r.addEdits(&document.Advice)
	r.addOtherWays(&document.Advice)
	for _, problem := range r.Problems {
		document.Problems = append(document.Problems, command.ProblemBlock(gate.Problem{Problem: problem}))
	}
	if verbose {
		document.Header, document.Body = r.evidence(d), trial.Listing(d.Tried)
	} else {
		document.Header = r.outline()
	}
	return document
}

// outline has what fails if that stays so, and else the changes that the others follow from.
func (r *Result) outline() (lines render.Details) {
	add := func(label, text string) { lines = append(lines, render.Detail{Label: label, Text: text}) }
	const mostFaults = 3
	faults := trial.Targets(r.Targets).DescribeVerdicts(r.Unmended)
	for _, fault := range faults[:min(len(faults), mostFaults)] {
		add("Today", fault)
	}
	chosen := lists.Filter(r.Changes, func(c Change) bool { return !c.Follows })
	for _, change := range chosen {
		add("Change", describeMove(change))
	}
	var more []string
	if rest := len(faults) - mostFaults; rest > 0 {
		more = append(more, words.Count(rest, "further fault"))
	}
	if rest := len(r.Changes) - len(chosen); rest > 0 {
		more = append(more, words.Count(rest, "change")+words.Pick(rest, " that follows", " that follow"))
	}
	if len(r.Tried) > 0 {
		names := lists.Distinct(lists.Map(r.Tried, func(a trial.Attempt) string { return a.Name }))
		more = append(more, words.Count(len(lists.Set(r.Tried, trial.Attempt.Label)), "trial")+" of "+words.Some(names, 3))
	}
	if len(more) > 0 {
		add("More", "-v shows "+words.List(more, "and"))
	}
	return lines
}

func (r *Result) evidence(d data) render.Details {
	header := trial.Targets(r.Targets).Header(render.Detail{Label: "Input", Text: r.Name}, r.Downloaded)
	for _, fault := range d.Faults {
		header = append(header, render.Detail{Label: "Today", Text: fault})
	}
	for _, build := range command.Unintended(r.CPUBuilds) {
		header = append(header, render.Detail{Label: "Today", Text: command.CPUClause([]gate.CPUBuild{build}, false)})
	}
	for _, change := range r.Changes {
		header = append(header, render.Detail{Label: "Change", Text: describeMove(change)})
	}
	return header
}

func (r *Result) answer() string {
	gpus := trial.Targets(r.Targets).All()
	otherCPU := slices.IndexFunc(r.Faults, isForOtherCPU)
	runs := "run"
	if r.isPartial() {
		runs = "run, though only in part,"
	}
	apart := r.apartFromCPUBuilds()
	switch {
	case r.Stopped == string(trial.Interrupted):
		return "The search was interrupted before it had an answer. Nothing was changed."
	case len(r.Install) > 0 && r.Complete:
		return fmt.Sprintf("To make %s %s on %s, %s:", r.Name, runs, gpus+apart, r.chosen())
	case len(r.Install) > 0:
		return fmt.Sprintf("Part of %s could not be assessed. To make the rest %s on %s, %s:", r.Name, runs, gpus, r.chosen())
	case otherCPU >= 0:
		target := r.Targets[r.Faults[otherCPU].Target]
		return fmt.Sprintf("No change of versions can help, because %s is for another CPU than the %s of %s. "+
			"Make it again for linux-%[2]s, or name the packages with --pip or --conda.", r.Name, target.CPU, target.ShortName())
	case len(r.Unserved) > 0:
		return fmt.Sprintf("No change of packages can help, because the driver does not support %s.",
			trial.Targets(r.Targets).Name(r.Unserved[0]))
	case len(r.Unmended) > 0 && r.Stopped != "":
		return fmt.Sprintf("No replacement for %s is known to run on %s. Stopped: %s.", r.unmended(), gpus, r.Stopped)
	case len(r.Unmended) > 0 && !r.Complete:
		return fmt.Sprintf("No replacement for %s is known to run on %s, but some could not be assessed.", r.unmended(), gpus)
	case len(r.Unmended) > 0:
		return fmt.Sprintf("No replacement for %s that can be installed runs on %s.", r.unmended(), gpus)
	case len(r.Unreplaced) > 0:
		return r.noGPUBuild(gpus)
	case len(r.Unbuilt) > 0 && len(r.Doubts) == 0 && !slices.ContainsFunc(r.Problems, func(p inventory.Problem) bool { return !p.NoWheel }):
		names := lists.Distinct(lists.Map(r.Unbuilt, func(u Unbuilt) string { return u.Name }))
		return fmt.Sprintf("No wheel of %s was found, so there is no certain answer. Nothing else needs a fix.", words.List(names, "or"))
	case !r.Complete:
		return "Nothing that was read needs a fix, but there is no certain answer: not everything could be assessed."
	case !r.HasCode:
		return fmt.Sprintf("No GPU code was found in %s. There is nothing to fix.", r.Name)
	case r.isPartial():
		return fmt.Sprintf("%s already runs on %s, though only in part. To mend that too, add --fail-on partial.", r.Name, gpus+apart)
	}
	return fmt.Sprintf("%s already runs on %s. There is nothing to fix.", r.Name, gpus+apart)
}

func (r *Result) isPartial() bool {
	return slices.ContainsFunc(r.Warnings, trial.VerdictOn.IsPartial)
}

// chosen names the changes that the others follow from.
func (r *Result) chosen() string {
	var moves, versions []string
	for _, c := range r.Changes {
		switch {
		case c.Follows:
		case c.To == "":
			moves = append(moves, "remove "+c.Name)
		case c.isRenewal():
			moves = append(moves, "reinstall "+c.Name)
		case c.Replacement != "":
			moves = append(moves, fmt.Sprintf("replace %s with %s %s", c.Name, c.Replacement, c.To))
		case c.From == c.To:
			versions = append(versions, fmt.Sprintf("the %s build of %s", c.ToBuild, c.Name))
		default:
			versions = append(versions, c.Name+" "+c.To)
		}
	}
	if len(moves)+len(versions) > 3 {
		return "change " + words.Count(len(r.Changes), "package")
	}
	if len(versions) > 0 {
		moves = append(moves, "use "+words.List(versions, "and"))
	}
	return strings.Join(moves, ", and ")
}

func describeMove(c Change) string {
	from, to := strings.TrimSpace(c.From+" "+c.FromBuild), strings.TrimSpace(c.Replacement+" "+c.To+" "+c.ToBuild)
	switch {
	case from == "":
		return fmt.Sprintf("%s %s is added", c.Name, to)
	case c.isRenewal():
		return fmt.Sprintf("%s %s is installed again", c.Name, from)
	case to == "" && !c.Follows:
		return fmt.Sprintf("%s %s is removed", c.Name, from)
	case to == "":
		return fmt.Sprintf("%s %s is no longer needed", c.Name, from)
	}
	return fmt.Sprintf("%s %s becomes %s", c.Name, from, to)
}

// unmendedWhere has each package once that nothing mended, and whose fault passes a test.
func (r *Result) unmendedWhere(test func(trial.VerdictOn) bool) (packages []*inventory.Package) {
	for _, on := range r.Unmended {
		if test(on) {
			packages = append(packages, on.Package.Package)
		}
	}
	return slices.Compact(packages)
}

func (r *Result) unmended() string {
	labels := lists.Map(r.unmendedWhere(func(trial.VerdictOn) bool { return true }), (*inventory.Package).Label)
	if len(labels) > 3 {
		return words.Some(labels, 2)
	}
	return words.List(labels, "or")
}

func (r *Result) addEdits(p *render.Passages) {
	if len(r.Edits) == 0 {
		return
	}
	start := "To keep the change, edit "
	if r.Form == Project {
		start = "Before you run them, edit "
	}
	for i, edit := range r.Edits {
		if i == 0 || edit.File != r.Edits[i-1].File {
			p.Paragraph(start + edit.File + ":")
		}
		switch {
		case edit.Old == "":
			p.Line(2, "add "+edit.New)
		case edit.New == "":
			p.Line(2, "remove "+edit.Old)
		default:
			p.Line(2, "replace "+edit.Old+" with "+edit.New)
		}
	}
}

func (r *Result) notes() []string {
	notes := trial.Targets(r.Targets).DescribeVerdicts(slices.Concat(r.Doubts, r.Warnings))
	notes = slices.Concat(notes, r.untriedNotes(), r.cpuNotes())
	if len(r.Install) > 0 && r.Form == Listing {
		notes = append(notes, "The commands are for the environment that "+r.Name+" describes. "+
			"Run them there, and save it again.")
	}
	if r.Unlinked {
		notes = append(notes, "Links with the packages of "+r.Name+" were neither followed nor mended. "+
			"For that, run fix on the environment itself, or on a list of its packages.")
	}
	if slices.ContainsFunc(r.Tried, trial.Ended(trial.PassedOver)) {
		notes = append(notes, "What was passed over is not proven to fail. To read it in full, add --read-all.")
	}
	if len(r.Unserved) > 0 && len(r.Drivers) == 0 {
		notes = append(notes, "Another driver alone would not do either. "+
			"To see what else has to change, name the new one with --driver.")
	}
	if len(r.Unmended) > 0 && slices.ContainsFunc(r.Tried, trial.Ended(trial.Runs)) {
		notes = append(notes, "Other packages can be mended. To get the commands for those, leave the rest out with --ignore NAME.")
	}
	return notes
}

// addOtherWays gives the remedies that are no change of packages.
func (r *Result) addOtherWays(p *render.Passages) {
	if len(r.Drivers) > 0 {
		var drivers []string
		for _, change := range r.Drivers {
			drivers = append(drivers, fmt.Sprintf("%s for %s", change.Driver, trial.Targets(r.Targets).Name(change.Target)))
		}
		start := "Another driver would do: install "
		if len(r.Install) > 0 {
			start = "Or keep the packages, and install driver "
		}
		p.Paragraph(start + words.List(drivers, "and") + ".")
	}
	for _, pkg := range r.unmendedWhere(func(on trial.VerdictOn) bool { return on.Verdict().Reason == grade.NoDevicePackage }) {
		p.Paragraph("The code of " + pkg.Name + " comes in a package for each processor. Install " +
			words.List(finding.DevicePackages(pkg, r.Targets), "and") + ", from where " + pkg.Name + " came.")
	}
	switch {
	case r.Override == nil:
	case *r.Override == "":
		p.Paragraph("The packages can stay as they are, if you unset HSA_OVERRIDE_GFX_VERSION.")
	default:
		p.Paragraph("Every library has code for a related processor. " +
			"AMD does not support it, but the packages may run as they are with:")
		p.Commands("HSA_OVERRIDE_GFX_VERSION=" + *r.Override)
	}
	for _, build := range r.rebuilds() {
		p.Paragraph(fmt.Sprintf("For %s to run on %s, %s.", build.Name, trial.Targets(r.Targets).All(), build.recipe))
	}
	for _, build := range r.Unbuilt {
		p.Paragraph(fmt.Sprintf("As for %s, %s.", build.Name, build.Recipe))
	}
}

// rebuild is the variable that makes a build from source cover the targets.
type rebuild struct {
	Name     string `json:"name"`
	Variable string `json:"variable"`
	Value    string `json:"value"`
	Toolkit  string `json:"toolkit,omitempty"`
	recipe   advice.Recipe
}

func newRebuild(name string, recipe advice.Recipe) rebuild {
	return rebuild{name, recipe.Variable, recipe.Value, recipe.Toolkits, recipe}
}

// beyondRebuild has the faults that another list of architectures would not mend.
var beyondRebuild = []grade.Reason{grade.WrongVendor, grade.WrongCPU, grade.GFXOverride, grade.NoDevicePackage, grade.NoSideFiles}

// rebuilds names every target, so that the new build loses none. A search that was cut short has not shown that one is needed.
func (r *Result) rebuilds() (rebuilds []rebuild) {
	if len(r.Unserved) > 0 || !r.Complete {
		return nil
	}
	for _, vendor := range vendors.Among(r.Targets) {
		mayHelp := func(on trial.VerdictOn) bool {
			return r.Targets[on.Target].Vendor() == vendor.Name && !slices.Contains(beyondRebuild, on.Verdict().Reason) &&
				!isOfLinks(on) && !trial.AreClosed(on.Package.Package.Files)
		}
		for _, pkg := range r.unmendedWhere(mayHelp) {
			gpus := lists.Filter(r.Targets, func(gpu arch.Target) bool { return gpu.Vendor() == vendor.Name })
			if recipe := advice.Of(pkg).FromSource(gpus); recipe.Variable != "" {
				rebuilds = append(rebuilds, newRebuild(pkg.Name, recipe))
			}
		}
	}
	return rebuilds
}
