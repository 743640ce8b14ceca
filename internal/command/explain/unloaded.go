package explain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// loaderError is what the text of one of the loader's errors tells. Any field may be "".
type loaderError struct {
	// owner is the package or the program that failed to load, and library or symbol what it lacks.
	owner, library, symbol string
}

// readLoaderErrors prefers an error in the GPU stack, and makes sure that such a one is among the errors.
func (l *Log) readLoaderErrors(text string, python []frame) {
	importer := ""
	if len(python) > 0 && (strings.Contains(text, "ImportError") || strings.Contains(text, "OSError")) {
		for _, f := range python {
			if !f.isWarning {
				importer = cmp.Or(importName(f.file), importer)
			}
		}
	}
	var found []loaderError
	for _, f := range l.facts {
		if f["file"]+f["library"]+f["module"] == "" {
			continue
		}
		e := loaderError{cmp.Or(ownerOf(slashed(f["file"])), importer), f["library"], f["symbol"]}
		if module, isNamed := strings.CutPrefix(f["module"], "while importing "); isNamed {
			e.owner = cmp.Or(e.owner, module)
		}
		found = append(found, e)
	}
	ours, isOurs := lists.Find(found, loaderError.isOfTheGPUStack)
	switch {
	case isOurs && !l.has(Loader):
		l.unloaded, l.Errors = ours, append(l.Errors, loaderFailure)
	case isOurs:
		l.unloaded = ours
	case len(found) > 0:
		l.unloaded = found[0]
	}
}

// ownerOf names the package that a file is in, or else the file.
func ownerOf(file string) string {
	if file == "" {
		return ""
	}
	if folder := importName(file); folder != "" && vendors.LibraryNamed(file).Origin == vendors.Other {
		return folder
	}
	return path.Base(file)
}

// isOfTheGPUStack goes by the missing library, if there is one: a GPU package that lacks libGL has no fault of the GPU's.
func (e loaderError) isOfTheGPUStack() bool { return isGPUName(cmp.Or(e.library, e.owner)) }

func isGPUName(name string) bool {
	stem, _, _ := strings.Cut(name, ".")
	return name != "" && (vendors.LibraryNamed(name).Origin != vendors.Other || lookupPackage(stem) != nil ||
		vendors.IsNamedForGPUs(stem))
}

// isForeign reports whether all the errors are the loader's general ones, and about something outside the GPU stack.
func (l *Log) isForeign() bool {
	isOfTheGPU := func(d Diagnosis) bool { return d.Kind != Loader || !d.Mild }
	return l.Foreign() != "" && !slices.ContainsFunc(l.Errors, isOfTheGPU)
}

// Foreign says what could not be loaded, if nothing ties that to a GPU. Otherwise it is "".
func (l *Log) Foreign() string {
	name := cmp.Or(l.unloaded.library, l.unloaded.owner)
	if name == "" || l.unloaded.isOfTheGPUStack() {
		return ""
	}
	return name + " could not be loaded, and nothing shows it to be a part of the GPU stack"
}

// subject returns the package that an error is about, where architectures are not to blame.
func (l *Log) subject() (Lead, bool) {
	name := ""
	if l.has(Loader) && !l.isForeign() {
		name = l.unloaded.owner
		if stem, _, _ := strings.Cut(name, "."); lookupPackage(stem) != nil {
			name = stem
		}
	}
	if d, isNamed := lists.Find(l.Errors, func(d Diagnosis) bool { return d.Package != "" && d.Kind != Harmless }); isNamed {
		name = d.Package
	}
	lead := Lead{Name: name, Clue: Subject}
	d, found := lists.Find(l.Errors, func(d Diagnosis) bool { return d.Kind == Loader && d.Library != "" })
	if found && familyOf(name) != d.Library {
		lead.Clue, lead.Evidence = Misfit, l.asListed(Lead{Name: d.Library}).label()
	}
	// The copy of a vendor's library that was loaded is often not the one that the report lists.
	if lead.Clue == Subject && packageOrBlank(name).Vendors {
		return lead, true
	}
	return l.asListed(lead), name != ""
}

// lack is the library or the symbol that the loader did not find, or "".
func (l *Log) lack() string {
	if !l.has(Loader) {
		return ""
	}
	// Each is zero if the report does not give it.
	needed, _ := arch.ParseVersion(strings.TrimPrefix(l.unloaded.symbol, "GLIBC_"))
	present, _ := arch.ParseVersion(l.facts.last("glibc"))
	switch library := vendors.LibraryNamed(l.unloaded.library); {
	case !present.IsZero() && present.Less(needed):
		return "glibc " + needed.String() + "; the report's machine has " + present.String()
	case slices.Contains(knownFacts().NumberedAsCUDA, library.Name) && library.Major() != "":
		return l.unloaded.library + ", so it is a build for CUDA " + library.Major()
	}
	return cmp.Or(l.unloaded.library, words.KernelWithParameters(l.unloaded.symbol))
}
