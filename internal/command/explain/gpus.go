package explain

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/vendors"
)

// device is a GPU that a program printed.
type device struct {
	arch.Target
	// index is the program's own number for it, or "".
	index string
	// failed is true if an error is about it.
	failed bool
}

// isCertain reports whether no GPU that the report leaves out can be at fault in its place.
func (d device) isCertain() bool { return d.failed || d.index != "" }

var (
	driverNumber = lazy.Regexp(`(?i)(?:\bdrivers?(?:[ _]version)?(?: is)?|nvidia-smi)[*:=|\s-]+v?([3-9]\d\d(?:\.\d{1,3}){0,2})\b`)
	anyProcessor = lazy.Regexp(`(?i)\b` + gfxWord)
	driverCUDA   = lazy.Regexp(`(?i)\bdriver(?: api)? version: (\d\d\.\d)\b|inference compute.{0,200} driver=(\d\d\.\d)\b`)
)

// readGPUs prefers the GPUs that an error is about. Then come all that the vendor's tools list, all that a program
// lists, and all that the author names.
func (l *Log) readGPUs(text string) {
	l.Machine = gpu.FindMachine(text)
	listed, named := l.Machine.Targets, namedGPUs(text)
	l.devices = l.printedDevices()
	if own := l.ownGPUs(named); len(own) > 0 {
		named = own
	}
	printed := lists.Map(l.devices, func(d device) arch.Target { return d.Target })
	vendor := l.chooseVendor(text, slices.Concat(listed, printed, named))
	isOthers := func(t arch.Target) bool { return t.Vendor() != vendor }
	listed, named = slices.DeleteFunc(listed, isOthers), slices.DeleteFunc(named, isOthers)
	l.devices = slices.DeleteFunc(l.devices, func(d device) bool { return isOthers(d.Target) })
	if vendor == arch.AMD && len(named) == 0 {
		named = l.loneProcessor(text)
	}

	var failed []arch.Target
	printed = nil
	for i := range l.devices {
		d := &l.devices[i]
		d.Target = l.identify(d.Target, slices.Concat(listed, printed, named))
		printed = append(printed, d.Target)
		if d.failed {
			failed = append(failed, d.Target)
		}
	}
	for i := range listed {
		listed[i] = l.withOverride(l.unmask(listed[i], named))
	}
	present := distinctGPUs(slices.Concat(listed, printed))
	switch {
	case len(failed) > 0:
		l.Machine.Targets = distinctGPUs(failed)
		l.Beside = slices.DeleteFunc(present, func(t arch.Target) bool { return slices.ContainsFunc(failed, sameArchitecture(t)) })
	case len(listed) > 0:
		l.Machine.Targets = listed
	case len(printed) > 0:
		l.Machine.Targets = present
	default:
		l.Machine.Targets, l.areMerelyNamed = lists.Map(l.withGraphics(named), l.withOverride), true
	}
	if len(listed) == 0 && len(l.Machine.Targets) > 0 {
		l.Machine.Problems = nil
	}
	l.addDriver(text, vendor)
}

// withGraphics adds a CPU's own graphics that the author names by their processor, beside one of AMD's cards.
func (l *Log) withGraphics(named []arch.Target) []arch.Target {
	for _, processor := range l.facts.all("graphics") {
		if target, isGPU := printedGPU(strings.ToLower(processor), ""); isGPU && isIntegrated(target) && allAMD(named) {
			named = append(named, target)
		}
	}
	return distinctGPUs(named)
}

func (l *Log) addDriver(text string, vendor arch.Vendor) {
	switch {
	case vendor == arch.AMD:
		l.Machine.Driver = arch.Driver{}
	case l.Machine.Driver.IsZero():
		l.Machine.Driver, _ = arch.ParseDriver(firstMatch(text, driverNumber, driverCUDA)) // a number that is no driver's tells nothing
	}
	for i, target := range l.Machine.Targets {
		if vendors.LacksDriver(target) {
			target.Driver = l.Machine.Driver
		}
		l.Machine.Targets[i] = target.WithImpliedCPU()
	}
}

func sameArchitecture(a arch.Target) func(arch.Target) bool {
	return func(b arch.Target) bool { return a.Architecture() == b.Architecture() }
}

func distinctGPUs(targets []arch.Target) []arch.Target {
	return lists.FirstOfEach(targets, arch.Target.Architecture)
}

var capabilityParts = strings.NewReplacer(" minor: ", ".", ", ", ".")

func (l *Log) printedDevices() (devices []device) {
	current := l.facts.all("current")
	isNamed := map[string]bool{}
	for _, f := range l.facts {
		isNamed[f["gpu"]] = isNamed[f["gpu"]] || f["name"] != ""
	}
	for _, f := range l.facts {
		if f["gpu"] != "" && f["name"] == "" && isNamed[f["gpu"]] {
			continue // another pattern has told more of it
		}
		architecture := capabilityParts.Replace(cmp.Or(f["failed"], f["gpu"]))
		target, isGPU := printedGPU(architecture, f["name"])
		if isGPU {
			devices = append(devices, device{target, f["index"], f["failed"] != "" || slices.Contains(current, f["index"])})
		}
	}
	return devices
}

// ownGPUs are those that a program has from the system, with the names that the author gives them.
func (l *Log) ownGPUs(named []arch.Target) (own []arch.Target) {
	for _, f := range l.facts {
		if target, isGPU := printedGPU(f["own"], f["name"]); isGPU {
			own = append(own, target)
			if other, isNamed := lists.Find(named, sameArchitecture(target)); isNamed && f["name"] == "" {
				own[len(own)-1].Name = other.Name
			}
		}
	}
	return distinctGPUs(own)
}

// printedGPU reads an architecture with its product's name, which may be "".
func printedGPU(architecture, name string) (arch.Target, bool) {
	if architecture == "" {
		return arch.Target{}, false
	}
	if target, err := arch.LookupAMD(architecture); err == nil && strings.HasPrefix(architecture, "gfx") {
		target.Name = cmp.Or(name, target.Name)
		return target, true
	}
	// Older llama.cpp gives AMD's GPUs a compute capability too, which is none of NVIDIA's.
	if amdBrand().MatchString(name) {
		target, err := arch.LookupAMD(name)
		return target, err == nil
	}
	capability, err := arch.ParseCapability(architecture)
	return arch.Target{Name: cmp.Or(name, capability.String()), Capability: capability}, err == nil
}

// identify gives a GPU that a program printed whatever else is known of it.
func (l *Log) identify(printed arch.Target, known []arch.Target) arch.Target {
	printed = l.unmask(printed, known)
	other, isKnown := lists.Find(known, sameArchitecture(printed))
	switch {
	case !isKnown:
	case printed.Vendor() != arch.AMD:
		return other
	case isNameless(printed):
		printed.Name = other.Name
	}
	return printed
}

func isNameless(t arch.Target) bool { return strings.HasPrefix(t.Name, "gfx") }

// loneProcessor returns the only processor that the text has outside the build's list, if there is one.
func (l *Log) loneProcessor(text string) []arch.Target {
	named := slices.DeleteFunc(lists.Distinct(anyProcessor().FindAllString(strings.ToLower(text), -1)), func(name string) bool {
		return slices.Contains(l.builtProcessors(), arch.GFX(name))
	})
	if len(named) != 1 {
		return nil
	}
	target, err := arch.LookupAMD(named[0])
	if err != nil {
		return nil
	}
	return []arch.Target{target}
}
