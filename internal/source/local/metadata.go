package local

import (
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/format/conda"
	"github.com/archscan/archscan/internal/format/digest"
	"github.com/archscan/archscan/internal/format/wheel"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// Metadata is what a file of package metadata says. Which fields are set depends on the file.
type Metadata struct {
	Name    string   `json:"name,omitempty"`
	Version string   `json:"version,omitempty"`
	Build   string   `json:"build,omitempty"`
	Depends []string `json:"depends,omitempty"`
	// Extras and Wants are those of wheel.Metadata.
	Extras map[string][]string `json:"extras,omitempty"`
	Wants  map[string][]string `json:"wants,omitempty"`
	// Pins are the requirements of a Python package that have a condition on the version.
	Pins []string `json:"pins,omitempty"`
	// Files maps the paths that the package owns, as it recorded them, to their sizes or -1.
	Files map[string]int64 `json:"files,omitempty"`
	// Digests has their hashes.
	Digests digest.Set `json:"digests,omitempty"`
	// Declared is what the file says about GPUs and drivers.
	Declared *inventory.Declaration `json:"declared,omitempty"`
	// Generator is as in inventory.Package.
	Generator string `json:"generator,omitempty"`
	// IsCompiled is true of a wheel for one platform.
	IsCompiled bool `json:"is_compiled,omitempty"`
	// EditableDir is the source folder of an editable install.
	EditableDir string `json:"editable_dir,omitempty"`
	// Packages are those of dpkg's database, and Listed the absolute paths that one of them installed.
	Packages []*Metadata `json:"packages,omitempty"`
	Listed   []string    `json:"listed,omitempty"`
	// Paths are the places that a .pth file adds to Python's path.
	Paths []string `json:"paths,omitempty"`
}

type metadataKind int

const (
	noMetadata   metadataKind = iota
	condaRecord               // conda-meta/*.json of an environment
	condaIndex                // info/index.json of a package
	condaPaths                // info/paths.json
	distMetadata              // the next five are in a .dist-info
	distRecord
	distOrigin
	distVariant
	distWheel
	eggLink // NAME.egg-link of `setup.py develop`
	venvMarker
	condaMarker // so that an environment with no packages is still one
	pathFile    // NAME.pth, which only its content tells from a saved model
	spackSpec
	easyconfig
	dpkgStatus
	dpkgList
	dpkgSums
)

// IsMetadata reports whether a member of this name is needed to tell which package owns a file.
func IsMetadata(name string) bool { return metadataKindOf(name) != noMetadata }

func metadataKindOf(name string) metadataKind {
	dir, base := path.Split(name)
	switch dir = path.Base(dir); {
	case dir == "conda-meta" && strings.HasSuffix(base, ".json") && !strings.HasPrefix(base, "."):
		return condaRecord
	case dir == "conda-meta" && base == "history":
		return condaMarker
	case dir == "info" && base == "index.json":
		return condaIndex
	case dir == "info" && base == "paths.json":
		return condaPaths
	case strings.HasSuffix(base, ".egg-link"):
		return eggLink
	case base == "pyvenv.cfg":
		return venvMarker
	case !strings.HasSuffix(dir, ".dist-info"):
		return installKindOf(name)
	case base == "METADATA":
		return distMetadata
	case base == "RECORD":
		return distRecord
	case base == "direct_url.json":
		return distOrigin
	case base == "variant.json":
		return distVariant
	case base == "WHEEL":
		return distWheel
	}
	return noMetadata
}

func readMetadata(name string, kind metadataKind, body io.Reader) Entry {
	counted := &io.LimitedReader{R: body, N: math.MaxInt64}
	metadata, err := parseMetadata(name, kind, counted)
	switch {
	case kind == condaIndex && name != "info/index.json" && (err != nil || metadata.Name == "" || metadata.Build == ""),
		kind == condaPaths && name != "info/paths.json" && (err != nil || len(metadata.Files) == 0):
		return Entry{Path: name, Irrelevant: NoGPUCode} // a common name, and not always conda's
	case err != nil:
		entry := problemEntry(name, fmt.Errorf("unreadable package metadata: %w", err))
		entry.MayBeData = isDamage(err)
		return entry
	case kind == distRecord:
		return Entry{Path: name, Size: math.MaxInt64 - counted.N, Metadata: metadata}
	}
	return Entry{Path: name, Metadata: metadata}
}

// MaxRecordedFiles bounds the files that one package's record may list, leaving out sources and headers.
const MaxRecordedFiles = 500_000

func parseMetadata(name string, kind metadataKind, body io.Reader) (metadata *Metadata, err error) {
	listed := 0
	keep := func(name string) bool {
		if mayBeBinary(name) {
			listed++
			return listed <= MaxRecordedFiles
		}
		return false
	}
	defer func() {
		if listed > MaxRecordedFiles {
			err = fmt.Errorf("more than the limit of %d files", MaxRecordedFiles)
		}
	}()
	switch kind {
	case eggLink:
		const longestPath = 4096
		text, err := usertext.Read(io.LimitReader(body, longestPath))
		dir, _, _ := strings.Cut(text, "\n")
		return &Metadata{EditableDir: strings.TrimSpace(dir)}, err
	case pathFile:
		paths, err := readPathFile(body)
		return &Metadata{Paths: paths}, err
	case condaRecord, condaIndex:
		var head recordHead
		record, err := conda.ReadRecord(io.TeeReader(body, &head), keep)
		return &Metadata{
			Name: record.Name, Version: record.Version, Build: record.Build, Depends: record.Depends, Files: record.Files,
			Digests: record.Digests, Declared: head.declaration(record.Conditions),
		}, err
	case condaPaths:
		record, err := conda.ReadPaths(body, keep)
		return &Metadata{Files: record.Files, Digests: record.Digests}, err
	case distVariant:
		return readVariant(body)
	case distWheel:
		generator, isCompiled, err := wheel.ReadGenerator(body)
		return &Metadata{Generator: generator, IsCompiled: isCompiled}, err
	case distMetadata:
		metadata, err := wheel.ReadMetadata(body)
		return &Metadata{
			Name: metadata.Name, Version: metadata.Version, Depends: metadata.Requires, Extras: metadata.Extras, Wants: metadata.Wants,
			Pins: slices.DeleteFunc(metadata.Lines, func(line string) bool { return spec.ParsePip(line).Range == "" }),
		}, err
	case distRecord:
		record, err := wheel.ReadRecord(body, keep)
		return &Metadata{Files: record.Files, Digests: record.Digests}, err
	case spackSpec, easyconfig, dpkgStatus, dpkgList, dpkgSums:
		return parseInstall(name, kind, body, keep)
	case distOrigin:
		dir, err := wheel.ReadEditableDir(body)
		return &Metadata{EditableDir: dir}, err
	}
	return &Metadata{}, nil
}
