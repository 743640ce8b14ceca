// Package plan reads descriptions of what would be installed: solver output, lock files, package lists
// and requirement files. It uses no network and runs no program.
package plan

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/wheel"
)

// ErrUnknown means that the text is not a plan of any kind.
var ErrUnknown = errors.New("not an install plan, lock file or package list")

// Plan is a set of packages. Some formats name files, and others leave work for a solver.
type Plan struct {
	Artifacts []Artifact
	Skipped   []Skipped
	Notes     []string
	// Requested names the packages that were asked for, where that is known. The others are their dependencies.
	Requested []string
	// Conda and Pip are nil if there is nothing to solve.
	Conda *CondaRequest
	Pip   *PipRequest
}

// Artifact is one package file.
type Artifact struct {
	Kind                 inventory.PackageKind
	Name, Version, Build string
	// URL is an address or a local path, and may hold credentials.
	URL string
	// Fallbacks are tried in order if there is nothing at URL. conda leaves the extension out of some reports.
	Fallbacks   []string
	SHA256, MD5 string
	// Size is 0 if it is not known.
	Size int64
	// Depends holds match specs or requirements, where the format has them.
	Depends     []string
	BuildNumber int
}

// Label is the artifact's name, version and build.
func (a Artifact) Label() string { return strings.TrimSpace(a.Name + " " + a.Version + " " + a.Build) }

// Skipped is a package that cannot be assessed.
type Skipped struct {
	Name, Version, Reason string
}

// Reasons for skipping that several formats share.
const (
	sourceOnly = "it is available only as source, which archscan never builds"
	sourceTree = "it comes from a source tree, which archscan never builds"
)

// CondaRequest is work for a conda solver.
type CondaRequest struct {
	Channels []string
	// Specs are solved together, with their dependencies.
	Specs []string
	// Pins are looked up one by one.
	Pins []Pin
}

// Pin is a row of `conda list`. An empty Channel means the configured ones.
type Pin struct{ Name, Version, Build, Channel string }

// PipRequest is work for pip or uv. It holds nothing that would make them build a package.
type PipRequest struct {
	// Options are lines of a requirements file, such as "--index-url URL".
	Options      []string
	Requirements []Requirement
	Constraints  []string
	// Without names packages to leave out even where another one needs them.
	Without []string
	NoDeps  bool
}

// Requirement is a PEP 508 line.
type Requirement struct{ Name, Line string }

// Add appends the packages and notes of a plan that has been solved.
func (p *Plan) Add(other *Plan) {
	p.Artifacts = append(p.Artifacts, other.Artifacts...)
	p.Skipped = append(p.Skipped, other.Skipped...)
	p.Notes = append(p.Notes, other.Notes...)
}

// Dependents names the packages that may have pulled a package in, as far as the plan tells.
func (p *Plan) Dependents(name string) (names []string) {
	is := func(spec string) bool {
		return inventory.NormalName(leadingName().FindString(spec)) == inventory.NormalName(name)
	}
	if slices.ContainsFunc(p.Requested, is) {
		return nil
	}
	for _, a := range p.Artifacts {
		if !is(a.Name) && slices.ContainsFunc(a.Depends, is) {
			names = append(names, a.Name)
		}
	}
	if len(names) == 0 {
		names = slices.Clone(p.Requested)
	}
	slices.Sort(names)
	return names
}

// Find returns the artifact of a package.
func (p *Plan) Find(name string) (Artifact, bool) {
	for _, a := range p.Artifacts {
		if inventory.NormalName(a.Name) == inventory.NormalName(name) {
			return a, true
		}
	}
	return Artifact{}, false
}

func (p *Plan) skip(name, version, reason string) {
	p.Skipped = append(p.Skipped, Skipped{name, version, reason})
}

// add takes a package of either kind, and skips it unless it is a built one.
func (p *Plan) add(a Artifact) {
	named := FromURL(a.URL)
	a.URL, a.Name, a.Version, a.Build = named.URL, cmp.Or(a.Name, named.Name), cmp.Or(a.Version, named.Version), cmp.Or(a.Build, named.Build)
	a.SHA256, a.MD5 = cmp.Or(strings.ToLower(a.SHA256), named.SHA256), cmp.Or(strings.ToLower(a.MD5), named.MD5)
	switch {
	case a.URL == "":
		p.skip(a.Name, a.Version, "the plan gives no address for it")
	case a.Kind == inventory.Pip && named.Kind != inventory.Pip:
		p.skip(cmp.Or(a.Name, FileName(a.URL)), a.Version, sourceOnly)
	default:
		a.Kind = cmp.Or(a.Kind, named.Kind)
		p.Artifacts = append(p.Artifacts, a)
	}
}

// FileName returns the last part of an address or path. It holds no credentials.
func FileName(address string) string {
	address = fetch.Redact(address)
	name := address[strings.LastIndexAny(address, `/\`)+1:]
	if plain, err := url.PathUnescape(name); err == nil {
		return plain
	}
	return name
}

var condaFile = lazy.Regexp(`^(.+)-([^-]+)-([^-]+)\.(?:conda|tar\.bz2)$`)

// FromURL returns what an address says about its file: the package, by the file's name, and a hash in the fragment.
func FromURL(address string) Artifact {
	a := Artifact{URL: address}
	// A # in a password starts no fragment. Cut there, the password would pass for the host.
	if before, fragment, _ := strings.Cut(address, "#"); !strings.Contains(fragment, "@") {
		fragment, _, _ = strings.Cut(fragment, "&")
		a.URL = before
		a.setHash(fragment)
	}
	name := FileName(a.URL)
	if parts := condaFile().FindStringSubmatch(name); parts != nil {
		a.Kind, a.Name, a.Version, a.Build = inventory.Conda, parts[1], parts[2], parts[3]
	} else if parsed, err := wheel.ParseName(name); err == nil {
		a.Kind, a.Name, a.Version = inventory.Pip, inventory.NormalName(parsed.Distribution), parsed.Version
	}
	return a
}

// setHash takes "sha256:HEX", "md5=HEX" or bare digits.
func (a *Artifact) setHash(text string) {
	text = strings.ToLower(text)
	split := strings.IndexAny(text, ":=")
	algorithm, digits := text[:max(split, 0)], text[split+1:]
	_, notHex := hex.DecodeString(digits)
	switch {
	case algorithm == "sha256", algorithm == "" && notHex == nil && len(digits) == 64:
		a.SHA256 = digits
	case algorithm == "md5", algorithm == "" && notHex == nil && len(digits) == 32:
		a.MD5 = digits
	}
}

// locate makes a relative path relative to dir.
func locate(dir, address string) string {
	if address == "" || strings.Contains(address, "://") || filepath.IsAbs(address) {
		return address
	}
	return filepath.Join(dir, address)
}
