package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/inventory"
)

type pipfileMeta struct {
	Requires struct {
		Python string `json:"python_version"`
	}
	Sources []struct{ Name, URL string }
}

type pipfilePackage struct {
	Version, Markers, Index, File, Path, Git string
	Hashes                                   []string

	name, category string
}

func (p pipfilePackage) unread() Skipped {
	return unreadEntry(p.name, strings.TrimLeft(p.Version, "="))
}

// parsePipfileLock reads Pipenv's lock. Like Poetry's, it has versions and hashes, and leaves the addresses to the solver.
func parsePipfileLock(document map[string]json.RawMessage, source Source, selection Selection) (*Plan, error) {
	var meta pipfileMeta
	if err := json.Unmarshal(document["_meta"], &meta); err != nil {
		return nil, fmt.Errorf("damaged Pipfile.lock: %w", err)
	}
	var packages []pipfilePackage
	var categories []string
	for _, category := range slices.DeleteFunc(sortedKeys(document), func(key string) bool { return key == "_meta" }) {
		var entries map[string]pipfilePackage
		if err := json.Unmarshal(document[category], &entries); err != nil {
			return nil, fmt.Errorf("damaged Pipfile.lock: %s: %w", category, err)
		}
		for _, name := range sortedKeys(entries) {
			pkg := entries[name]
			pkg.name, pkg.category = name, category
			packages, categories = append(packages, pkg), append(categories, category)
		}
	}
	usual := []string{"default"}
	if hasName(selection.Extras, "dev") {
		usual = append(usual, "dev", "develop") // Pipenv's flag is --dev.
	}
	chosen := nameSet(usual, selection.Extras)
	preferred, _ := ParsePython(meta.Requires.Python) // Without it, this machine's is taken.
	return forPython("", preferred, selection, func(p *Plan, in interpreter) error {
		seen := firsts{}
		account(p, packages, func(pkg pipfilePackage) outcome {
			switch {
			case !chosen.has(pkg.category):
				return notChosen
			case !in.mayHold(pkg.Markers):
				return otherSystem
			}
			return seen.once(pkg.read(meta, source.dir()), pkg.name, pkg.Version, pkg.File)
		})
		outdatedPipfile(source, packages).addTo(p)
		if p.Pip != nil && len(meta.Sources) > 0 && isAddress(meta.Sources[0].URL) {
			p.Pip.Options = []string{"--index-url " + meta.Sources[0].URL}
		}
		return p.checkExtras(categories, usual, selection)
	})
}

func (p pipfilePackage) read(meta pipfileMeta, dir string) outcome {
	location := cmp.Or(p.File, p.Path)
	version, isPinned := strings.CutPrefix(p.Version, "==")
	switch {
	case FromURL(location).Kind == inventory.Pip:
		return lockedWheel{URL: location, Hash: cmp.Or(p.Hashes...)}.artifact(p.name, version, dir)
	case location != "" && path.Clean(location) == ".":
		return ownProject(p.name)
	case location != "", p.Git != "":
		return skipped(p.name, version, sourceTree)
	case !isPinned:
		return nil
	}
	pin := pipPin{name: p.name, version: version}
	for i, source := range meta.Sources {
		if i > 0 && source.Name == p.Index {
			pin.index = source.URL
		}
	}
	for _, hash := range p.Hashes {
		if digits, ok := strings.CutPrefix(hash, "sha256:"); ok {
			pin.hashes = append(pin.hashes, strings.ToLower(digits))
		}
	}
	return pin
}
