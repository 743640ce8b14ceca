package explain

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/lazy"
)

//go:embed facts.toml
var factTable string

type factRow struct {
	Needs, Pattern string
	compiled       func() *regexp.Regexp
}

type factRows struct {
	Integrated []arch.GFX
	Scarce     []struct {
		Processors []arch.GFX
		Note       string
	}
	NumberedAsCUDA []string `toml:"numbered_as_cuda"`
	Families       map[string]string
	Fact           []factRow
}

const gfxWord = `gfx\d{2,3}[0-9a-f](?:-strict)?\b(?::(?:sramecc|xnack)[+-])*`

var knownFacts = sync.OnceValue(func() (table factRows) {
	mustDecode(factTable, &table)
	parts := strings.NewReplacer("{gfx}", gfxWord, "{cc}", `(?:\d\d?\.\d|\d{2,3})\b`, "{path}", `[^\s:'"]+`)
	for i, row := range table.Fact {
		table.Fact[i].compiled = lazy.Regexp(parts.Replace(row.Pattern))
	}
	return table
})

// fact is one match of a pattern, by the names of its groups. facts.toml describes them.
type fact map[string]string

type facts []fact

// readFacts returns each fact once, in the order of the table and then of the text.
func readFacts(lines []string) (found facts) {
	const mostOfAKind = 100 // bounds the work that a log can ask for
	lower := lists.Map(lines, strings.ToLower)
	for _, row := range knownFacts().Fact {
		text := linesAround(lines, lower, row.Needs)
		if text == "" {
			continue
		}
		pattern := row.compiled()
		matches := lists.FirstOfEach(pattern.FindAllStringSubmatch(text, -1), func(groups []string) string {
			return strings.Join(groups[1:], "\n")
		})
		for _, groups := range matches[:min(len(matches), mostOfAKind)] {
			f := fact{}
			for i, name := range pattern.SubexpNames()[1:] {
				f[name] = strings.TrimSpace(groups[i+1])
			}
			found = append(found, f)
		}
	}
	return found
}

// linesAround returns the lines that have some text, with the neighbours over which a message may be wrapped.
// Patterns would take seconds over all of a long log.
func linesAround(lines, lower []string, needed string) string {
	const before, after = 1, 2
	var text strings.Builder
	next := 0
	for i := range lower {
		if !strings.Contains(lower[i], needed) {
			continue
		}
		for next = max(next, i-before); next <= min(i+after, len(lines)-1); next++ {
			text.WriteString(lines[next])
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// all returns the values of one group.
func (found facts) all(group string) (values []string) {
	for _, f := range found {
		if f[group] != "" {
			values = lists.AppendNew(values, f[group])
		}
	}
	return values
}

// last returns the latest value of one group, or "".
func (found facts) last(group string) string {
	for _, f := range slices.Backward(found) {
		if f[group] != "" {
			return f[group]
		}
	}
	return ""
}

func isIntegrated(t arch.Target) bool {
	return slices.Contains(knownFacts().Integrated, t.GFX.Processor())
}

// scarcity says why builds for a processor are hard to find, or gives "".
func scarcity(t arch.Target) string {
	for _, row := range knownFacts().Scarce {
		if slices.Contains(row.Processors, t.GFX.Processor()) {
			return row.Note
		}
	}
	return ""
}
