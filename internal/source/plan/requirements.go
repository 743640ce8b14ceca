package plan

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

const (
	namePattern   = `[A-Za-z0-9](?:[\w.-]*[A-Za-z0-9])?`
	extrasPattern = `\s*(?:\[[\w\s,.-]*\])?\s*`
	clausePattern = `(?:[<>]=?|[=!~]=|===)\s*[\w.*+!${}-]+\s*`
)

var (
	leadingName      = lazy.Regexp(`^` + namePattern)
	requirementLine  = lazy.Regexp(`^(` + namePattern + `)` + extrasPattern + `\(?\s*(` + clausePattern + `(?:,\s*` + clausePattern + `)*,?)?\s*\)?$`)
	directLine       = lazy.Regexp(`^(` + namePattern + `)(` + extrasPattern + `)@\s*(\S+)$`)
	optionLine       = lazy.Regexp(`^(--[a-z][a-z-]+|-[rceif])[\s=]*(.*)$`)
	lineOption       = lazy.Regexp(`\s+(--[a-z]|-C).*$`)
	eggName          = lazy.Regexp(`[#&]egg=(` + namePattern + `)`)
	sourceFile       = lazy.Regexp(`(?i)(-\d[^/]*)?\.(zip|tar|tgz|tbz|txz|tlz|tar\.\w+|git)$`)
	requirementsName = lazy.Regexp(`(?i)(req|constraint)[^/]*(/[^/]*)?\.txt$|\.in$`)
)

// parseRequirementsFile decides whether a text is a requirements file. Bare words would go to the network as
// package names, so a file with nothing else must also have a telling name.
func parseRequirementsFile(source Source, selection Selection) (*Plan, error) {
	named := requirementsName().MatchString(filepath.ToSlash(source.Path))
	lines := contentLines(joinContinued(source.Text))
	telling, other := 0, 0
	for _, line := range lines {
		line, _, _ = strings.Cut(lineOption().ReplaceAllString(line, ""), ";")
		parts := requirementLine().FindStringSubmatch(strings.TrimSpace(line))
		switch {
		case parts != nil && parts[2] != "", directLine().MatchString(line), optionLine().MatchString(line), FromURL(line).Kind == inventory.Pip:
			telling++
		case parts == nil:
			other++
		}
	}
	if len(lines) == 0 || !named && (telling == 0 || other > telling) || other == len(lines) && !isLocation(lines[0]) {
		return nil, ErrUnknown
	}
	return ParseRequirements(source, selection)
}

func joinContinued(text string) string { return strings.ReplaceAll(text, "\\\n", " ") }

// ParseRequirements reads pip's requirements format. The request that it returns is safe to hand to pip or uv:
// whatever would be built is skipped instead, and only the options that choose an index are kept.
func ParseRequirements(source Source, selection Selection) (*Plan, error) {
	return (&requirementsReader{selection: selection, include: source.Include}).parse(source)
}

// FromSpecs returns the plan for specs that were typed on the command line.
func FromSpecs(pip, conda []string, selection Selection) (*Plan, error) {
	p, err := (&requirementsReader{selection: selection, typed: true}).parse(Source{Text: strings.Join(pip, "\n")})
	if err != nil {
		return nil, err
	}
	p.addCondaSpecs(nil, conda)
	return p, nil
}

func (r *requirementsReader) parse(source Source) (*Plan, error) {
	r.plan, r.seen = &Plan{}, map[string]bool{}
	if err := r.read(source.Text, source.dir(), false); err != nil {
		return nil, err
	}
	r.request.Requirements = slices.DeleteFunc(r.request.Requirements, func(req Requirement) bool {
		built := slices.Contains(r.noBinary, "all") || slices.Contains(r.noBinary, inventory.NormalName(req.Name))
		if built {
			r.skip(req.Name, "--no-binary has it built from source, which archscan never does")
		}
		return built
	})
	if len(r.request.Requirements) > 0 {
		r.plan.Pip = &r.request
	}
	return r.plan, nil
}

type requirementsReader struct {
	plan      *Plan
	request   PipRequest
	selection Selection
	include   func(path string) (string, error)
	seen      map[string]bool
	noBinary  []string
	// typed is set for specs from the command line, which have no banner.
	typed bool
}

func (r *requirementsReader) skip(name, reason string) {
	r.plan.skip(name, "", reason)
	if leadingName().FindString(name) == name {
		r.request.Without = append(r.request.Without, name)
	}
}

func (r *requirementsReader) read(text, dir string, constraints bool) error {
	started := r.typed
	for _, line := range contentLines(joinContinued(text)) {
		var err error
		if option := optionLine().FindStringSubmatch(line); option != nil {
			err = r.option(option[1], strings.Trim(option[2], `"'`), dir, constraints)
		} else {
			err = r.requirement(lineOption().ReplaceAllString(line, ""), dir, constraints)
		}
		if errors.Is(err, errNotRequirement) && !started && isBanner(line) {
			continue
		} else if err != nil {
			return err
		}
		started = true
	}
	return nil
}

// isBanner tells prose above a list from a mistyped requirement, which must not be passed over.
func isBanner(line string) bool {
	words := strings.Fields(line)
	isProse := len(words) > 2 && line != strings.ToLower(line) || strings.ContainsAny(line[:1], "$[(") || strings.HasSuffix(words[0], ":")
	return isProse && (len(words) < 2 || !strings.ContainsAny(words[0]+words[1][:1], "=<>~!"))
}

func (r *requirementsReader) option(name, value, dir string, constraints bool) error {
	switch name {
	case "-r", "--requirement":
		return r.includeFile(value, dir, constraints)
	case "-c", "--constraint":
		return r.includeFile(value, dir, true)
	case "-e", "--editable":
		r.skip(sourceName(value, dir), sourceTree)
	case "--no-binary":
		for name := range strings.SplitSeq(value, ",") {
			r.noBinary = append(r.noBinary, inventory.NormalName(strings.Trim(name, ": ")))
		}
	case "--no-index", "--pre":
		r.request.Options = append(r.request.Options, name)
	case "-f", "--find-links", "-i", "--index-url", "--extra-index-url", "--trusted-host":
		value, rest, _ := strings.Cut(value, " -")
		if value = strings.TrimSpace(value); name == "-f" || name == "--find-links" {
			value = fileURL(existing(dir, value))
		}
		if value == "" || strings.ContainsAny(value, " \t") {
			return fmt.Errorf("%s needs one address", name)
		}
		r.request.Options = append(r.request.Options, name+" "+value)
		if next := optionLine().FindStringSubmatch("-" + rest); next != nil {
			return r.option(next[1], next[2], dir, constraints)
		}
	}
	return nil
}

func (r *requirementsReader) includeFile(path, dir string, constraints bool) error {
	if strings.Contains(path, "://") || r.include == nil {
		r.plan.skip(FileName(path), "", "a requirements file that is included by address is not read; download it and check it too")
		return nil
	}
	path = locate(dir, path)
	key := fmt.Sprint(constraints, filepath.Clean(path))
	if r.seen[key] {
		return nil
	}
	r.seen[key] = true
	text, err := r.include(path)
	if err == nil {
		err = r.read(text, filepath.Dir(path), constraints)
	}
	if err != nil {
		return fmt.Errorf("in the included %s: %w", filepath.Base(path), err)
	}
	return nil
}

var errNotRequirement = errors.New("is not a requirement such as torch==2.8.0")

func (r *requirementsReader) requirement(line, dir string, constraint bool) error {
	spec, marker, hasMarker := strings.Cut(line, ";")
	spec, suffix := strings.TrimSpace(spec), ""
	if hasMarker {
		suffix = " ; " + strings.TrimSpace(marker)
	}
	name, extras, location := "", "", spec
	if parts := directLine().FindStringSubmatch(spec); parts != nil {
		name, extras, location = parts[1], strings.TrimSpace(parts[2]), parts[3]
	} else if !isLocation(spec) {
		parts := requirementLine().FindStringSubmatch(spec)
		if parts == nil {
			return fmt.Errorf("%q %w", line, errNotRequirement)
		}
		r.add(Requirement{parts[1], spec + suffix}, constraint)
		return nil
	}
	if a := FromURL(location); a.Kind == inventory.Pip {
		name = cmp.Or(name, a.Name)
		r.add(Requirement{name, name + extras + " @ " + fileURL(existing(dir, location)) + suffix}, constraint)
	} else if r.applies(marker) {
		r.skip(cmp.Or(name, sourceName(location, dir)), sourceTree)
	}
	return nil
}

func (r *requirementsReader) add(req Requirement, constraint bool) {
	if constraint {
		r.request.Constraints = append(r.request.Constraints, req.Line)
	} else {
		r.request.Requirements = append(r.request.Requirements, req)
	}
}

// applies evaluates the marker of a line that the solver will not see. In doubt, the line counts.
func (r *requirementsReader) applies(marker string) bool {
	if marker == "" {
		return true
	}
	in := interpreter{platform: r.selection.Platform.OrLocal(), python: cmp.Or(r.selection.Python, r.selection.localPython(), usualPython())}
	holds, err := in.holds(marker)
	return holds || err != nil
}

// isLocation reports whether pip would take a requirement for a path or an address, and so might build it.
func isLocation(spec string) bool {
	bare, _, _ := strings.Cut(spec, "[")
	return !strings.Contains(spec, " ") && (strings.HasPrefix(spec, ".") || strings.ContainsAny(spec, `/\`) ||
		strings.HasSuffix(bare, ".whl") || sourceFile().MatchString(bare))
}

// sourceName guesses the name of the package in a source tree or archive, for --ignore.
func sourceName(location, dir string) string {
	if egg := eggName().FindStringSubmatch(location); egg != nil {
		return egg[1]
	}
	if parts := directLine().FindStringSubmatch(location); parts != nil {
		return parts[1]
	}
	location, _, _ = strings.Cut(location, "[")
	if !strings.Contains(location, "://") {
		location, _ = filepath.Abs(locate(dir, location))
	}
	name, _, _ := strings.Cut(FileName(strings.TrimRight(location, "/")), "@")
	return cmp.Or(sourceFile().ReplaceAllString(name, ""), name)
}

// existing resolves a path against the file's folder if it is there, and else against the working folder, as pip does.
func existing(dir, path string) string {
	if _, err := os.Stat(locate(dir, path)); err == nil {
		return locate(dir, path)
	}
	return path
}

// fileURL turns a path into an address that means the same in any folder.
func fileURL(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil || path == "" || strings.Contains(path, "://") || strings.HasPrefix(path, "$") {
		return path
	}
	return "file:///" + strings.NewReplacer("%", "%25", " ", "%20", ";", "%3B").Replace(strings.TrimPrefix(filepath.ToSlash(absolute), "/"))
}
