package explain

import (
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

// This file has what a report tells of a build that is not at hand.

var (
	builtForRange = lazy.Regexp(`version of PyTorch is\s+\((\d+\.\d)\) - \((\d+\.\d)\)`)
	// Two processors with nothing between them are a name that no GPU has.
	builtProcessor = lazy.Regexp(`\bgfx\d{2,3}[0-9a-f]\b`)
	cudaInName     = lazy.Regexp(`(?:[+-]cu|cuda)(\d{2,3})`)
)

const outsideTorchRange = "the GPU is outside the capabilities that PyTorch supports"

func (l *Log) builtProcessors() []arch.GFX {
	built := l.facts.all("built")
	for _, family := range l.facts.all("family") {
		built = append(built, knownFacts().Families[spec.NormalName(family)])
	}
	names := builtProcessor().FindAllString(strings.Join(built, " "), -1)
	processors := lists.Map(lists.Distinct(names), func(name string) arch.GFX { return arch.GFX(name) })
	slices.SortFunc(processors, arch.GFX.Compare)
	return processors
}

// readBuiltFor takes the architectures from a package's own message, and lets them settle what is to blame.
func (l *Log) readBuiltFor(text string) {
	if built := l.builtProcessors(); len(built) > 0 && (len(l.Machine.Targets) == 0 || allAMD(l.Machine.Targets)) {
		l.BuiltFor = vendors.Spell(lists.Map(built, arch.GFX.Image))
		isLeftOut := func(t arch.Target) bool { return !slices.Contains(built, t.RunsAs().Processor()) }
		for i, d := range l.Errors {
			if d.Kind == NoCode && slices.ContainsFunc(l.Machine.Targets, isLeftOut) {
				l.Errors[i].Architectures = Yes
			}
		}
		return
	}
	if list, found := lists.Find(l.facts.all("built"), func(list string) bool { return !strings.Contains(list, "gfx") }); found {
		l.BuiltFor = strings.Join(strings.Fields(list), " ")
		return
	}
	groups := builtForRange().FindStringSubmatch(text)
	if groups == nil {
		return
	}
	l.BuiltFor = groups[1] + " to " + groups[2]
	newest, _ := arch.ParseVersion(groups[2])
	isServed := func(t arch.Target) bool { return t.Capability.Number()/10 == newest.Major }
	at := slices.IndexFunc(l.Errors, func(d Diagnosis) bool { return d.Error == outsideTorchRange })
	if at >= 0 && len(l.Machine.Targets) == 1 && isServed(l.Machine.Targets[0]) {
		warning := &l.Errors[at]
		warning.Architectures, warning.Tool, warning.Kind, warning.Fix = No, "", Harmless, "the warning can be ignored"
		warning.Meaning = "PyTorch compares only the numbers; its code for " + groups[2] +
			" also runs on this GPU, which is of the same generation"
	}
}

// toolkitOf returns the CUDA release in a package's name or version, or else the one that the program printed, or zero.
func (l *Log) toolkitOf(lead Lead) arch.Version {
	if groups := cudaInName().FindStringSubmatch(lead.label()); groups != nil {
		version, _ := vendors.ParseShortVersion(groups[1])
		return version
	}
	if !isTorch(lead.Name) && !isProgram(lead.Name) {
		return arch.Version{}
	}
	version, _ := arch.ParseVersion(l.facts.last("cuda")) // zero if none was printed
	return version
}

func isTorch(name string) bool { return familyOf(name) == "torch" }

// torch is the report's PyTorch. Its version is "" if the report does not give one.
func (l *Log) torch() Lead { return l.asListed(Lead{Name: "torch"}) }

// clearsTorch reports whether the trace leads to a build of PyTorch that is known to have code for the GPUs.
// PyTorch reports the errors of other packages' kernels too, and often from a later call.
func (r *Result) clearsTorch() bool {
	torch := r.Log.torch()
	lacksCode := func(t arch.Target) bool { return !vendors.TorchHasCode(r.Log.toolkitOf(torch), t) }
	isLead := func(lead Lead) bool { return isTorch(lead.Name) && lead.Clue != OwnMessage }
	return r.Log.has(NoCode) && strings.Contains(torch.Version, "+cu") && r.Log.Platform != "linux-aarch64" &&
		slices.ContainsFunc(r.Log.Leads, isLead) && len(r.Machine.Targets) > 0 && !slices.ContainsFunc(r.Machine.Targets, lacksCode)
}

func (l *Log) listedExtensions() []string {
	return lists.Map(lists.Filter(l.Leads, func(lead Lead) bool { return l.extendsTorch(lead.Name) }), Lead.label)
}

// droppedLibrary returns the vendor's library that an error is from, unless it is known to support the GPUs.
func (r *Result) droppedLibrary() (Lead, bool) {
	for _, d := range r.Log.Errors {
		end, hasEnded := vendors.EndOf(d.Library, r.Machine.Targets)
		lead := r.Log.asListed(Lead{Name: d.Library, Clue: Dropped, Evidence: end.Last})
		version, _ := arch.ParseVersion(lead.Version) // zero if the report gives none
		if hasEnded && (!version.Less(end.FirstWithout) || version.IsZero() && d.Architectures == Yes) {
			return lead, true
		}
	}
	return Lead{}, false
}

func (l *Log) usesTorch() bool {
	return slices.ContainsFunc(l.Leads, func(lead Lead) bool { return isTorch(lead.Name) && lead.Clue != Named })
}

// extendsTorch goes by the table, and for a package that it lacks, by whether the trace passes through PyTorch.
func (l *Log) extendsTorch(name string) bool {
	if pkg := lookupPackage(name); pkg != nil {
		return slices.Contains(knownPackages().extensions, pkg.Name)
	}
	return l.usesTorch() || name == "" && l.torch().Version != ""
}
