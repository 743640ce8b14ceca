package explain

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
)

// frame is a file that a trace passes through.
type frame struct {
	file string
	// code is the frame's own line for a library, and the source line below it for a Python file.
	code string
	// isWarning marks the place that a Python warning names, which is no part of a trace.
	isWarning bool
}

const binaryEnding = `\.(?:so(?:\.\d+)*|dll|pyd)\b`

var (
	nativeFrame = lazy.Regexp(`0x[0-9a-fA-F]+|#\s*\d+|\[bt\]|segfault at|\) from |\.so[.\d]*\(|^\s*(?:at|in|from) +\S*[/\\]|` +
		`(?i:importerror|oserror|undefined symbol|required by|kernel ?image|invalid device function|cannot find co in the bundle)`)
	libraryPath = lazy.Regexp(`(?:\b[A-Za-z]:)?[^\s"'()\[\]<>=:,;|` + "`" + `]+` + binaryEnding)
	// Where a frame's form shows the start of a path, the path can have spaces.
	spacedLibraryPath = lazy.Regexp(`(?:\d in|\d\)|\) from|\+ 0x[0-9a-f]+|\(0x[0-9a-f]+ in|Error:|loading|required by) "?` +
		`((?:/|[A-Za-z]:\\)[^\n()]*?` + binaryEnding + `)(?:[():"\s]|$)`)
	pythonPath = lazy.Regexp(`File "([^"\n]+\.pyx?)"|"([^"\n]+[/\\](?:site|dist)-packages[/\\][^"\n]+\.pyx?)"|` +
		// A warning starts its line with the path.
		`^\s*((?:/|[A-Za-z]:\\)(?:[^": ]| [^/":])*?[/\\](?:site|dist)-packages[/\\][^\s"':]+\.pyx?):\d|` +
		`((?:\b[A-Za-z]:)?[^\s"'(\[:]+[/\\](?:site|dist)-packages[/\\][^\s"':]+\.pyx?)\b`)
	pythonWarning = lazy.Regexp(`\.py:\d+: \w*Warning`)
	// IPython shows several lines of source, and points at one.
	pointedLine = lazy.Regexp(`^\s*(?:-*>|\|? *❱) *\d+ `)
)

// nativeFrames returns the libraries in stack frames, innermost first. A line such as
// "Successfully opened libcublas.so.10" says nothing about where a program failed.
func nativeFrames(lines []string) (frames []frame) {
	for _, line := range lines {
		if folder := rocBLASFolder(line); folder != "" {
			frames = append(frames, frame{file: folder})
		}
		if !usertext.ContainsAny(line, ".so", ".dll", ".pyd") || !nativeFrame().MatchString(line) {
			continue
		}
		files := libraryPath().FindAllString(line, mostOnALine)
		for _, groups := range spacedLibraryPath().FindAllStringSubmatch(line, mostOnALine) {
			i := slices.IndexFunc(files, func(file string) bool { return strings.HasSuffix(groups[1], " "+file) })
			if i >= 0 && !strings.HasPrefix(files[i], "/") {
				files[i] = groups[1]
			}
		}
		for _, file := range files {
			frames = append(frames, frame{file: slashed(file), code: line[:min(len(line), longestMatch)]})
		}
	}
	return frames
}

// mostOnALine is enough for a whole stack that has lost its line ends.
const mostOnALine = 200

// pythonFrames returns the Python files in tracebacks, in the order of the text.
func pythonFrames(lines []string) (frames []frame) {
	for i, line := range lines {
		if !strings.Contains(line, ".py") {
			continue
		}
		found := pythonPath().FindAllStringSubmatch(line, mostOnALine)
		for _, groups := range found {
			frames = append(frames, frame{file: slashed(strings.Join(groups[1:], ""))})
		}
		if len(found) > 0 {
			last := &frames[len(frames)-1]
			last.code, last.isWarning = sourceLine(lines[i+1:]), pythonWarning().MatchString(line)
		}
	}
	return frames
}

func sourceLine(below []string) string {
	const mostShown = 8
	source := ""
	for _, line := range below[:min(len(below), mostShown)] {
		line = line[:min(len(line), longestMatch)]
		if pointedLine().MatchString(line) {
			return line
		}
		if usertext.ContainsAny(line, `File "`, "-packages") {
			break
		}
		if strings.TrimSpace(source) == "" {
			source = line
		}
	}
	return source
}

// files returns each frame's file once.
func files(frames []frame) []string {
	return lists.Distinct(lists.Map(frames, func(f frame) string { return f.file }))
}

// slashed also reduces a leading "//", which Windows would take for a network share.
func slashed(file string) string {
	file = strings.ReplaceAll(file, `\`, "/")
	for strings.Contains(file, "//") {
		file = strings.ReplaceAll(file, "//", "/")
	}
	return file
}

// tensileFolder stands in a trace for rocBLAS, since it holds the files that decide.
const tensileFolder = "rocblas"

var tensilePath = lazy.Regexp(`rocBLAS error: Cannot read "?([^\n"]+?)[/\\]+rocblas[/\\]+library[/\\]`)

// rocBLASFolder returns the folder in which a line says that a Tensile file is missing, or "".
func rocBLASFolder(line string) string {
	if !strings.Contains(line, "rocBLAS error") {
		return ""
	}
	groups := tensilePath().FindStringSubmatch(line)
	if groups == nil {
		return ""
	}
	return path.Join(slashed(groups[1]), tensileFolder)
}
