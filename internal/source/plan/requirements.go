package plan

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

var (
	leadingName      = lazy.Regexp(`^` + spec.NamePattern)
	eggName          = lazy.Regexp(`[#&]egg=(` + spec.NamePattern + `)`)
	sourceFile       = lazy.Regexp(`(?i)(-\d[^/]*)?\.(zip|tar|tgz|tbz|txz|tlz|tar\.\w+|git)$`)
	requirementsName = lazy.Regexp(`(?i)(req|constraint)[^/]*(/[^/]*)?\.txt$|\.in$`)
)

func isRequirementsName(path string) bool {
	return requirementsName().MatchString(filepath.ToSlash(path))
}

// isAddress reports whether a text can stand on a line of a requirements file as one option's value.
func isAddress(text string) bool {
	return text != "" && !strings.HasPrefix(text, "-") && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsPrint(r) || r == ' '
	})
}

// parseRequirementsFile decides whether a text is a requirements file. Bare words would go to the network as
// package names, so a file with nothing else must also have a telling name.
func parseRequirementsFile(source Source, selection Selection) (*Plan, error) {
	named := isRequirementsName(source.Path)
	total, telling, pins, other := 0, 0, 0, 0
	for _, l := range logicalLines(source.Text) {
		if l.text == "" {
			continue
		}
		total++
		text, options := cutOptions(l.text)
		text, _, _ = strings.Cut(text, ";")
		text = strings.TrimSpace(text)
		parsed := spec.ParsePip(text)
		switch {
		case pinLine().MatchString(l.text):
			telling, pins = telling+1, pins+1
		case parsed.IsValid() && parsed.Range+parsed.URL != "",
			strings.Contains(text, ".whl") && FromURL(text).Kind == inventory.Pip,
			text == "" && (hasOptions(options) || strings.HasPrefix(options, "-e")):
			telling++
		case !parsed.IsValid() && (!named || !isLocation(text)):
			other++
		}
	}
	if other > 0 && other == total || !named && (telling == 0 || other > telling) {
		return nil, ErrUnknown
	}
	p, err := ParseRequirements(source, selection)
	if err == nil && p.Pip != nil {
		p.Pip.MayBeFrozen = !named && pins == len(p.Pip.Requirements)
	}
	return p, err
}

// logicalLines removes comments, and joins a line that ends in a backslash to the next, which stays as an empty one.
// A backslash in a comment continues nothing.
func logicalLines(text string) []line {
	lines := splitLines(text)
	var joined strings.Builder
	first := 0
	for i := range lines {
		text, continues := strings.CutSuffix(stripComment(lines[i].text), `\`)
		joined.WriteString(text + " ")
		lines[i].text = ""
		if !continues || i == len(lines)-1 {
			lines[first].text = strings.TrimSpace(joined.String())
			joined.Reset()
			first = i + 1
		}
	}
	return lines
}

// ParseRequirements reads pip's requirements format. The request that it returns is safe to hand to pip or uv:
// whatever would be built is skipped instead, and only the options that choose an index or a version are kept.
func ParseRequirements(source Source, selection Selection) (*Plan, error) {
	r := newRequirementsReader(source, selection)
	r.plan.counts.Unit = "line"
	r.read(source.Text, source.dir(), false, true)
	return r.finish()
}

// FromSpecs returns the plan for specs that were typed on the command line.
func FromSpecs(pip, conda []string, selection Selection) (*Plan, error) {
	r := newRequirementsReader(Source{}, selection)
	r.read(strings.Join(pip, "\n"), ".", false, false)
	for _, spec := range conda {
		condaSpec(spec).addTo(r.plan)
	}
	return r.finish()
}

type requirementsReader struct {
	plan *Plan
	// request has all but the requirements, which the plan gathers.
	request   PipRequest
	selection Selection
	include   func(path string) (string, error)
	seen      map[string]bool
	noBinary  names
	// err is the first thing that pip would refuse.
	err error
}

func newRequirementsReader(source Source, selection Selection) *requirementsReader {
	return &requirementsReader{plan: &Plan{}, selection: selection, include: source.Include, seen: map[string]bool{}, noBinary: names{}}
}

func (r *requirementsReader) refuse(err error) outcome {
	r.err = cmp.Or(r.err, err)
	return nil
}

func (r *requirementsReader) finish() (*Plan, error) {
	p := r.plan
	if r.err != nil {
		return nil, r.err
	}
	if p.Pip == nil {
		return p, nil
	}
	for _, req := range p.Pip.Requirements {
		if r.noBinary.has(":all:") || r.noBinary.has(req.Name) {
			p.Skipped = append(p.Skipped, r.leaveOut(req.Name, "--no-binary has it built from source, which archscan never does"))
		} else {
			r.request.Requirements = append(r.request.Requirements, req)
		}
	}
	p.Pip = &r.request
	if len(r.request.Requirements) == 0 {
		p.Pip = nil
	}
	return p, nil
}

// leaveOut skips a package, and keeps the solver from taking another of its name in its place.
func (r *requirementsReader) leaveOut(name, reason string) Skipped {
	if spec.IsName(name) {
		r.request.Without = append(r.request.Without, name)
	}
	return skipped(cmp.Or(name, nameless), "", reason)
}

func (r *requirementsReader) read(text, dir string, constraints, mayHaveBanner bool) {
	account(r.plan, logicalLines(text), func(l line) outcome {
		switch {
		case l.text == "", l.text == "</details>":
			return noPackage
		case mayHaveBanner && isAboveRequirements(l.text):
			return aroundList
		}
		mayHaveBanner = false
		return r.line(l.text, dir, constraints)
	})
}

// isAboveRequirements tells prose above a list from a mistyped requirement, which must not be passed over.
func isAboveRequirements(text string) bool {
	bare, _ := cutOptions(text)
	bare, _, _ = strings.Cut(bare, ";")
	if prompt().MatchString(text) && !holdsPin(text) || isNotice(text) {
		return true
	}
	if hasOptions(text) || strings.HasPrefix(text, "-e") || spec.ParsePip(bare).IsValid() || isLocation(bare) ||
		!isProse(text) {
		return false
	}
	words := strings.Fields(text)
	isSentence := len(words) > 2 && text != strings.ToLower(text) || strings.ContainsAny(text[:1], "[(") ||
		strings.HasSuffix(words[0], ":")
	return isSentence && (len(words) < 2 || !strings.ContainsAny(words[0]+words[1][:1], "=<>~!"))
}

func (r *requirementsReader) line(text, dir string, constraints bool) outcome {
	spec, rest := cutOptions(text)
	options, err := parseOptions(rest)
	if err != nil {
		return r.refuse(err)
	}
	if spec != "" {
		return r.requirement(spec, dir, constraints) // pip ignores the options of such a line, or uses them to build.
	}
	var results several
	for _, o := range options {
		if result := r.option(o, dir, constraints); result != solverSetting {
			results = append(results, result)
		}
	}
	if len(results) == 0 {
		return solverSetting
	}
	return results
}

func (r *requirementsReader) option(o option, dir string, constraints bool) outcome {
	switch o.name {
	case "--requirement":
		return r.includeFile(o.value, dir, false)
	case "--constraint":
		return r.includeFile(o.value, dir, true)
	case "--editable":
		if !constraints {
			return r.sourceTree("", o.value, dir)
		}
	case "--no-binary":
		for name := range strings.SplitSeq(o.value, ",") {
			if name == ":none:" {
				clear(r.noBinary)
			}
			r.noBinary.add(name)
		}
	case "--only-binary", "--prefer-binary":
		r.request.PrefersWheels = r.request.PrefersWheels || o.value != ":none:"
	case "--no-index", "--pre":
		r.request.Options = append(r.request.Options, o.name)
	case "--find-links":
		r.addOption(o.name, fileURL(existing(dir, o.value)))
	case "--index-url", "--pypi-url":
		r.addOption("--index-url", o.value)
	case "--extra-index-url", "--trusted-host", "--all-releases", "--only-final":
		r.addOption(o.name, o.value)
	}
	return solverSetting
}

func (r *requirementsReader) addOption(name, value string) {
	if r.checkAddress(name, value) {
		r.request.Options = append(r.request.Options, name+" "+value)
	}
}

func (r *requirementsReader) checkAddress(what, value string) bool {
	if !isAddress(value) {
		r.refuse(fmt.Errorf("%s needs one address", what))
	}
	return isAddress(value)
}

func (r *requirementsReader) includeFile(path, dir string, constraints bool) outcome {
	const included irrelevant = "that include a file"
	if strings.Contains(path, "://") || r.include == nil {
		return Skipped{
			Name: cmp.Or(FileName(path), nameless), Reason: "a requirements file that is included by address is not read",
			Hint: "download it and check it too",
		}
	}
	path = locate(dir, path)
	key := fmt.Sprint(constraints, filepath.Clean(path))
	if r.seen[key] || r.err != nil {
		return included
	}
	r.seen[key] = true
	text, err := r.include(path)
	if err == nil {
		r.read(text, filepath.Dir(path), constraints, false)
		err = r.err
	}
	if err != nil {
		r.err = fmt.Errorf("in the included %s: %w", filepath.Base(path), err)
	}
	return included
}

func (r *requirementsReader) requirement(text, dir string, constraint bool) outcome {
	bare, marker, hasMarker := strings.Cut(text, ";")
	bare, suffix := strings.TrimSpace(bare), ""
	if hasMarker {
		suffix = " ; " + strings.TrimSpace(marker)
	}
	parsed := spec.ParsePip(bare)
	switch {
	case strings.ContainsFunc(text, func(c rune) bool { return c != '\t' && !unicode.IsPrint(c) }),
		optionStart().MatchString(bare + suffix):
		return r.refuse(notRequirement(text)) // pip would find a second line or an option in it.
	case parsed.IsValid() && parsed.URL != "":
	case isLocation(bare):
		parsed = spec.Requirement{URL: bare}
	case !parsed.IsValid():
		return r.refuse(notRequirement(text))
	default:
		return r.take(Requirement{Name: parsed.Name, Line: bare + suffix}, constraint)
	}
	if a := FromURL(parsed.URL); a.Kind == inventory.Pip && spec.IsName(cmp.Or(parsed.Name, a.Name)) {
		name := cmp.Or(parsed.Name, a.Name)
		return r.take(Requirement{Name: name, Line: name + parsed.Extras + " @ " + fileURL(existing(dir, parsed.URL)) + suffix}, constraint)
	}
	if marker != "" && !r.interpreter().mayHold(marker) {
		return otherSystem
	}
	return r.sourceTree(parsed.Name, parsed.URL, dir)
}

func notRequirement(text string) error {
	const mostQuoted = 200
	return fmt.Errorf("%q is not a requirement such as torch==2.8.0", Shorten(fetch.RedactText(text), mostQuoted))
}

func (r *requirementsReader) take(req Requirement, constraint bool) outcome {
	if constraint {
		r.request.Constraints = append(r.request.Constraints, req.Line)
		return solverSetting
	}
	return req
}

func (r *requirementsReader) interpreter() interpreter {
	return r.selection.interpreter(cmp.Or(r.selection.Python, Python{Version: r.selection.localPython()}, usualPython()))
}
