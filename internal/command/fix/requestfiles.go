package fix

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/text/rewrite"
	"github.com/archscan/archscan/internal/text/usertext"
)

// rewriteRequest makes the edits in copies of the request's files, which no tool has a command to change.
// It notes in each edit the file that holds its line.
func (c commander) rewriteRequest(edits []edit) (texts []*rewrite.Text, err error) {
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
			return nil, err
		}
		texts = append(texts, text)
	}
	// What is added comes last among the edits, and finds its neighbour only before that is replaced.
	for i, e := range slices.Backward(edits) {
		found := false
		for _, text := range texts {
			if rewriteEntry(text, e) {
				edits[i].at.File, found = text.Path, true
			}
		}
		if !found {
			err = fmt.Errorf("%s in %s is written in a way that archscan cannot edit", fetch.RedactText(e.written), c.file)
		}
	}
	return lists.Filter(texts, func(text *rewrite.Text) bool { return len(text.Changes) > 0 }), err
}

// rewriteEntry finds an entry on a line of its own, as in a requirements file or a YAML list, or else in a list in brackets.
func rewriteEntry(text *rewrite.Text, e edit) bool {
	spaced := func(text string) string {
		return strings.Join(lists.Map(strings.Fields(text), regexp.QuoteMeta), `[ \t]+`)
	}
	entry, marker := `(["']?)(`+spaced(e.bound())+`)`, ""
	if e.at.Marker != "" {
		marker = `[ \t]*;[ \t]*` + spaced(e.at.Marker)
	}
	entry += `(` + marker + `["']?)`
	ownLine := regexp.MustCompile(`(?m)^([ \t]*(?:-[ \t]+)?)` + entry + `(,?)(?:[ \t]+#[^\r\n]*)?[ \t]*\r?$`)
	inBrackets := regexp.MustCompile(`(?m)^[^#\n]*([\[,][ \t]*)` + entry + `([ \t]*,[ \t]*|[ \t]*\])`)
	content := text.String()
	at, isOwnLine := ownLine.FindStringSubmatchIndex(content), true
	if at == nil {
		at, isOwnLine = inBrackets.FindStringSubmatchIndex(content), false
	}
	if at == nil {
		return false
	}
	const indent, quote, requirement, rest, comma = 1, 2, 3, 4, 5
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
