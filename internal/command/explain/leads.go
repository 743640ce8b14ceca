package explain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/internal/vendors"
)

// Clue is the way in which a report points at a package. A smaller one is stronger.
type Clue int

// The clues.
const (
	// OwnMessage is a message that the package prints about itself.
	OwnMessage Clue = iota
	// SourceFile is a file of the package's source, named in the error.
	SourceFile
	NativeFrame
	PythonFrame
	// CheckoutFolder is a guess: the folder that a source file of the error lay in is usually named after its project.
	CheckoutFolder
	// Caller is a frame in a package that has no GPU code and depends on this one.
	Caller
	// OwnWords are the package's exception, its warning or its way of wording an error.
	OwnWords
	// OuterFrame is a frame that only passes a call on, or lies in a package that may have no GPU code.
	OuterFrame
	LogTag
	// Named means that the report imports the package or gives its version, and nothing in the trace leads to it.
	Named
	// Dependency is found only with the packages at hand: one that the trace leads to depends on this one.
	Dependency
	// Beneath is a library of the GPU's platform that the report lists, and that any package in the trace may call.
	Beneath
	// Dropped is a vendor's library that the error is from, and whose release has dropped the GPU.
	Dropped
	// Subject is the package that an error other than missing code is about.
	Subject
	// Misfit is a package that an error of the loader shows to be made for another release of a library.
	Misfit
	// LoadedWrongly is a library that an environment at hand takes from the wrong place.
	LoadedWrongly
	// Unloadable is a package at hand whose files lack a library, a version or a symbol.
	Unloadable
)

// Lead is a package that a report points at.
type Lead struct {
	// Name is as the report lists it, if it does. Version is empty if the report does not tell.
	Name    string `json:"name"`
	Version string `json:"version"`
	Clue    Clue   `json:"-"`
	// Evidence is the file, the words or the other package that the clue consists of.
	Evidence string `json:"-"`
}

func (l Lead) label() string { return strings.TrimSpace(l.Name + " " + l.Version) }

var (
	sourcePath = lazy.Regexp(`(?:[\w.+-]*[/\\]+)+[\w.+-]+\.(?:cuh?|cpp|cc|hpp|h)\b`)
	// conda-build and pip name a build's folder after the package.
	buildFolder = lazy.Regexp(`/([a-zA-Z][\w.+-]*?)_\d{10,13}/|/pip-install-[\w-]+/([\w.-]+?)(?:_[0-9a-f]{32})?/`)
	// Frames of the code that collects the stack, which is not where the error is.
	reportingCode   = lazy.Regexp(`Exception|Error|[sS]tack(?:E|Trace|_trace)|LogMessage|[bB]acktrace|cuda_check`)
	extensionCall   = lazy.Regexp(`\b(?:_C|_ext|_cuda|_backend|ext_module|\w+_(?:cuda|ext|C|kernels?)|ops\.\w+)\.\w+\(`)
	exceptionName   = lazy.Regexp(`\b([a-z]\w+)(?:\.\w+)*\.\w*(?:Error|Exception)\b`)
	operatorCall    = lazy.Regexp(`\btorch\.ops\.(\w+)\.`)
	versionedFolder = lazy.Regexp(`^(.+)-(\d+\.\d[\w.]*)$`)
	// What follows one of these is another project's code, built into this one.
	bundledCode  = lazy.Regexp(`/(?:vendor|third[_-]?party|3rdparty|[_.]deps|ggml)/`)
	sourceFolder = lazy.Regexp(`^(?:_ext[_-]src|c?src|sources?|cuda|cpp|gpu|include|kernels|ops|lib|\.\.)$`)
	workFolder   = lazy.Regexp(`^(?:workspace|project|build|work|io|tmp|app|code|opt|root|content|home|data|mnt|` +
		`[A-Za-z]|.*[^\w-].*|)$`)
	importLine = lazy.Regexp(`^\W*(?:import|from) (\w+)`)
	logTag     = lazy.Regexp(`\[(?:[A-Z]:)?([A-Za-z][\w-]{2,30})[\]:]|\b[IWEF] (?:external/)?([a-z]\w+)/`)
)

// findLeads returns a lead for each package that the text points at, strongest first.
func (l *Log) findLeads(text string, lines []string, native, python []frame) []Lead {
	leads := slices.Concat(l.messageLeads(), sourceLeads(lines), nativeLeads(native), pythonLeads(text, python), wordLeads(lines))
	leads = withoutBundled(append(leads, l.namedLeads()...))
	slices.SortStableFunc(leads, func(a, b Lead) int { return cmp.Compare(a.Clue, b.Clue) })
	leads = lists.FirstOfEach(leads, func(lead Lead) string { return familyOf(lead.Name) })
	leads = leads[:min(len(leads), mostLeads)]
	return lists.Map(leads, l.asListed)
}

// asListed gives a lead the name and the version that the report has for it.
func (l *Log) asListed(lead Lead) Lead {
	if listed := l.listedAs(lead.Name); len(listed) > 0 {
		lead.Name, lead.Version = listed[0].Name, listed[0].Version
	} else {
		lead.Name = usualName(lead.Name)
	}
	return lead
}

// withoutBundled gives the leads of a project to the one that it is built into, if the report shows that one at work.
func withoutBundled(leads []Lead) []Lead {
	hosts := map[string]string{}
	for _, lead := range leads {
		if host := lookupPackage(lead.Name); host != nil && lead.Clue != Named {
			for _, bundled := range host.Bundles {
				hosts[bundled] = cmp.Or(hosts[bundled], host.Name)
			}
		}
	}
	for i, lead := range leads {
		if host := hosts[familyOf(lead.Name)]; host != "" {
			leads[i].Name, leads[i].Version = host, ""
		}
	}
	return leads
}

// mostLeads bounds the work that a log can ask for. A real trace passes through a dozen packages.
const mostLeads = 50

func (l *Log) messageLeads() (leads []Lead) {
	for _, d := range l.Errors {
		if d.Package == "" || d.Architectures == No || d.Kind == Harmless {
			continue
		}
		lead := Lead{Name: d.Package, Clue: OwnMessage}
		if d.Mild {
			lead.Clue = OwnWords
		}
		leads = append(leads, lead)
	}
	return leads
}

// sourceLeads reads the paths of source files on the line of an error, and on the lines beside it.
func sourceLeads(lines []string) (leads []Lead) {
	var flat flatText
	hasError := func(line string) bool {
		flat.set([]byte(line))
		return slices.ContainsFunc(flat.sightings(), func(s sighting) bool { return s.message.Package == "" })
	}
	for i, line := range lines {
		if !usertext.ContainsAny(line, ".cu", ".cpp", ".cc", ".h") {
			continue
		}
		// A neighbour may be any line of the log, unless it names GPU code or says that it goes on from the error.
		near := lines[i : i+1]
		if usertext.ContainsAny(line, ".cu:", ".cu(", ".cu ", ".cuh", "raised from") || strings.HasSuffix(line, ".cu") {
			near = lines[max(i-3, 0):min(i+2, len(lines))]
		}
		if !slices.ContainsFunc(near, hasError) {
			continue
		}
		for _, file := range sourcePath().FindAllString(line, mostOnALine) {
			if lead := builtBy(slashed(file)); lead.Name != "" {
				leads = append(leads, lead)
			}
		}
	}
	return leads
}

// builtBy points at the package in whose build a source file lay. The lead has no name if the path does not tell.
func builtBy(file string) Lead {
	// Headers of an installed package are compiled into other packages.
	if strings.Contains(file, "-packages/") && strings.Contains(file, "/include/") {
		return Lead{}
	}
	lead := Lead{Clue: SourceFile, Evidence: file}
	lead.Name, lead.Version = knownFolder(file)
	if groups := buildFolder().FindStringSubmatch(file); groups != nil {
		lead.Name = strings.TrimSuffix(groups[1]+groups[2], "-split")
	}
	if lead.Name == "" && strings.Contains(path.Ext(file), ".cu") {
		lead.Name, lead.Clue = checkoutFolder(file), CheckoutFolder
	}
	if lookupPackage(lead.Name).onlyPassesOn(file) {
		return Lead{}
	}
	return lead
}

// namesAPlace reports whether a folder is named after a person or an environment.
func namesAPlace(folders []string, i int) bool {
	return i > 0 && slices.Contains([]string{"envs", "home", "Users"}, folders[i-1])
}

// knownFolder returns the innermost package of the table that a folder of a path is named after, or "".
func knownFolder(file string) (name, version string) {
	if at := bundledCode().FindStringIndex(file); at != nil {
		name, version = knownFolder(file[:at[0]] + "/")
		if name != "" {
			return name, version
		}
	}
	folders := strings.Split(path.Dir(file), "/")
	for i, folder := range slices.Backward(folders) {
		name, version = folder, ""
		if groups := versionedFolder().FindStringSubmatch(folder); groups != nil {
			name, version = groups[1], groups[2]
		}
		if pkg := lookupPackage(name); pkg != nil && !pkg.Vendors && !namesAPlace(folders, i) {
			return pkg.Name, version
		}
	}
	return "", ""
}

// checkoutFolder returns the folder that holds a path's folder of sources, or "".
func checkoutFolder(file string) string {
	folders := strings.Split(path.Dir(file), "/")
	at := slices.IndexFunc(folders, sourceFolder().MatchString) - 1
	if at < 0 || namesAPlace(folders, at) || workFolder().MatchString(folders[at]) {
		return ""
	}
	return folders[at]
}

// importName is the package whose folder of site-packages a file is in, or "".
func importName(file string) string {
	folder := link.ImportFolder(path.Clean(file))
	if strings.HasSuffix(folder, ".egg") {
		folder, _, _ = strings.Cut(folder, "-")
	}
	name, _, _ := strings.Cut(folder, ".")
	return name
}

func usualName(name string) string {
	if pkg := lookupPackage(name); pkg != nil {
		return pkg.Name
	}
	return name
}

func nativeLeads(frames []frame) (leads []Lead) {
	for _, f := range frames {
		file := path.Clean(f.file)
		stem, _, _ := strings.Cut(path.Base(file), ".")
		name := cmp.Or(importName(file), stem)
		isNVIDIAs := vendors.NVIDIA.Lookup(file).Origin != vendors.Other && lookupPackage(name) == nil
		if name == "" || isNVIDIAs || isSystemLibrary(file) || strings.Contains(file, "/lib-dynload/") || isBystander(name) {
			continue
		}
		lead := Lead{Name: strings.TrimRight(name, "+"), Clue: NativeFrame, Evidence: path.Base(file)}
		if name == tensileFolder && lead.Evidence == tensileFolder {
			lead.Clue = OwnMessage
		}
		isStray := lookupPackage(name) == nil && (strings.HasPrefix(file, "/lib") || strings.HasPrefix(file, "/usr/lib/x86_64"))
		if lookupPackage(name).onlyPassesOn(file) || reportingCode().MatchString(f.code) || isStray {
			lead.Clue = OuterFrame
		}
		leads = append(leads, lead)
	}
	return leads
}

func isBystander(name string) bool { return knownPackages().bystanders[baseName(name)] }

func pythonLeads(text string, frames []frame) (leads []Lead) {
	frames = slices.Clone(frames)
	if !strings.Contains(text, "most recent call first") {
		slices.Reverse(frames)
	}
	for _, f := range frames {
		if groups := operatorCall().FindStringSubmatch(f.code); groups != nil && lookupPackage(groups[1]) != nil {
			leads = append(leads, Lead{Name: groups[1], Clue: PythonFrame, Evidence: "operator " + strings.TrimSuffix(groups[0], ".")})
		}
		name := importName(f.file)
		if name == "" {
			name, _ = knownFolder(f.file) // a checkout that is installed in place
		}
		if name == "" || isBystander(name) {
			continue
		}
		_, inside, _ := strings.Cut(f.file, "-packages/")
		lead, known := Lead{Name: usualName(name), Clue: OuterFrame, Evidence: cmp.Or(inside, f.file)}, lookupPackage(name)
		switch behind := knownPackages().byFront[baseName(name)]; {
		case f.isWarning && known == nil:
			continue
		case f.isWarning:
			lead.Clue = LogTag
		case behind != nil:
			leads = append(leads, Lead{Name: behind.Name, Clue: Caller, Evidence: name})
		case known.onlyPassesOn(f.file):
		case known != nil, extensionCall().MatchString(f.code):
			lead.Clue = PythonFrame
		}
		leads = append(leads, lead)
	}
	return leads
}

// wordLeads reads the names of exceptions, log tags, imports, and the words that only one package uses.
func wordLeads(lines []string) (leads []Lead) {
	add := func(name string, clue Clue, evidence string) {
		if pkg := lookupPackage(name); pkg != nil && !pkg.Vendors {
			leads = append(leads, Lead{Name: pkg.Name, Clue: clue, Evidence: strings.Trim(evidence, " `>*")})
		}
	}
	tags := map[string]bool{}
	for _, line := range lines {
		line = line[:min(len(line), longestMatch)]
		if usertext.ContainsAny(line, "Error", "Exception") {
			if groups := exceptionName().FindStringSubmatch(line); groups != nil {
				add(groups[1], OwnWords, groups[0])
			}
		}
		if groups := importLine().FindStringSubmatch(line); groups != nil {
			add(groups[1], Named, "")
		}
		for _, groups := range logTag().FindAllStringSubmatch(line, -1) {
			if !tags[groups[0]] {
				tags[groups[0]] = true
				add(groups[1]+groups[2], LogTag, groups[0])
			}
		}
	}
	text := strings.ToLower(strings.Join(lines, "\n"))
	for _, pkg := range knownPackages().all {
		if i := slices.IndexFunc(pkg.Marks, func(mark string) bool { return strings.Contains(text, mark) }); i >= 0 {
			add(pkg.Name, OwnWords, pkg.Marks[i])
		}
	}
	return leads
}

// namedLeads are the packages with GPU code that the report has a version of. Those that its author mentions come first.
func (l *Log) namedLeads() (leads []Lead) {
	for _, listed := range slices.Concat(l.mentioned, l.rows) {
		if pkg := lookupPackage(listed.Name); pkg != nil && !pkg.Vendors {
			leads = append(leads, Lead{Name: listed.Name, Clue: Named})
		}
	}
	return leads
}
