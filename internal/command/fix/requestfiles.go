package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/rewrite"
	"github.com/archscan/archscan/internal/text/usertext"
)

// rewriteRequest makes the edits in copies of the request's files, which no tool has a command to change.
// placed has each edit once for every file that holds its line, as a file of constraints may too.
func (c commander) rewriteRequest(edits []edit) (texts []*rewrite.Text, placed []edit, err error) {
	paths := []string{c.file}
	// The request has been parsed before. This only learns what it includes.
	_, _ = plan.Parse(plan.Source{Path: c.file, Text: usertext.ReadOptional(c.file), Include: func(path string) (string, error) {
		if exists(path) {
			paths = lists.AppendNew(paths, path)
		}
		return usertext.ReadOptional(path), nil
	}}, c.selection)
	for _, path := range paths {
		text, err := rewrite.Read(path)
		if err != nil {
			return nil, edits, err
		}
		texts = append(texts, text)
	}
	// What is added comes last among the edits, and finds its neighbour only before that is replaced.
	for _, e := range slices.Backward(edits) {
		var found []edit
		for _, text := range texts {
			isEntry := func(start, end int) bool { return c.isEntry(texts, text, start, end, e.at.Kind) }
			if rewriteEntry(text, e, isEntry) {
				e.at.File = text.Path
				found = append(found, e)
			}
		}
		if len(found) == 0 {
			found = []edit{e}
			err = fmt.Errorf("%s in %s is written in a way that archscan cannot edit", fetch.RedactText(e.written), c.file)
		}
		placed = append(found, placed...)
	}
	if err != nil {
		return nil, placed, err
	}
	return lists.Filter(texts, func(text *rewrite.Text) bool { return len(text.Changes) > 0 }), placed, nil
}

// isEntry reports whether some bytes of a file are a requirement. The same word may be a channel, an extra or a keyword,
// as in transformers[torch]. So it writes another name there, and asks the parser whether the request then has that.
func (c commander) isEntry(texts []*rewrite.Text, in *rewrite.Text, start, end int, kind spec.Kind) bool {
	const probe = "archscan-probe==1"
	contents := map[string]string{}
	for _, text := range texts {
		contents[text.Path] = text.String()
	}
	contents[in.Path] = in.String()[:start] + probe + in.String()[end:]
	read := func(path string) string { return usertext.Decode([]byte(contents[path])) }
	include := func(path string) (string, error) { return read(path), nil }
	var lines []string
	switch asked, err := plan.Parse(plan.Source{Path: c.file, Text: read(c.file), Include: include}, c.selection); {
	case err != nil:
	case kind == spec.Conda && asked.Conda != nil:
		lines = asked.Conda.Specs
	case kind == spec.Pip && asked.Pip != nil:
		lines = append(lists.Map(asked.Pip.Requirements, func(r plan.Requirement) string { return r.Line }), asked.Pip.Constraints...)
	}
	return slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, probe) })
}

// rewriteEntry finds an entry on a line of its own, as in a requirements file or a YAML list, or else in a list in brackets.
func rewriteEntry(text *rewrite.Text, e edit, isEntry func(start, end int) bool) bool {
	spaced := func(text string) string {
		return strings.Join(lists.Map(strings.Fields(text), regexp.QuoteMeta), `[ \t]+`)
	}
	entry, marker := `(["']?)(`+spaced(e.bound())+`)`, ""
	if e.at.Marker != "" {
		marker = `[ \t]*;[ \t]*` + spaced(e.at.Marker)
	}
	entry += `(` + marker + `["']?)`
	ownLine := regexp.MustCompile(`(?m)^([ \t]*(?:-[ \t]+)?)` + entry + `(,?)(?:[ \t]+#[^\r\n]*)?[ \t]*\r?$`)
	inBrackets := regexp.MustCompile(`([\[,]\s*)` + entry + `([ \t]*,[ \t]*|[ \t]*\])`)
	const indent, quote, requirement, rest, comma = 1, 2, 3, 4, 5
	content := text.String()
	find := func(pattern *regexp.Regexp) ([]int, bool) {
		return lists.Find(pattern.FindAllStringSubmatchIndex(content, -1), func(at []int) bool { return isEntry(at[2*requirement], at[2*requirement+1]) })
	}
	at, isOwnLine := find(ownLine)
	if !isOwnLine {
		at, _ = find(inBrackets)
	}
	if at == nil {
		return false
	}
	start, end := func(group int) int { return at[2*group] }, func(group int) int { return at[2*group+1] }
	group := func(group int) string { return content[start(group):end(group)] }
	var err error
	switch {
	case e.isRemoval() && isOwnLine:
		err = text.Replace(start(0), end(comma), "")
	case e.isRemoval():
		err = text.Replace(start(quote), start(comma)+len(strings.TrimSuffix(group(comma), "]")), "")
	case !e.isAdded:
		err = text.Replace(start(requirement), end(requirement), e.pin())
	case isOwnLine && !strings.HasSuffix(text.Path, ".toml"):
		err = text.Replace(start(requirement), end(requirement), e.pin()+group(rest)+text.Newline()+group(indent)+group(quote)+group(requirement))
	default:
		err = text.Replace(start(requirement), end(requirement), e.pin()+group(rest)+", "+group(quote)+group(requirement))
	}
	return err == nil
}
