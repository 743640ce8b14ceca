package arch

import (
	"errors"
	"strings"
)

const numberHint = "you can also give the compute capability as a number, such as --gpu 8.6"

// oldestInAll keeps Fermi and Kepler out of "all": no current toolkit builds for them.
var oldestInAll = Capability{Major: 5}

// ParseTargets reads what the command takes as --gpu and --driver. gpus is a comma-separated list of
// GPU names, compute capabilities, AMD's gfx names, cloud instance types, "all" and "all-amd". driver may be "".
func ParseTargets(gpus, driver string) ([]Target, error) {
	targets, err := namedTargets(gpus)
	if err != nil || driver == "" {
		return targets, err
	}
	parsed, err := ParseDriver(driver)
	if err != nil {
		return nil, err
	}
	for i := range targets {
		if !targets[i].IsAMD() {
			targets[i].Driver = parsed
		}
	}
	return targets, nil
}

func namedTargets(list string) ([]Target, error) {
	var targets []Target
	for name := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' }) {
		switch name = strings.Trim(name, " \t\"'"); strings.ToLower(name) {
		case "":
		case "all":
			targets = append(targets, oneOfEach()...)
		case "all-amd":
			targets = append(targets, oneOfEachAMD()...)
		default:
			target, err := eitherVendor(name)
			if err != nil {
				return nil, err
			}
			targets = append(targets, target)
		}
	}
	if len(targets) == 0 {
		return nil, errors.New(`no GPU named; give a name such as "RTX 4090", a compute capability such as 8.6, or all`)
	}
	return targets, nil
}

func oneOfEach() (targets []Target) {
	for _, info := range Capabilities() {
		if info.Example != "" && info.Capability.Compare(oldestInAll) >= 0 {
			targets = append(targets, Target{Name: info.Example, Capability: info.Capability})
		}
	}
	return targets
}

func namedTarget(name string) (Target, error) {
	if capability, err := ParseCapability(name); err == nil {
		return Target{Name: capability.String(), Capability: capability}, nil
	}
	// Instance types come first: a2-highgpu-1g has an A100, but the catalogue would find an A2 in it.
	if product, err := instanceGPU(name); err != nil {
		return Target{}, err
	} else if product != "" {
		name = product
	}
	lookup := LookupGPU
	if prefix, cut := strings.CutSuffix(name, "..."); cut {
		name, lookup = prefix, LookupGPUPrefix
	}
	gpu, err := lookup(name)
	if err != nil {
		return Target{}, err
	}
	return Target{Name: gpu.Name, Capability: gpu.Capabilities[0]}, nil
}
