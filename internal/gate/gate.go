// Package gate asks whether packages were built for the architectures that were promised. It does no I/O.
package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/inventory"
)

// Requirements is what a release promises.
type Requirements struct {
	// Images must all be in every module that counts.
	Images []arch.Image
	// MinArch, unless zero, is a compute capability on which every such module must load.
	MinArch arch.Capability
	// Exact forbids any other image, and support for a capability below MinArch.
	Exact bool
	// AllowEmpty lets an input without GPU code pass.
	AllowEmpty bool
}

// The reasons of the findings that this package makes.
const (
	Missing   compat.Reason = "missing-architecture"
	Extra     compat.Reason = "extra-architecture"
	MinArch   compat.Reason = "min-arch"
	NoGPUCode compat.Reason = "no-gpu-code"
)

// IsZero reports whether nothing is required.
func (r Requirements) IsZero() bool { return len(r.Images) == 0 && r.MinArch.IsZero() }

func (r Requirements) String() string {
	var parts []string
	if len(r.Images) > 0 {
		parts = append(parts, finding.Images(r.Images))
	}
	if !r.MinArch.IsZero() {
		parts = append(parts, "support from compute capability "+r.MinArch.String())
	}
	if r.Exact {
		parts = append(parts, "nothing more")
	}
	return strings.Join(parts, "; ")
}

// Check returns a finding for each broken promise. complete says that every input was read: only
// then is one without GPU code known to be empty. waive may be nil.
func (r Requirements) Check(result *compat.Result, waive finding.Waive, complete bool) (findings []finding.Finding) {
	withCode := map[string]bool{}
	for i := range result.Packages {
		pkg := &result.Packages[i]
		subjects := ownFiles(pkg)
		if len(subjects) > 0 {
			withCode[pkg.Source] = true
		}
		c := packageCheck{r, pkg, subjects, waive}
		findings = slices.Concat(findings, c.missing(), c.extra(), c.lowest())
	}
	if complete && !r.AllowEmpty {
		findings = append(findings, emptyInputs(result.Inventory, withCode)...)
	}
	return findings
}

// emptyInputs fails each input with no GPU code, and each wheel or conda package inside one: a
// build that found no CUDA compiler and fell back to the CPU looks just like that.
func emptyInputs(inv *inventory.Inventory, withCode map[string]bool) (findings []finding.Finding) {
	sources := inv.Sources
	if len(sources) == 0 && len(withCode) == 0 {
		sources = []inventory.Source{{Name: "the input"}}
	}
	outerOf, holdsCode := inv.OuterSources(), map[string]bool{}
	for name := range withCode {
		for _, holder := range append(outerOf(name), name) {
			holdsCode[holder] = true
		}
	}
	for _, source := range sources {
		isPackage := source.Kind == inventory.Archive && source.Packages > 0
		if holdsCode[source.Name] || len(outerOf(source.Name)) > 0 && !isPackage {
			continue
		}
		f := finding.About(&inventory.Package{Name: source.Name, Source: source.Name}, compat.Fail, NoGPUCode)
		f.Summary = source.Name + " has no GPU code of its own"
		f.Add("Fix", "check that the build found CUDA; if it is meant to have none, add --allow-empty")
		findings = append(findings, f)
	}
	return findings
}

// Targets returns the GPUs that the requirements promise to serve and that a driver supports. They
// are the targets on which that driver is gated when none are named.
func (r Requirements) Targets(driver arch.Driver) (targets []arch.Target) {
	cuda, _, _ := driver.Limits()
	var asked []arch.Target
	for _, info := range arch.Capabilities() {
		gpu := info.Capability
		target := arch.Target{Name: gpu.String(), Capability: gpu, Driver: driver}
		named := gpu == r.MinArch || slices.ContainsFunc(r.Images, func(image arch.Image) bool { return image.Arch == gpu })
		implied := !info.Tegra && info.Example != "" &&
			slices.ContainsFunc(r.Images, func(image arch.Image) bool { return image.Fits(gpu, cuda) == arch.Yes })
		if (named || implied) && driver.Knows(gpu) && !driver.Dropped(gpu) {
			targets = append(targets, target)
		}
		if named {
			asked = append(asked, target)
		}
	}
	if len(targets) == 0 {
		return asked // the driver supports none of them, which is the finding
	}
	return targets
}

// Summary says in a sentence how the findings of Check came out.
func Summary(findings []finding.Finding) string {
	var broken []string
	for _, f := range findings {
		if name := f.Package + f.Version + f.Source; f.Waived == "" && !slices.Contains(broken, name) {
			broken = append(broken, name)
		}
	}
	switch len(broken) {
	case 0:
		return "The requirements are met."
	case 1:
		return "1 package does not meet the requirements."
	}
	return fmt.Sprintf("%d packages do not meet the requirements.", len(broken))
}
