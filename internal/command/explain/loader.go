package explain

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/inventory"
)

// loaderPhrases are in the errors of glibc's loader.
var loaderPhrases = []string{
	"cannot open shared object file", "undefined symbol", "' not found (required by", "not defined in file",
	"file too short", "invalid ELF header",
}

// loaderFailure stands for any of them. Most have nothing to do with a GPU, so it counts only for a file of the GPU stack,
// or once a scan bears it out.
var loaderFailure = Diagnosis{
	Error: "a library could not be loaded", Vendor: nvidia, Architectures: No, Tool: Doctor, Kind: Loader,
	Meaning: "a library is missing, is damaged, or is not the release that another was built for",
	Fix:     "install the library that the message names, in the release that its user was built for",
}

// loaderWords returns the names of files, symbols and versions in the loader's errors, among their other words.
func loaderWords(lines []string) map[string]bool {
	found := map[string]bool{}
	for _, line := range lines {
		if usertext.ContainsAny(line, loaderPhrases...) {
			for _, word := range strings.FieldsFunc(line, func(r rune) bool { return strings.ContainsRune(" \t/:,;()`'\"", r) }) {
				found[word] = true
			}
		}
	}
	return found
}

// SuspectLoader takes an unknown error of the loader for a GPU failure, if the log's environment is here to be examined.
func (l *Log) SuspectLoader() {
	if len(l.loaderWords) > 0 && !l.Needs(Doctor) && len(l.Locate().Environments) > 0 {
		l.Errors, l.isLoaderSuspected = append(l.Errors, loaderFailure), true
	}
}

// shows reports whether the loader's errors name something that a fault lacks.
func (l *Log) shows(fault *inventory.LinkFault) bool {
	names := lists.Map(fault.Gone, path.Base)
	for _, lack := range fault.Lacks {
		if lack.Found == "" {
			names = append(names, lack.Library)
		}
		names = append(append(names, lack.Symbols...), lack.Versions...)
	}
	return slices.ContainsFunc(names, func(name string) bool { return l.loaderWords[name] })
}

// witnessFaults makes a failure of each fault that might have been harmless, but that the log shows to have struck.
func (r *Result) witnessFaults() {
	for i := range r.Judged.LinkFindings {
		if found := &r.Judged.LinkFindings[i]; found.Status != grade.Fail && r.Log.shows(found.Fault) {
			found.Status, found.IsWitnessed = grade.Fail, true
		}
	}
}

// blameLoading blames the faults, and the package of a file that neither the loader nor the scan could read.
// For an error that is only suspected, the faults are shown but not blamed unless it names one of them.
func (r *Result) blameLoading() {
	isSuspected := r.Log.isLoaderSuspected
	isNamed := slices.ContainsFunc(r.Judged.LinkFindings, func(f gate.LinkFinding) bool { return r.Log.shows(f.Fault) })
	for _, fault := range r.Faults {
		switch {
		case !fault.Gates, isSuspected && !isNamed:
		case fault.Soname != "":
			r.blame(Lead{Name: fault.Soname, Clue: LoadedWrongly}, Proven)
		default:
			r.blame(Lead{Name: fault.Package, Version: fault.Version, Clue: Unloadable}, Proven)
		}
	}
	isUnreadable := false
	for _, problem := range r.Judged.Problems {
		if problem.Package == "" || !r.Log.loaderWords[path.Base(problem.Path)] {
			continue
		}
		isUnreadable = true
		if !slices.ContainsFunc(r.Culprits, func(c Culprit) bool { return c.Name == problem.Package }) {
			r.blame(Lead{Name: problem.Package, Clue: Unloadable}, Proven)
		}
	}
	if isSuspected && !isUnreadable && len(r.Judged.LinkFindings) == 0 {
		r.Log.Errors, r.Faults = slices.DeleteFunc(r.Log.Errors, func(d Diagnosis) bool { return d == loaderFailure }), nil
	}
}
