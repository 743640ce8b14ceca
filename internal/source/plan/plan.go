// Package plan reads descriptions of what would be installed: solver output, lock files, package lists
// and requirement files. It uses no network and runs no program.
package plan

import (
	"cmp"
	"encoding/hex"
	"errors"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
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
	// Platform and Python are what the text itself says that it is for, or zero. Flags come first.
	Platform Platform
	Python   Python

	// counts has the items that are irrelevant or skipped, and taken the names of the others.
	counts inventory.Counts
	taken  []string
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
	// Hint is the next step, for a fault in the plan itself. It is empty for a package that cannot be had.
	Hint string
	// NoWheel marks a package that has to be built from source.
	NoWheel bool
}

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
// Its JSON is the key of an answer in the cache.
type PipRequest struct {
	// Options are lines of a requirements file, such as "--index-url URL".
	Options      []string
	Requirements []Requirement
	Constraints  []string
	// Without names packages to leave out even where another one needs them.
	Without []string
	// NoDeps has each requirement looked up by itself.
	NoDeps bool
	// MayBeFrozen marks a list of pins that may describe an environment which no solver would accept.
	MayBeFrozen bool `json:",omitempty"`

	// PrefersWheels means that the user's own install may take an older wheel before a newer release's source.
	PrefersWheels bool `json:"-"`

	// Indexes come before the usual one, and a package is taken from the first that has it, as uv does.
	Indexes []string `json:",omitempty"`
	// Overrides replace what any package asks of the ones that they name.
	Overrides []string `json:",omitempty"`
	// UVSettings are a project's further settings, by their keys in [tool.uv].
	UVSettings map[string]string `json:",omitempty"`
}

// Requirement is a PEP 508 line.
type Requirement struct {
	Name, Line string
	// Index is the only one that the package may come from, or "".
	Index string `json:",omitempty"`
	// Hashes has the SHA-256 of each file that a lock allows. It is empty if any will do.
	Hashes []string `json:",omitempty"`
}

// Add appends the packages and notes of a plan that has been solved.
func (p *Plan) Add(other *Plan) {
	p.Artifacts = append(p.Artifacts, other.Artifacts...)
	p.Skipped = append(p.Skipped, other.Skipped...)
	p.Notes = append(p.Notes, other.Notes...)
}

// DependentsFinder returns a function that names the packages that may have pulled a package in, as far as the plan tells.
func (p *Plan) DependentsFinder() func(name string) []string {
	key := func(line string) string { return spec.NormalName(leadingName().FindString(line)) }
	neededBy, requested := map[string][]string{}, map[string]bool{}
	for _, a := range p.Artifacts {
		for _, spec := range a.Depends {
			if needed := key(spec); needed != key(a.Name) {
				neededBy[needed] = append(neededBy[needed], a.Name)
			}
		}
	}
	for _, name := range p.Requested {
		requested[key(name)] = true
	}
	return func(name string) []string {
		if requested[key(name)] {
			return nil
		}
		names := neededBy[key(name)]
		if len(names) == 0 {
			names = p.Requested
		}
		return lists.SortedSet(names)
	}
}

// Find returns the artifact of a package.
func (p *Plan) Find(name string) (Artifact, bool) {
	for _, a := range p.Artifacts {
		if spec.SameName(a.Name, name) {
			return a, true
		}
	}
	return Artifact{}, false
}

// PipName returns the name that pip knows a conda package by. Among those with GPU code, a few have another.
func PipName(condaName string) string {
	name := spec.NormalName(condaName)
	others := map[string]string{
		"pytorch": "torch", "py-xgboost": "xgboost", "tensorflow-base": "tensorflow", "torchtriton": "triton",
		"pytorch-scatter": "torch-scatter", "pytorch-sparse": "torch-sparse", "pytorch-cluster": "torch-cluster",
		"pytorch-spline-conv": "torch-spline-conv",
	}
	return cmp.Or(others[name], name)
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

// ChannelOf drops the platform and the file from a conda package's address.
func ChannelOf(address string) string {
	parts := strings.Split(address, "/")
	return strings.Join(parts[:max(len(parts)-2, 0)], "/")
}

var condaFile = lazy.Regexp(`^(.+)-([^-]+)-([^-]+)\.(?:conda|tar\.bz2)$`)

// FromURL returns what an address says about its file: the package, by the file's name, and a hash in the fragment.
func FromURL(address string) Artifact {
	a := Artifact{URL: address}
	// A # in a password starts no fragment. Cut there, the password would pass for the host.
	before, fragment, _ := strings.Cut(address, "#")
	if !strings.Contains(fragment, "@") {
		fragment, _, _ = strings.Cut(fragment, "&")
		a.URL = before
		a.setHash(fragment)
	}
	name := FileName(a.URL)
	if parts := condaFile().FindStringSubmatch(name); parts != nil {
		a.Kind, a.Name, a.Version, a.Build = inventory.Conda, parts[1], parts[2], parts[3]
	} else if parsed, ok := spec.ParseWheel(name); ok {
		a.Kind, a.Name, a.Version = inventory.Pip, spec.NormalName(parsed.Name), parsed.Version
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
