// Package inventory is the document that a scan produces. It holds facts about files and nothing
// about any GPU, so it can be saved, cached, merged and compared.
package inventory

import (
	"strings"

	"github.com/archscan/archscan/arch"
)

// Schema is the version of the JSON form.
const Schema = 1

// Inventory describes the GPU code of one or more inputs.
type Inventory struct {
	Sources []Source `json:"sources"`
	// Packages holds only those with GPU code, a run-time compiler or a fault of their links, once Finish has run.
	Packages []Package `json:"packages"`
	// Problems is what could not be read. Any problem makes the scan incomplete.
	Problems []Problem `json:"problems"`
	// Shards is set while the inventory holds only some parts of a scan that was divided.
	Shards []Shard `json:"shards,omitempty"`
}

// SourceKind says what an input turned out to be.
type SourceKind string

// The kinds of source.
const (
	CondaEnvironment SourceKind = "conda"
	PipEnvironment   SourceKind = "venv"
	Folder           SourceKind = "folder"
	Archive          SourceKind = "archive"
	SingleFile       SourceKind = "file"
	Image            SourceKind = "image"
	Plan             SourceKind = "plan"
)

// Source is one input, or one environment inside an input.
type Source struct {
	// Name is a path, or an address without credentials.
	Name string     `json:"name"`
	Kind SourceKind `json:"kind"`
	// Packages counts all its packages, with or without GPU code.
	Packages int `json:"packages"`
	// Size is the bytes of an archive as it is shipped, or 0.
	Size int64 `json:"size,omitempty"`
	// CUDA is the CUDA version that its packages were installed for, if that is known.
	CUDA arch.Version `json:"cuda,omitzero"`
	// CompatCUDA is the CUDA version that a cuda-compat package in a container image offers.
	CompatCUDA arch.Version `json:"compat_cuda,omitzero"`
	// Linking is nil if its links were not followed.
	Linking *Linking `json:"linking,omitempty"`
	// Saved marks one that was read from a saved inventory, and so may have been scanned on another machine.
	Saved bool `json:"-"`
	// CPUOnly lists the frameworks, and the packages that the user named, that have no GPU code.
	CPUOnly []CPUBuild `json:"cpu_only,omitempty"`
	// Notes are remarks for the reader that change no verdict.
	Notes []string `json:"notes,omitempty"`
	// Counts says what became of each of its files or lines.
	Counts Counts `json:"counts,omitzero"`
}

// PackageKind names a package's manager.
type PackageKind string

// The kinds of package.
const (
	Conda     PackageKind = "conda"
	Pip       PackageKind = "pip"
	Debian    PackageKind = "deb"
	RPM       PackageKind = "rpm"
	Spack     PackageKind = "spack"
	EasyBuild PackageKind = "easybuild"
	// HuggingFace is one revision of a repository in Hugging Face's cache.
	HuggingFace PackageKind = "huggingface"
	Unowned     PackageKind = "none"
)

// Package is what a package manager installs, a loose file, or files that nothing owns and that belong together.
// Where an input has several of those, each is named after the input and its folder, as in "opt/app".
type Package struct {
	Name    string      `json:"name"`
	Version string      `json:"version"`
	Build   string      `json:"build,omitempty"`
	Kind    PackageKind `json:"kind"`
	// Source is the Name of the source that it came from.
	Source string `json:"source,omitempty"`
	// Size is the bytes of the archive that it was read from, or 0 if it was not read from one.
	Size int64 `json:"size,omitempty"`
	// Outside marks a library that an environment loads from elsewhere on the machine.
	Outside bool `json:"outside,omitempty"`
	// Incomplete marks a package with a file that could not be read.
	Incomplete bool `json:"incomplete,omitempty"`
	// Generator is the tool that made a wheel, such as "scikit-build-core".
	Generator string `json:"generator,omitempty"`
	// Declared is nil if it says nothing about GPUs or drivers to an installer.
	Declared *Declaration `json:"declared,omitempty"`
	// Depends names the packages that it requires.
	Depends []string `json:"depends,omitempty"`
	// Extras has what each of its extras adds to that, and Wants the extras that it asks of each
	// dependency. They only serve to work out NeededBy, and Finish drops them.
	Extras map[string][]string `json:"extras,omitempty"`
	Wants  map[string][]string `json:"wants,omitempty"`
	// LinksPlatform marks one that links a vendor's library. It only serves to tell CPU builds, and Finish drops it.
	LinksPlatform bool `json:"links_platform,omitempty"`
	// NeededBy names the packages of the same source that pull it in: the nearest 100, nearest first.
	NeededBy []string `json:"needed_by,omitempty"`
	// LinkedBy names those whose binaries load one of its libraries, directly or not. It is known if its source has Linking.
	LinkedBy []string `json:"linked_by,omitempty"`
	Files    []File   `json:"files"`
}

// Label is the package's name and version.
func (p *Package) Label() string {
	if p.Kind == EasyBuild && p.Build != "" {
		return p.Name + " " + p.Version + "-" + p.Build // as its module is called
	}
	return strings.TrimSpace(p.Name + " " + p.Version)
}

// Problem is something that could not be read or assessed.
type Problem struct {
	Path    string `json:"path"`
	Message string `json:"message"`
	// Package names the package that it concerns, if that is known.
	Package string `json:"package,omitempty"`
	// Source is the Name of the source that it lies in, if that is known.
	Source string `json:"source,omitempty"`
	// Input marks an input that could not be read at all.
	Input bool `json:"input,omitempty"`
	// Unavailable marks a package of a plan that cannot be found, or that comes only as source.
	Unavailable bool `json:"unavailable,omitempty"`
	// NoWheel marks one of those of which no wheel was found, so that it has to be built.
	NoWheel bool `json:"no_wheel,omitempty"`
	// Output has the lines of a solver's message that is too long for Message.
	Output string `json:"output,omitempty"`
	// Hint is the next step.
	Hint string `json:"hint,omitempty"`
}

// Declaration is what a package tells an installer about the GPUs and drivers that it is for.
type Declaration struct {
	// Path is the file that says so: a conda package's record, or a wheel's variant.json.
	Path string `json:"path"`
	// Label names a wheel's variant.
	Label string `json:"label,omitempty"`
	Terms []Term `json:"terms,omitempty"`
	// Fault says why the file could not be read, and Line where.
	Fault string `json:"fault,omitempty"`
	Line  int    `json:"line,omitempty"`
}

// Term is one condition as it was written: "cuda-arch" and ">=7.5", or "nvidia :: sm_arch" and "90_real".
type Term struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Line is 0 if it is not known.
	Line int `json:"line,omitempty"`
}

// Shard says that an inventory holds one part of a scan that was divided.
type Shard struct {
	// Index counts from 0, and is less than Count.
	Index int `json:"index"`
	Count int `json:"count"`
	// Work is a digest of all that was divided. It is the same in every shard of one scan.
	Work string `json:"work"`
}

// IsValid reports whether there can be such a shard.
func (s Shard) IsValid() bool { return s.Index >= 0 && s.Index < s.Count }
