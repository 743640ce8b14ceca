package finding

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/link"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// OfLinks explains each fault of the links, worst first.
func OfLinks(result *gate.Result) (findings []Finding) {
	for _, found := range result.LinkFindings {
		findings = append(findings, explainLink(result, found))
	}
	Sort(findings)
	return findings
}

// linkStory is a fault of the links on its way into words.
type linkStory struct {
	Finding
	fault *inventory.LinkFault
	// subjects are the packages that the summary opens with, and others the rest that it breaks.
	subjects, others []gate.Unloadable
	// lacks are the subjects' own or, if they have none, those of the libraries that they link.
	lacks    []inventory.Lack
	isDirect bool
	isPlan   bool
}

func explainLink(result *gate.Result, found gate.LinkFinding) Finding {
	s := linkStory{fault: found.Fault, isPlan: found.Source.Kind == inventory.Plan}
	s.chooseSubjects(found)
	s.Finding = About(s.subjects[0].Package, found.Status, grade.Reason(found.Fault.Reason))
	s.Unloadable, s.Targets, s.Waived, s.Gates = found.Packages, found.Targets, found.Waived, found.Gates
	s.Files = lists.Distinct(lists.Gather(slices.Concat(s.subjects, s.others), func(pkg gate.Unloadable) []string { return pkg.Paths }))
	switch {
	case len(s.fault.Gone) > 0:
		s.tellHole()
	case s.fault.Reason == inventory.Clobbered:
		s.tellClobbered()
	case s.fault.Reason == inventory.MissingLibrary:
		s.tellMissing()
	default:
		s.tellMismatch()
	}
	s.Headline = cmp.Or(s.Headline, s.Summary)
	switch command := fixCommand(result, found.Source); {
	case command == "" || found.IsWitnessed || s.subjects[0].Kind == inventory.Unowned || s.isOutside():
	case s.Status == grade.Fail, s.fault.Reason == inventory.Clobbered:
		s.AddAs(render.Command, "Try", joinSome(" ", command, thresholdFlag(s.Status)))
	}
	return s.Finding
}

// chooseSubjects takes the packages that a user chose, and not the vendor's libraries that came with them.
func (s *linkStory) chooseSubjects(found gate.LinkFinding) {
	lacks := map[inventory.PackageRef][]inventory.Lack{}
	for _, lack := range s.fault.Lacks {
		ref := lack.Package.In(found.Source.Name)
		lacks[ref] = append(lacks[ref], lack)
	}
	isIndirect := func(pkg gate.Unloadable) bool { return len(lacks[pkg.Ref()]) == 0 }
	ranked := slices.Clone(found.Packages)
	slices.SortStableFunc(ranked, func(a, b gate.Unloadable) int {
		return cmp.Or(cmp.Compare(b.Status, a.Status), lists.FalseFirst(isVendors(a), isVendors(b)),
			lists.FalseFirst(isIndirect(a), isIndirect(b)), cmp.Compare(len(b.LinkedBy), len(a.LinkedBy)))
	})
	first := ranked[0]
	s.isDirect = !isIndirect(first)
	for i, pkg := range ranked {
		if i == 0 || s.isDirect && !isIndirect(pkg) && pkg.Status == first.Status && isVendors(pkg) == isVendors(first) {
			s.subjects, s.lacks = append(s.subjects, pkg), append(s.lacks, lacks[pkg.Ref()]...)
		} else {
			s.others = append(s.others, pkg)
		}
	}
	if !s.isDirect {
		s.lacks = s.fault.Lacks
	}
}

// isVendors reports whether all that is broken of a package is a vendor's libraries.
func isVendors(pkg gate.Unloadable) bool {
	return !slices.ContainsFunc(pkg.Paths, func(file string) bool { return link.LibraryNamed(path.Base(file)).Vendor == "" })
}

// gather lists one thing of each lack, once.
func (s *linkStory) gather(part func(inventory.Lack) string) []string {
	return lists.Filter(lists.Distinct(lists.Map(s.lacks, part)), func(text string) bool { return text != "" })
}

func (s *linkStory) libraries() []string {
	return s.gather(func(l inventory.Lack) string { return l.Library })
}

func labelsOf(packages []gate.Unloadable) []string { return lists.Map(packages, gate.Unloadable.Label) }

func (s *linkStory) isOutside() bool { return s.fault.Provider != nil && s.fault.Provider.Outside }

// opening gives "torch 2.5.1 will not load: ".
func (s *linkStory) opening() string {
	if s.Status == grade.Fail {
		return words.Few(labelsOf(s.subjects)) + " will not load: "
	}
	return words.Few(labelsOf(s.subjects)) + " may not load in full: "
}

// needers names the packages whose own files lack something.
func (s *linkStory) needers() []string {
	return s.gather(func(l inventory.Lack) string { return l.Package.Label() })
}

func (s *linkStory) addFiles() {
	files := s.gather(func(l inventory.Lack) string { return l.File })
	s.AddAs(render.Path, "File", files[0])
	s.Add("Also", words.Some(lists.Map(files[1:], link.InSite), 2))
	s.addOthers()
}

func (s *linkStory) addOthers() { s.Add("Breaks", words.Some(labelsOf(s.others), 6)) }

func (s *linkStory) addPins() {
	var pins []string
	for _, pin := range s.fault.Pins {
		pins = append(pins, pin.Package.Label()+" asks for "+pin.Requirement)
	}
	s.Add("Pins", words.Some(pins, 3))
}

func (s *linkStory) tellMismatch() {
	first, needers := s.lacks[0], s.needers()
	built := words.Few(needers) + words.Pick(len(needers), " was", " were") + " built for another "
	provider, fix := s.fault.Provider, ""
	switch {
	case provider == nil:
		s.Summary = words.Few(needers) + words.Pick(len(needers), " needs", " need") + " code that none of the libraries here has"
		fix = "install another build of " + first.Package.Name + "; if you built it yourself, a source file or a library was left out"
	case provider.Outside:
		s.Summary = built + first.Library + " than the one in " + path.Dir(first.Found)
		fix = "install a newer " + first.Library + " into the environment, or a build of " + first.Package.Name + " for the one that is there"
		if first.Route == string(link.LDPreload) {
			fix = "take " + path.Base(first.Found) + " out of LD_PRELOAD, or name a newer one there"
		}
	default:
		s.Summary = built + provider.Name + " than the installed " + provider.Label()
		if s.isPlan {
			s.Summary = built + provider.Name + " than the planned " + provider.Label()
		}
		fix = fmt.Sprintf("install a build of %s for %s, or the %s that it was built for", first.Package.Name, provider.Label(), provider.Name)
		// A vendor's library is there to serve the others, so it is the one to change.
		if link.LibraryNamed(first.Library).Vendor != "" {
			fix = fmt.Sprintf("install the %s that %s was built for", provider.Name, first.Package.Label())
			if len(s.fault.Pins) > 0 {
				fix = "install " + s.fault.Pins[0].Requirement
			}
		}
	}
	if !s.isDirect {
		s.Summary = s.opening() + s.Summary
	} else {
		s.Headline = s.opening() + words.Pick(len(needers), "it", "they") + strings.TrimPrefix(s.Summary, words.Few(needers))
	}
	versions := lists.Distinct(lists.Gather(s.lacks, func(l inventory.Lack) []string { return l.Versions }))
	symbols := lists.Distinct(lists.Gather(s.lacks, func(l inventory.Lack) []string { return l.Symbols }))
	if len(versions) > 0 {
		s.Add("Lacks", "version "+words.Some(versions, 2)+" of "+words.Few(s.libraries()))
	}
	if len(symbols) > 0 {
		s.Add("Lacks", evidence(symbols))
	}
	s.addFiles()
	if s.isOutside() {
		s.Add("Found", first.Found+", by "+first.Route)
		s.Add("Hides", first.Instead)
	}
	s.addPins()
	s.AddAs(render.Symptom, "Error", mismatchError(first))
	s.Add("Fix", cmp.Or(unshadowing(first), fix))
}

// evidence demangles the shortest symbol, which is the easiest to read.
func evidence(symbols []string) string {
	const longest = 200
	name := words.KernelWithParameters(slices.MinFunc(symbols, func(a, b string) int { return cmp.Compare(len(a), len(b)) }))
	name = strings.NewReplacer(
		"std::basic_string_view<char, std::char_traits<char> >", "std::string_view",
		"basic_string<char, std::char_traits<char>, std::allocator<char> >", "string",
	).Replace(name)
	if len(name) > longest {
		name = strings.ToValidUTF8(name[:longest], "") + "..."
	}
	if len(symbols) > 1 {
		name += ", and " + words.Number(len(symbols)-1) + " more"
	}
	return name
}

func mismatchError(lack inventory.Lack) string {
	folder, message := link.ImportFolder(lack.File), `"undefined symbol"`
	if link.IsDLL(lack.File) {
		message = `"DLL load failed", "WinError 127"`
	}
	switch {
	case len(lack.Versions) > 0:
		return "\"version `" + lack.Versions[0] + "' not found\""
	case vendors.FrameworkOf(lack.Library) == vendors.Torch && folder != "" && folder != path.Base(lack.File):
		// Many of torch's extensions swallow the loader's error, and fail when an operator is looked up.
		return message + `, or "operator ` + folder + `::... does not exist"`
	}
	return message
}

// unshadowing is the fix where the environment's own copy would do, and another is found first.
func unshadowing(lack inventory.Lack) string {
	switch {
	case lack.Instead == "":
		return ""
	case lack.Route == string(link.LibraryPath):
		return "take " + path.Dir(lack.Found) + " off LD_LIBRARY_PATH, so that the environment's own copy is used"
	case lack.Route == string(link.LDPreload):
		return "take " + path.Base(lack.Found) + " out of LD_PRELOAD, so that the environment's own copy is used"
	}
	return "remove or update " + lack.Found + ", which is found before " + lack.Instead
}

func (s *linkStory) addMissingError() {
	s.AddAs(render.Symptom, "Error", `"`+s.lacks[0].Library+`: cannot open shared object file"`)
}

func (s *linkStory) tellMissing() {
	libraries, first := s.libraries(), s.lacks[0]
	them := words.Pick(len(libraries), "it", "them")
	s.Summary = s.opening() + words.Few(libraries) + words.Pick(len(libraries), " is", " are") + " missing"
	s.addFiles()
	instead := s.gather(func(l inventory.Lack) string { return l.Instead })
	s.Add("Installed", words.Some(lists.Map(instead, path.Base), 3))
	s.addPins()
	s.addMissingError()
	required := s.gather(func(l inventory.Lack) string { return l.Requirement })
	platform := ""
	if s.fault.Vendor != "" {
		platform = vendors.Of(s.fault.Vendor).Platform
	}
	fix := "install " + them + " into the environment, in that major version"
	switch provider := s.fault.Provider; {
	case provider != nil && platform == "":
		fix = fmt.Sprintf("install the build of %s that %s was built for: this one has no %s", provider.Name, first.Package.Label(), first.Library)
	case len(required) > 0:
		fix = "install " + words.Few(required) + ", in the version that " + s.subjects[0].Name + " asks for"
	case len(instead) > 0 && platform != "":
		fix = fmt.Sprintf("install a build of %s for the %s that is installed, or %s", first.Package.Name, platform, fix)
	}
	isUnpromised := slices.ContainsFunc(s.fault.Breaks, func(b inventory.Broken) bool { return b.Severity == inventory.FailureHere })
	if s.Status != grade.Fail && isUnpromised {
		fix = "nothing, if the GPU's machine has " + them + "; otherwise " + fix
	}
	s.Add("Fix", fix)
}

func (s *linkStory) tellHole() {
	owner, gone := s.fault.Provider, s.fault.Gone
	s.Summary = fmt.Sprintf("%s of %s %s gone", words.Count(len(gone), "file"), owner.Label(), words.Pick(len(gone), "is", "are"))
	if s.Package == owner.Name {
		s.Summary = fmt.Sprintf("%s of its files %s gone", words.Number(len(gone)), words.Pick(len(gone), "is", "are"))
	}
	s.Summary = s.opening() + s.Summary
	s.Add("Gone", words.Some(lists.Map(gone, link.InSite), 2))
	s.Add("Cause", "as a rule, removing another package that owned the same files")
	s.addOthers()
	if len(s.lacks) > 0 {
		s.addMissingError()
	}
	s.Add("Fix", "install "+exactly(*owner)+" again, with pip's or conda's --force-reinstall --no-deps")
}

// exactly is a requirement that pip and conda both take for the installed version.
func exactly(pkg inventory.PackageRef) string {
	return strings.TrimSuffix(pkg.Name+"=="+pkg.Version, "==")
}

func (s *linkStory) tellClobbered() {
	var owners []string
	for _, broken := range s.fault.Breaks {
		owners = append(owners, broken.Package.Label())
	}
	s.Summary = fmt.Sprintf("%s own the same %s, so one has overwritten the other's", words.Few(owners), words.Pick(len(s.Files), "file", "files"))
	wanted := "the one that you want"
	if s.Status == grade.Fail {
		loser := s.subjects[0]
		others := lists.Filter(owners, func(label string) bool { return label != loser.Label() })
		s.Summary = fmt.Sprintf("%s cannot use the GPU: %s has overwritten its files", loser.Label(), words.List(others, "or"))
		wanted = exactly(loser.Ref())
	}
	s.AddAs(render.Path, "File", s.Files[0])
	s.Add("Also", words.Some(lists.Map(s.Files[1:], link.InSite), 2))
	s.Add("Fix", "uninstall all of them, and then install "+wanted+"; removing only one takes the other's files with it")
}

// linkNotes are for the packages that load only after another, and for files whose links are not followed.
func linkNotes(result *gate.Result) (notes []string) {
	var late, first, windows []string
	for _, source := range result.Inventory.Sources {
		for _, fault := range source.Faults() {
			isUsed := slices.ContainsFunc(vendors.Among(result.Targets), func(v *vendors.Vendor) bool { return v.Name == fault.Vendor })
			if fault.Reason != inventory.NeedsPreload || !isUsed {
				continue
			}
			late = append(late, fault.Breaks[0].Package.Label())
			if fault.Provider != nil {
				first = append(first, fault.Provider.Name)
			}
		}
	}
	if late, first = lists.Distinct(late), lists.Distinct(first); len(late) > 0 {
		cure := "put their folders on LD_LIBRARY_PATH"
		if len(first) == 1 {
			cure = "import " + first[0] + " first"
		}
		notes = append(notes, fmt.Sprintf("%s %s no path to the GPU libraries that other wheels installed; if one is not found, %s",
			words.Few(late), words.Pick(len(late), "has", "have"), cure))
	}
	for i := range result.Packages {
		pkg := &result.Packages[i]
		if pkg.IsJudged() && slices.ContainsFunc(pkg.Package.Files, func(f inventory.File) bool { return f.OS == "windows" }) &&
			!slices.ContainsFunc(pkg.Package.Files, func(f inventory.File) bool { return f.OS == "linux" }) {
			windows = append(windows, pkg.Label())
		}
	}
	if len(windows) > 0 {
		notes = append(notes, "Whether Windows finds the DLLs that these need was not checked: "+words.Some(lists.Distinct(windows), 3))
	}
	return append(notes, unfollowedNote(result)...)
}

// unfollowedNote is for the environments and plans with libraries for Linux whose links were not followed.
func unfollowedNote(result *gate.Result) []string {
	hasLibrary := map[string]bool{}
	for i := range result.Packages {
		pkg := &result.Packages[i]
		if pkg.IsJudged() && slices.ContainsFunc(pkg.Package.Files, func(f inventory.File) bool {
			return f.OS == "linux" && link.IsSharedObject(path.Base(f.Path))
		}) {
			hasLibrary[pkg.Source] = true
		}
	}
	var names []string
	for _, source := range result.Inventory.Sources {
		if source.Linking == nil && hasLibrary[source.Name] && (isEnvironment(&source) || source.Kind == inventory.Plan) {
			names = append(names, source.Name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Links were not followed in %s, so whether %s packages load was not checked; check %s directly",
		words.Some(names, 3), words.Pick(len(names), "its", "their"), words.Pick(len(names), "it", "each"))}
}
