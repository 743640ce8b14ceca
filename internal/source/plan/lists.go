package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/lazy"
	"github.com/archscan/archscan/inventory"
)

// parseExplicit reads `conda list --explicit`. micromamba prints a banner and no @EXPLICIT.
func parseExplicit(source Source, _ Selection) (*Plan, error) {
	lines := contentLines(source.Text)
	isPackage := func(line string) bool {
		return FromURL(line).Kind == inventory.Conda && strings.Contains(line, "://") && !strings.ContainsAny(line, " \t")
	}
	start := slices.Index(lines, "@EXPLICIT") + 1
	if start == 0 {
		start = slices.IndexFunc(lines, isPackage)
		if start < 0 || 2*len(slices.DeleteFunc(slices.Clone(lines[start:]), isPackage)) > len(lines[start:]) {
			return nil, ErrUnknown
		}
	}
	p := &Plan{}
	for _, line := range lines[start:] {
		if FromURL(line).Kind != "" {
			p.add(Artifact{URL: locate(source.dir(), line)})
		} else if !isPrompt(line) {
			p.skip(cmp.Or(FileName(line), fetch.Redact(line)), "", "this line of the list is not the address of a conda package")
		}
	}
	pip := lockedPip().FindAllStringSubmatch(source.Text, -1)
	for _, match := range pip {
		p.add(Artifact{Kind: inventory.Pip, Name: match[1], URL: match[2]})
	}
	if len(pip) == 0 {
		p.Notes = append(p.Notes, "An explicit list leaves out what pip installed.")
	}
	return p, nil
}

// isPrompt recognises the shell's line that is often copied along with a command's output.
func isPrompt(line string) bool { return strings.ContainsAny(line[len(line)-1:], "$%>#") }

var (
	// conda-lock writes pip's packages into an explicit list as comments.
	lockedPip = lazy.Regexp(`(?m)^# pip (\S+) @ (\S+)`)

	listHeader = lazy.Regexp(`(?m)^[\s#]*(Name\s+Version\s+Build|packages in environment at|List of packages in environment|\$ conda create --name <env>)`)
	// A row is name, version, build and channel, set apart by spaces, or by = in `conda list --export`.
	// PyTorch's collect_env puts [conda] before it.
	listRow       = lazy.Regexp(`^(?:\[conda\]\s+)?(\w[\w.+-]*)(?:\s+|=)(v?\d[\w.+!-]*)(?:(?:\s+|=)([\w.+<>]+)(?:\s+(\S+))?)?$`)
	numberedBuild = lazy.Regexp(`^[\w.+]*[a-z][\w.+]*_\d+`)

	pipListHeader = lazy.Regexp(`(?m)^\s*Package\s+Version.*\n\s*-+ -+`)
)

// parseCondaList reads the table that people paste into bug reports, with or without its header.
func parseCondaList(source Source, _ Selection) (*Plan, error) {
	lines := contentLines(fromFirst(source.Text, listHeader()))
	hasHeader := listHeader().MatchString(source.Text)
	labelled := strings.Contains(source.Text, "[conda] ")
	p, request := &Plan{}, &CondaRequest{}
	rows, numbered := 0, false
	for _, line := range lines {
		row := listRow().FindStringSubmatch(line)
		if fields := strings.Fields(line); row == nil && hasHeader && len(fields) >= 3 && numberedBuild().MatchString(fields[2]) {
			p.skip(fields[0], "", "its row is not a name, a version, a build and a channel")
		}
		if row == nil || labelled && !strings.HasPrefix(line, "[conda]") {
			continue
		}
		rows, numbered = rows+1, numbered || numberedBuild().MatchString(row[3])
		pin := Pin{Name: row[1], Version: row[2], Build: row[3], Channel: row[4]}
		switch {
		case pin.Build == "":
			p.skip(pin.Name, pin.Version, "its row names no build")
		case pin.Channel == "<develop>":
			p.skip(pin.Name, pin.Version, sourceTree)
		case pin.Channel == "pypi", pin.Build == "pypi_0", pin.Build == "<pip>":
			p.addPipPin(pin.Name, pin.Version)
		default:
			if pin.Channel == "" && !strings.Contains(line, "=") {
				pin.Channel = "defaults" // conda's table leaves this one out.
			}
			request.Pins = append(request.Pins, pin)
		}
	}
	if rows == 0 || !hasHeader && (!numbered || !labelled && 2*rows < len(lines)) {
		return nil, ErrUnknown
	}
	if len(request.Pins) > 0 {
		p.Conda = request
	}
	return p, nil
}

// parsePipList reads the table of `pip list`.
func parsePipList(source Source, _ Selection) (*Plan, error) {
	header := pipListHeader().FindStringIndex(source.Text)
	if header == nil {
		return nil, ErrUnknown
	}
	hasEditable := strings.Contains(source.Text[header[0]:header[1]], "Editable")
	p := &Plan{}
	for _, line := range contentLines(source.Text[header[1]:]) {
		fields := strings.Fields(line)
		switch {
		case len(fields) < 2 || !listRow().MatchString(fields[0]+" "+fields[1]):
		case hasEditable && len(fields) > 2 && strings.ContainsAny(line, `/\`):
			p.skip(fields[0], fields[1], sourceTree)
		default:
			p.addPipPin(fields[0], fields[1])
		}
	}
	return p, nil
}

func (p *Plan) addPipPin(name, version string) {
	if p.Pip == nil {
		p.Pip = &PipRequest{NoDeps: true}
	}
	if line := name + "==" + version; requirementLine().MatchString(line) {
		p.Pip.Requirements = append(p.Pip.Requirements, Requirement{name, line})
	} else {
		p.skip(name, version, "this is not a name and version that pip accepts")
	}
}
