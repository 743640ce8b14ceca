// Package doctor puts the state of a machine and an environment into one short report that is safe
// to publish: GPUs, the verdict, the CUDA libraries that would be loaded, and whether profiling works.
package doctor

import (
	"cmp"
	"maps"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/host"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/host/loader"
	"github.com/archscan/archscan/internal/nvlib"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/version"
	"github.com/archscan/archscan/inventory"
)

// Examination is what was found out.
type Examination struct {
	System  host.System
	Machine gpu.Machine
	// Detected is false if the user named the GPUs, which may then be those of another machine.
	Detected bool
	// Inventory is finished, or nil if there is no environment.
	Inventory *inventory.Inventory
	Resolved  loader.Result
	Verbose   bool
}

type document struct {
	Schema    int                `json:"schema"`
	Archscan  string             `json:"archscan"`
	System    string             `json:"system"`
	Targets   []arch.Target      `json:"targets"`
	Sources   []inventory.Source `json:"sources"`
	Verdict   string             `json:"verdict,omitempty"`
	Libraries []loader.Library   `json:"libraries"`
	Counters  Counters           `json:"performance_counters"`
	CUPTI     *loader.Library    `json:"cupti"`
	Findings  []finding.Finding  `json:"findings"`
	Problems  []report.Problem   `json:"problems"`
	Notes     []string           `json:"notes"`
	Summary   string             `json:"summary"`
}

// Report returns the report, without the user's name or any GPU UUID, and the two facts that decide
// the exit code. It edits the examination's own data to hide them.
func (e Examination) Report() (r *report.Report, failed, incomplete bool) {
	targets := e.Machine.Targets
	driver := e.Machine.Driver
	if len(targets) > 0 {
		driver = targets[0].Driver
	}
	d := &document{
		Schema: inventory.Schema, Archscan: version.String(), System: e.describeSystem(),
		Targets: append([]arch.Target{}, targets...), Sources: []inventory.Source{},
		Libraries: append([]loader.Library{}, e.Resolved.Libraries...), Counters: CheckCounters(e.System, driver),
		Findings: append([]finding.Finding{}, LibraryFindings(e.Resolved, e.Detected && len(targets) > 0)...),
		Problems: []report.Problem{}, Notes: append([]string{}, slices.Concat(e.Machine.Notes, optionalNotes(e.Resolved))...),
	}
	if e.Resolved.CUPTI.Path != "" {
		d.CUPTI = &e.Resolved.CUPTI
	}
	for _, problem := range e.Machine.Problems {
		d.Problems = append(d.Problems, report.Problem{Problem: inventory.Problem{Message: problem}})
	}
	var lines finding.Finding
	lines.Add("System", d.System+"; archscan "+d.Archscan)
	addGPUs(&lines, targets, driver)
	worst := e.addEnvironment(&lines, d)
	e.addLibraries(&lines)
	e.addProfiling(&lines, d.Counters)

	r = &report.Report{Command: "doctor", Header: lines.Details, Findings: d.Findings, Problems: d.Problems, Notes: d.Notes, Verbose: true, Document: d}
	failed = r.Failed() || worst == compat.Fail
	incomplete = r.Incomplete() || worst == compat.Unknown || len(targets) == 0
	r.Closing = closing(d, worst)
	d.Summary = r.Closing
	rewriteStrings(reflect.ValueOf(r), redactor(e.System))
	return r, failed, incomplete
}

func (e Examination) describeSystem() string {
	facts := []string{runtime.GOOS + " " + host.CPU()}
	facts = append(facts, strings.Trim(gpu.Fields(strings.ReplaceAll(e.System.ReadFile("/etc/os-release"), "=", ":"))["PRETTY_NAME"], `"`))
	if e.System.IsWSL() {
		facts = append(facts, "WSL 2")
	}
	if e.System.InContainer() {
		facts = append(facts, "in a container")
	}
	return strings.Join(slices.DeleteFunc(facts, func(fact string) bool { return fact == "" }), ", ")
}

func addGPUs(lines *finding.Finding, targets []arch.Target, driver arch.Driver) {
	for _, target := range targets {
		lines.Add("GPU", target.String())
	}
	if len(targets) == 0 {
		lines.Add("GPU", "none found")
		if !driver.IsZero() {
			lines.Add("Driver", driver.String())
		}
	} else if driver.IsZero() {
		lines.Add("Driver", "not known, so driver limits were not checked (see --driver)")
	}
}

// addEnvironment gives the verdict in a line, and returns the worst status in it.
func (e Examination) addEnvironment(lines *finding.Finding, d *document) (worst compat.Status) {
	if e.Inventory == nil {
		lines.Add("Environment", "none is active; activate one, or give its path or -n NAME")
		return compat.Native
	}
	result := compat.Judge(e.Inventory, e.Machine.Targets)
	check := report.Check{Result: result, Problems: report.Problems(e.Inventory)}.Report()
	d.Sources, d.Problems = e.Inventory.Sources, append(d.Problems, check.Problems...)
	for _, line := range check.Header {
		if line.Label == "Environment" || line.Label == "Input" {
			lines.Add("Environment", line.Text)
		}
	}
	var affected []string
	for _, pkg := range result.Packages {
		for _, verdict := range pkg.Verdicts {
			if worst = max(worst, verdict.Status); !verdict.Status.Loads() && !slices.Contains(affected, pkg.Label()) {
				affected = append(affected, pkg.Label())
			}
		}
	}
	d.Verdict = cmp.Or(check.Closing, "Not judged without a GPU; name one with --gpu.")
	if len(affected) > 0 {
		d.Verdict += " See `archscan check` for " + words.Some(affected, 4) + "."
	}
	lines.Add("Verdict", d.Verdict)
	return worst
}

func (e Examination) addLibraries(lines *finding.Finding) {
	const label = "Libraries"
	libraries := e.Resolved.Libraries
	if e.Inventory != nil && e.Resolved.Binaries == 0 {
		lines.Add(label, "not followed: the environment has no Linux binaries")
	}
	if e.Verbose {
		for _, library := range libraries {
			if library.Path != "" {
				lines.Add(label, library.Soname+": "+library.Path+", by "+string(library.Route))
			}
		}
		return
	}
	var own []string
	for _, library := range libraries {
		if library.Path != "" && !library.Outside && !library.Stub {
			own = append(own, library.Soname)
		}
	}
	if len(own) > 0 {
		lines.Add(label, "from the environment: "+strings.Join(slices.Compact(own), " "))
	} else if e.Resolved.Binaries > 0 && !slices.ContainsFunc(libraries, func(l loader.Library) bool { return l.Origin != nvlib.Driver }) {
		lines.Add(label, "no binary of the environment links a CUDA library")
	}
	byFolder := map[string][]string{}
	for _, library := range libraries {
		if folder := filepath.Dir(library.Path); library.Outside {
			byFolder[folder] = append(byFolder[folder], library.Soname)
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		lines.Add(label, "from "+folder+": "+strings.Join(byFolder[folder], " "))
	}
}

func (e Examination) addProfiling(lines *finding.Finding, counters Counters) {
	const label = "Profiling"
	state := map[Access]string{Allowed: "can be read", Restricted: "cannot be read", Unknown: "may or may not be readable"}
	lines.Add(label, "performance counters "+state[counters.Access]+": "+counters.Reason)
	if counters.Fix != "" {
		lines.Add(label, "to allow it, "+counters.Fix)
	}
	switch cupti := e.Resolved.CUPTI; {
	case runtime.GOOS == "windows":
	case cupti.Path == "":
		lines.Add(label, "libcupti was not found; to profile, install cuda-cupti (conda) or the nvidia-cuda-cupti wheel for your CUDA version")
	case cupti.Route == "":
		lines.Add(label, "libcupti is in "+filepath.Dir(cupti.Path)+", where the loader does not look; to profile, add that to LD_LIBRARY_PATH")
	default:
		lines.Add(label, "libcupti is found: "+shortPath(cupti.Path))
	}
}

func closing(d *document, worst compat.Status) string {
	faults, warnings := 0, 0
	count := func(isFault bool) {
		if isFault {
			faults++
		} else {
			warnings++
		}
	}
	for _, f := range d.Findings {
		count(f.Gates)
	}
	if worst == compat.Fail || worst == compat.Partial {
		count(worst == compat.Fail)
	}
	text := "Nothing is wrong that archscan can see."
	switch {
	case faults > 0 && warnings > 0:
		text = "Found " + words.Count(faults, "fault") + " and " + words.Count(warnings, "warning") + "."
	case faults > 0:
		text = "Found " + words.Count(faults, "fault") + "."
	case warnings > 0:
		text = "Found no fault, and " + words.Count(warnings, "warning") + "."
	case len(d.Targets) == 0 || len(d.Problems) > 0 || worst == compat.Unknown:
		text = "Found no fault."
	}
	switch {
	case len(d.Targets) == 0:
		text += " The answer is incomplete: no GPU was found."
	case len(d.Problems) > 0 || worst == compat.Unknown:
		text += " The answer is incomplete: not everything could be read or judged."
	}
	return text
}
