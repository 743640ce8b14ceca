// Package explain recognises GPU failures in pasted reports, and finds the package that caused them.
package explain

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/internal/vendors"
)

// Log is what a pasted report says.
type Log struct {
	Errors []Diagnosis
	// Libraries are the binaries in stack frames, innermost first, and Scripts the installed Python
	// files in tracebacks. Both are spelled as in the log, with forward slashes.
	Libraries, Scripts []string
	// Leads are the packages that it points at, strongest first.
	Leads []Lead
	// BuiltFor has the architectures that a package's own message lists.
	BuiltFor string
	// Machine has the GPUs to answer for. Beside are the others of that machine, if the error says which one failed.
	Machine gpu.Machine
	Beside  []arch.Target
	// Platform is as conda names it, and Python is a version such as "3.11". Either may be empty.
	Platform, Python string
	// Segfault is set for any segmentation fault, also one that has nothing to do with CUDA.
	Segfault bool

	// rows are from the report's lists of packages, and mentioned from its sentences.
	rows, mentioned []Listed
	facts           facts
	devices         []device
	// hasStopped is true if the log shows a crash or an exception, of whatever cause.
	hasStopped bool
	// areMerelyNamed is true if no error, tool or list of devices shows the GPUs.
	areMerelyNamed bool
	// unloaded is the loader's error that matters most, or zero.
	unloaded loaderError
	// loaderWords are those of the dynamic loader's errors.
	loaderWords map[string]bool
	// isLoaderSuspected is true if only a scan can tell whether those have to do with the GPU.
	isLoaderSuspected bool
}

var (
	segfault        = lazy.Regexp(`(?i)segmentation (?:fault|violation)|sigsegv|segfault|signal:? 11\b`)
	environmentPath = lazy.Regexp(`^(.+?)/(?:lib(?:64)?/python[\d.]+t?|[Ll]ib)/site-packages/|^(.+?/envs/[^/]+)/|` +
		`^(.+?)/(?:bin/|Scripts/)?[Pp]ython[\d.]*(?:\.exe)?$`)
)

// Parse reads a report, which has been through Read if it is long. Text that it does not know gives no Errors.
func Parse(text string) *Log {
	text = gpu.Tidy(unescape(strings.ReplaceAll(text, "\r\n", "\n")))
	log := &Log{Errors: recognise(text), rows: listedRows(text)}
	lines := lists.Map(withoutRepeats(text), withoutLogins)
	text = strings.Join(lines, "\n")
	log.facts, log.Platform, log.Python = readFacts(lines), findPlatform(text), firstMatch(text, pythonInPath, pythonInProse)
	log.Segfault, log.mentioned = segfault().MatchString(text), mentionedVersions(text, log.rows)
	log.hasStopped = log.Segfault || usertext.ContainsAny(text, "Traceback (most recent", "RuntimeError: ", "core dumped", "terminate called")
	log.loaderWords = loaderWords(lines)
	log.readGPUs(text)
	log.readBuiltFor(text)

	native, python := nativeFrames(lines), pythonFrames(lines)
	log.Libraries = files(native)
	log.Scripts = slices.DeleteFunc(files(python), func(file string) bool { return link.ImportFolder(file) == "" })
	if crash, ok := log.crashInCUDA(); ok {
		log.Errors = append(log.Errors, crash)
	} else if log.Segfault && log.isHarmless() && log.runsOnROCm(text) {
		log.Errors = append(log.Errors, crashOnROCm)
	}
	log.readLoaderErrors(text, python)
	log.Leads = log.findLeads(text, lines, native, python)
	return log
}

var (
	jsonEscapes = strings.NewReplacer(`\\`, `\`, `\n`, "\n", `\r`, "", `\t`, "\t", `\"`, `"`, `\/`, "/", `\u001b`, "\x1b")
	// A Windows path may have "\n" too, but not before these.
	reprEscapes = strings.NewReplacer(`\n#`, "\n#", `\nframe`, "\nframe", `\n `, "\n ", `\"`, `"`)
)

// unescape gives back its lines to a trace that a JSON log or an exception's repr has on one.
func unescape(text string) string {
	var plain strings.Builder
	for line := range strings.Lines(text) {
		if usertext.ContainsAny(line, `File \"`, `":"`, `": "`) {
			plain.WriteString(jsonEscapes.Replace(line))
		} else {
			plain.WriteString(reprEscapes.Replace(line))
		}
	}
	return plain.String()
}

// withoutLogins comes before any path is taken from a line, since a path is printed and no longer looks like an address.
func withoutLogins(line string) string {
	if !strings.Contains(line, "://") {
		return line
	}
	return fetch.RedactText(line)
}

// withoutRepeats thins out the lines that differ only in numbers, which are most of a training log.
func withoutRepeats(text string) (kept []string) {
	const mostKept = 256 // far more than the rows of an nvidia-smi table
	seen := map[string]int{}
	for line := range strings.SplitSeq(text, "\n") {
		shape := strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' || r == ' ' {
				return -1
			}
			return r
		}, line)
		seen[shape]++
		if seen[shape] <= mostKept {
			kept = append(kept, line)
		}
	}
	return kept
}

// BlamesArchitectures reports whether any of the errors may be due to what a package was built for.
func (l *Log) BlamesArchitectures() bool {
	return slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Architectures != No && d.Kind != Harmless })
}

// Environments returns the environments that the log's paths lie in, going by their form alone.
func (l *Log) Environments() (roots []string) {
	for _, file := range slices.Concat(l.Libraries, l.Scripts, lists.Map(slices.Concat(l.facts.all("python"), l.facts.all("file")), slashed)) {
		if groups := environmentPath().FindStringSubmatch(path.Clean(file)); groups != nil && len(roots) < maxEnvironments {
			roots = lists.AppendNew(roots, strings.Join(groups[1:], ""))
		}
	}
	return roots
}

// maxEnvironments bounds the work that a log can ask for. A real one has one or two.
const maxEnvironments = 8

// Needs reports whether a tool can find the cause of any of the errors.
func (l *Log) Needs(tool Tool) bool {
	return slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Tool == tool })
}

func (l *Log) has(kind Kind) bool {
	return slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Kind == kind })
}

// isHarmless reports whether the program carries on after every one of the errors.
func (l *Log) isHarmless() bool {
	return !slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Kind != Harmless })
}

// isUnexplained reports whether the program stopped, though none of the known messages would stop it.
func (l *Log) isUnexplained() bool { return l.hasStopped && l.isHarmless() }

func (l *Log) crashInCUDA() (Diagnosis, bool) {
	isNVIDIAs := func(file string) bool { return vendors.NVIDIA.Lookup(file).Origin != vendors.Other }
	i := slices.IndexFunc(l.Libraries, isNVIDIAs)
	if !l.Segfault || i < 0 {
		return Diagnosis{}, false
	}
	library := path.Clean(l.Libraries[i])
	crash := Diagnosis{
		Error: "a segmentation fault in " + path.Base(library), Vendor: nvidia, Architectures: No, Tool: Doctor,
		Meaning: "missing GPU code gives an error, not a crash; a crash here usually comes from CUDA libraries of different releases " +
			"in one process, from a call after CUDA had failed to start or had shut down, or from a bad pointer in the caller",
		Fix: "make sure that all CUDA libraries come from one release, and look for an earlier error in the log",
	}
	roots := l.Environments()
	inside := slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(library, root+"/") })
	if len(roots) > 0 && !inside && path.IsAbs(library) && link.LibraryNamed(path.Base(library)).Origin != vendors.Driver {
		crash.Meaning = fmt.Sprintf("%s came from %s, outside the environment %s, "+
			"so it may not be the release that the packages were built for; ",
			path.Base(library), path.Dir(library), roots[0]) + crash.Meaning
		crash.Fix = "install the CUDA libraries into the environment and take " + path.Dir(library) + " off LD_LIBRARY_PATH"
	}
	return crash, true
}
