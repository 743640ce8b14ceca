// Package explain recognises CUDA failures in pasted logs, and finds the files and the GPU that
// they name.
package explain

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/host/loader"
	"github.com/archscan/archscan/internal/nvlib"
)

// Log is what a pasted error says.
type Log struct {
	Errors []Diagnosis
	// Libraries are the binaries in stack frames, innermost first, and Scripts the installed Python
	// files in tracebacks. Both are spelled as in the log, with forward slashes.
	Libraries, Scripts []string
	Machine            gpu.Machine
	// Segfault is set for any segmentation fault, also one that has nothing to do with CUDA.
	Segfault bool
}

var logPatterns = sync.OnceValue(func() (p struct{ frame, spaced, library, script, segfault, capability, environment *regexp.Regexp }) {
	const binary = `\.(?:so(?:\.\d+)*|dll|pyd)\b`
	p.frame = regexp.MustCompile(`0x[0-9a-fA-F]+|#\s*\d+|\[bt\]|segfault at|\) from |\.so[.\d]*\(|^\s*(?:at|in|from) +\S*[/\\]|(?i:importerror|oserror|kernel ?image|invalid device function)`)
	p.spaced = regexp.MustCompile(`(?:\d in|\d\)|\) from|\+ 0x[0-9a-f]+|\(0x[0-9a-f]+ in) ((?:/|[A-Za-z]:\\)[^\n()]*?` + binary + `)(?:[()\s]|$)`)
	p.library = regexp.MustCompile(`(?:\b[A-Za-z]:)?[^\s"'()\[\]<>=:,;|` + "`" + `]+` + binary)
	p.script = regexp.MustCompile(`"([^"\n]+[/\\](?:site|dist)-packages[/\\][^"\n]+\.pyx?)"|((?:\b[A-Za-z]:)?[^\s"'(\[:]+[/\\](?:site|dist)-packages[/\\][^\s"':]+\.pyx?)\b`)
	p.segfault = regexp.MustCompile(`(?i)segmentation (?:fault|violation)|sigsegv|segfault|signal:? 11\b`)
	p.capability = regexp.MustCompile(`((?:NVIDIA|Tesla|GeForce|Quadro) [\w -]{2,60}?) with CUDA capability sm_(\d+)`)
	p.environment = regexp.MustCompile(`^(.+?)/(?:lib(?:64)?/python[\d.]+t?|Lib)/site-packages/|^(.+?/envs/[^/]+)/`)
	return p
})

// Parse reads a log. It never fails: text that it does not know gives no Errors.
func Parse(text string) Log {
	p := logPatterns()
	text = gpu.Tidy(withoutRepeats(text))
	// An exception's repr has its line ends as two characters. A Windows path may have "\n" too.
	text = strings.NewReplacer(`\n#`, "\n#", `\nframe`, "\nframe", `\n `, "\n ", `\"`, `"`).Replace(text)
	log := Log{Errors: recognise(text), Machine: gpu.FindMachine(text)}
	seen := map[string]bool{}
	add := func(list *[]string, file string) {
		if file = slashed(file); !seen[file] {
			seen[file] = true
			*list = append(*list, file)
		}
	}
	for line := range strings.Lines(text) {
		if lower := strings.ToLower(line); strings.Contains(lower, "seg") || strings.Contains(lower, "signal") {
			log.Segfault = log.Segfault || p.segfault.MatchString(line)
		}
		if strings.Contains(line, "-packages") {
			for _, groups := range p.script.FindAllStringSubmatch(line, -1) {
				add(&log.Scripts, groups[1]+groups[2])
			}
		}
		for _, file := range frameLibraries(line) {
			add(&log.Libraries, file)
		}
		if len(log.Machine.Targets) == 0 && strings.Contains(line, "with CUDA capability") {
			log.Machine.Targets = warnedGPU(line, log.Machine.Driver)
		}
	}
	if crash, ok := log.crashInCUDA(); ok {
		log.Errors = append(log.Errors, crash)
	}
	return log
}

// withoutRepeats thins out the lines that differ only in numbers, which are most of a training log.
func withoutRepeats(text string) string {
	const mostKept = 256 // far more than the rows of an nvidia-smi table
	var kept strings.Builder
	seen := map[string]int{}
	for line := range strings.Lines(text) {
		shape := strings.Map(func(r rune) rune {
			if r >= '0' && r <= '9' || r == ' ' {
				return -1
			}
			return r
		}, line)
		if seen[shape]++; seen[shape] <= mostKept {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// frameLibraries returns the binaries that a line names, if it is a stack frame. A line such as
// "Successfully opened libcublas.so.10" says nothing about where a program failed.
func frameLibraries(line string) []string {
	p := logPatterns()
	if !strings.Contains(line, ".so") && !strings.Contains(line, ".dll") && !strings.Contains(line, ".pyd") || !p.frame.MatchString(line) {
		return nil
	}
	files := p.library.FindAllString(line, -1)
	// Where the frame's form shows the start of a path, the path can have spaces.
	for _, groups := range p.spaced.FindAllStringSubmatch(line, -1) {
		i := slices.IndexFunc(files, func(file string) bool { return strings.HasSuffix(groups[1], " "+file) })
		if i >= 0 && !strings.HasPrefix(files[i], "/") {
			files[i] = groups[1]
		}
	}
	return files
}

// slashed also reduces a leading "//", which Windows would take for a network share.
func slashed(file string) string {
	file = strings.ReplaceAll(file, `\`, "/")
	for strings.Contains(file, "//") {
		file = strings.ReplaceAll(file, "//", "/")
	}
	return file
}

// warnedGPU reads the GPU from PyTorch's warning about an unsupported capability.
func warnedGPU(line string, driver arch.Driver) []arch.Target {
	if groups := logPatterns().capability.FindStringSubmatch(line); groups != nil {
		if capability, err := arch.ParseCapability(groups[2]); err == nil {
			return []arch.Target{{Name: groups[1], Capability: capability, Driver: driver}}
		}
	}
	return nil
}

// Environments returns the environments that the log's paths lie in, going by their form alone.
func (l Log) Environments() (roots []string) {
	for _, file := range slices.Concat(l.Libraries, l.Scripts) {
		if groups := logPatterns().environment.FindStringSubmatch(path.Clean(file)); groups != nil {
			if root := groups[1] + groups[2]; !slices.Contains(roots, root) && len(roots) < maxEnvironments {
				roots = append(roots, root)
			}
		}
	}
	return roots
}

// maxEnvironments bounds the work that a log can ask for. A real one has one or two.
const maxEnvironments = 8

// Needs reports whether a tool can find the cause of any of the errors.
func (l Log) Needs(tool Tool) bool {
	return slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Tool == tool })
}

func (l Log) crashInCUDA() (Diagnosis, bool) {
	i := slices.IndexFunc(l.Libraries, func(file string) bool { return loader.ParseName(path.Base(file)).Origin != nvlib.Other })
	if !l.Segfault || i < 0 {
		return Diagnosis{}, false
	}
	library := path.Clean(l.Libraries[i])
	crash := Diagnosis{
		Error: "a segmentation fault in " + path.Base(library), Architectures: No, Tool: Doctor,
		Meaning: "missing GPU code gives an error, not a crash; a crash here usually comes from CUDA libraries of different releases " +
			"in one process, from a call after CUDA had failed to start or had shut down, or from a bad pointer in the caller",
		Fix: "make sure that all CUDA libraries come from one release, and look for an earlier error in the log",
	}
	roots := l.Environments()
	inside := slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(library, root+"/") })
	if len(roots) > 0 && !inside && path.IsAbs(library) && loader.ParseName(path.Base(library)).Origin != nvlib.Driver {
		crash.Meaning = fmt.Sprintf("%s came from %s, outside the environment %s, so it may not be the release that the packages were built for; ",
			path.Base(library), path.Dir(library), roots[0]) + crash.Meaning
		crash.Fix = "install the CUDA libraries into the environment and take " + path.Dir(library) + " off LD_LIBRARY_PATH"
	}
	return crash, true
}
