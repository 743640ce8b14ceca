package arch

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/archscan/archscan/internal/text/lazy"
)

// GPU is a product in the catalogue.
type GPU struct {
	Name string
	// Capabilities has several items when different chips were sold under one name.
	Capabilities []Capability
	Note         string
	class        class
}

// Handle is a short form of the name that LookupGPU accepts and a shell needs no quotes for: "rtx4090", "a100-80gb-pcie".
func (g GPU) Handle() string {
	words := nameWords(g.Name)
	if len(words) > 1 && (words[0] == "rtx" || words[0] == "gtx" || words[0] == "gt") && words[1][0] <= '9' {
		words = append([]string{words[0] + words[1]}, words[2:]...)
	}
	return strings.Join(words, "-")
}

//go:embed gpus.tsv
var catalogueTable string

type catalogueRow struct {
	GPU
	words []string
}

var catalogue = sync.OnceValue(func() (rows []catalogueRow) {
	for _, line := range strings.Split(strings.TrimRight(catalogueTable, "\n"), "\n")[1:] {
		fields := append(strings.Split(line, "\t"), "")
		gpu := GPU{Name: fields[0], class: class(fields[2]), Note: fields[3]}
		for text := range strings.SplitSeq(fields[1], "|") {
			capability, _ := ParseCapability(text) // a test checks every row
			gpu.Capabilities = append(gpu.Capabilities, capability)
		}
		rows = append(rows, catalogueRow{gpu, nameWords(gpu.Name)})
	}
	return rows
})

// Catalogue lists every known GPU, roughly from old to new.
func Catalogue() []GPU {
	var gpus []GPU
	for _, row := range catalogue() {
		gpus = append(gpus, row.GPU)
	}
	return gpus
}

// NameError reports a GPU name that does not decide a compute capability.
type NameError struct {
	Name string
	// Ambiguous tells a name that fits several capabilities from one that fits none.
	Ambiguous bool
	// Candidates are the GPUs that the name fits, or the nearest names.
	Candidates []GPU
}

func (e *NameError) Error() string {
	const shown = 6
	var names []string
	for _, gpu := range e.Candidates[:min(shown, len(e.Candidates))] {
		var capabilities []string
		for _, capability := range gpu.Capabilities {
			capabilities = append(capabilities, capability.String())
		}
		names = append(names, fmt.Sprintf("%s (%s)", gpu.Name, strings.Join(capabilities, " or ")))
	}
	if len(e.Candidates) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(e.Candidates)-shown))
	}
	switch {
	case e.Ambiguous:
		return fmt.Sprintf("GPU name %q is ambiguous: it may be %s", e.Name, strings.Join(names, ", "))
	case len(names) > 0:
		return fmt.Sprintf("unknown GPU %q; similar names: %s", e.Name, strings.Join(names, ", "))
	}
	return fmt.Sprintf("unknown GPU %q", e.Name)
}

// LookupGPU finds a GPU by its name as people type it ("p100", "RTX 4090", "gtx960m") or as a
// driver reports it. The result has exactly one capability; otherwise the error is a *NameError.
func LookupGPU(name string) (GPU, error) {
	words := nameWords(name)
	joined := strings.Join(words, "")
	// "8.10" is a mistyped capability, not the NVS 810.
	if joined == "" || len(words) > 1 && strings.Trim(joined, "0123456789") == "" {
		return GPU{}, &NameError{Name: name}
	}
	// A part of a catalogue name, made of whole words: "4090", "rtx4000ada".
	partial := selectGPUs(func(row catalogueRow) bool { return containsRun(row.words, joined) })
	exact := selectGPUs(func(row catalogueRow) bool { return strings.Join(row.words, "") == joined })
	if len(exact) > 0 {
		// "titan x" is also "TITAN X (Pascal)": the row that is spelled as typed speaks for both.
		if gpu, ok := agree(exact); ok {
			return gpu, nil
		}
	} else if gpu, ok := agree(partial); ok {
		return gpu, nil
	}
	if len(partial) > 0 {
		return GPU{}, &NameError{name, true, preferDecided(partial)}
	}
	if longest := longestWithin(words); len(longest) > 0 {
		if gpu, ok := agree(longest); ok {
			return gpu, nil
		}
		return GPU{}, &NameError{name, true, longest}
	}
	return GPU{}, &NameError{name, false, similarGPUs(joined)}
}

// LookupGPUPrefix finds a GPU by a name that nvidia-smi cut short, given without its "...".
// It succeeds only if every name that could be meant has the same capability.
func LookupGPUPrefix(prefix string) (GPU, error) {
	joined := strings.Join(nameWords(prefix), "")
	matches := selectGPUs(func(row catalogueRow) bool { return strings.HasPrefix(strings.Join(row.words, ""), joined) })
	if len(matches) == 0 {
		// The cut fell in a suffix that the catalogue does not list, such as "with Max-Q Design".
		return LookupGPU(prefix)
	}
	if gpu, ok := agree(matches); ok {
		return gpu, nil
	}
	return GPU{}, &NameError{prefix + "...", true, preferDecided(matches)}
}

var wordPattern = lazy.Regexp(`[a-z0-9]+`)

// nameWords splits a name into lower-case words, without the brands that people leave out.
func nameWords(name string) []string {
	return slices.DeleteFunc(wordPattern().FindAllString(strings.ToLower(name), -1), func(word string) bool {
		return word == "nvidia" || word == "geforce" || word == "tesla"
	})
}

func selectGPUs(matches func(catalogueRow) bool) (gpus []GPU) {
	for _, row := range catalogue() {
		if matches(row) {
			gpus = append(gpus, row.GPU)
		}
	}
	return gpus
}

// containsRun reports whether some consecutive words, joined, spell text.
func containsRun(words []string, text string) bool {
	for start := range words {
		run := ""
		for _, word := range words[start:] {
			if run += word; run == text {
				return true
			}
		}
	}
	return false
}

// longestWithin finds the longest catalogue names inside a longer one: "A100-SXM4-80GB MIG 1g.10gb".
func longestWithin(words []string) (gpus []GPU) {
	longest := 0
	for _, row := range catalogue() {
		text := strings.Join(row.words, "")
		if len(text) < longest || !containsRun(words, text) {
			continue
		}
		if len(text) > longest {
			longest, gpus = len(text), nil
		}
		gpus = append(gpus, row.GPU)
	}
	return gpus
}

// agree returns the GPU with the shortest name, if all have the same single capability.
func agree(gpus []GPU) (GPU, bool) {
	if len(gpus) == 0 || slices.ContainsFunc(gpus, func(gpu GPU) bool {
		return len(gpu.Capabilities) != 1 || gpu.Capabilities[0] != gpus[0].Capabilities[0]
	}) {
		return GPU{}, false
	}
	return slices.MinFunc(gpus, func(a, b GPU) int { return len(a.Name) - len(b.Name) }), true
}

// preferDecided drops the rows that only stand for other rows, unless nothing else is left.
func preferDecided(gpus []GPU) []GPU {
	decided := slices.DeleteFunc(slices.Clone(gpus), func(gpu GPU) bool { return len(gpu.Capabilities) > 1 })
	if len(decided) < 2 {
		return gpus
	}
	return decided
}

// similarGPUs lists the names nearest to a mistyped one, if any is near.
func similarGPUs(text string) []GPU {
	for distance := 1; distance <= min(2, len(text)/3); distance++ {
		gpus := selectGPUs(func(row catalogueRow) bool {
			return editDistance(strings.Join(row.words, ""), text) <= distance
		})
		if len(gpus) > 0 {
			slices.Reverse(gpus) // newer products are the likelier guess
			return gpus
		}
	}
	return nil
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
