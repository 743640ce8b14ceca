package plan

import (
	"fmt"
	"slices"
	"strings"
)

// SolveError is a solver's own account of why it failed.
type SolveError struct{ Message string }

func (e *SolveError) Error() string { return "the solver failed: " + e.Message }

// Shorten takes the middle out of a text of more than limit characters.
func Shorten(text string, limit int) string {
	characters := []rune(text)
	if len(characters) <= limit {
		return text
	}
	return string(characters[:limit/2]) + " ... " + string(characters[len(characters)-limit/2:])
}

// Abridge returns the lines of a solver's message, few and short enough to read. A solver may list a
// thousand versions on one line. It says first what was asked, and last what the cause is.
func Abridge(message string) (lines []string) {
	const first, last, width = 8, 22, 180
	for line := range strings.Lines(message) {
		line = strings.TrimRight(line, " \n")
		if line != "" {
			lines = append(lines, Shorten(line, width))
		}
	}
	if omitted := len(lines) - first - last; omitted > 1 {
		lines = slices.Replace(lines, first, first+omitted, fmt.Sprintf("... %d more lines ...", omitted))
	}
	return lines
}
