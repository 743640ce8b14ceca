package policy

import (
	"errors"
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/verdict"
)

// waiverTable is a [[waiver]] of a policy file.
type waiverTable struct {
	Package string `toml:"package"`
	File    string `toml:"file"`
	GPU     List   `toml:"gpu"`
	Reason  string `toml:"reason"`
}

func (t waiverTable) waiver() (verdict.Waiver, error) {
	waiver := verdict.Waiver{Package: t.Package, File: t.File, Reason: t.Reason}
	switch {
	case t.Package == "" && t.File == "":
		return waiver, errors.New("a waiver needs a package or a file")
	case strings.TrimSpace(t.Reason) == "":
		return waiver, errors.New("a waiver needs a reason")
	}
	for _, pattern := range []string{t.Package, t.File} {
		if !doublestar.ValidatePattern(pattern) {
			return waiver, fmt.Errorf("%q is not a valid pattern", pattern)
		}
	}
	for _, list := range t.GPU {
		targets, err := arch.ParseTargets(list, "")
		if err != nil {
			return waiver, err
		}
		for _, target := range targets {
			waiver.GPUs = append(waiver.GPUs, target.Capability)
		}
	}
	return waiver, nil
}

// ignoreWaivers reads the values of --ignore. Each pattern names a package or a file.
func ignoreWaivers(lists []string) (waivers []verdict.Waiver, err error) {
	for _, list := range lists {
		patterns := []string{list}
		if !strings.Contains(list, "{") { // where a comma is part of the pattern
			patterns = strings.Split(list, ",")
		}
		for _, pattern := range patterns {
			pattern = strings.TrimSpace(pattern)
			waiver, err := waiverTable{Package: pattern, File: pattern, Reason: "--ignore " + pattern}.waiver()
			if err != nil {
				return nil, fmt.Errorf("--ignore: %w", err)
			}
			waiver.Either = true
			waivers = append(waivers, waiver)
		}
	}
	return waivers, nil
}
