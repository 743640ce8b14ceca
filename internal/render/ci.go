package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/grade"
)

// itemised returns every finding and problem by itself, folded or not, since a CI system counts them.
func (d *Document) itemised() []*Block {
	return slices.DeleteFunc(slices.Concat(d.Findings, d.Problems), func(b *Block) bool { return b.Sums || d.isOnlyCounted(b) })
}

func (b *Block) logLines() (lines []string) {
	for _, detail := range b.lines() {
		if detail.Kind != ToolOutput {
			lines = append(lines, printable(detail.Label+": "+detail.Text))
		}
	}
	return lines
}

// isPackageFile reports whether a source is a wheel or a conda package. A CI system gathers the reports of
// many jobs, and only this name tells the builds of one version apart.
func isPackageFile(source string) bool {
	name, _, _ := strings.Cut(source, "?")
	endings := []string{".whl", ".conda", ".tar.bz2"}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// withPackageFile adds the wheel or the conda package to a text that does not yet name it.
func withPackageFile(text, source string) string {
	if !isPackageFile(source) || strings.Contains(text, source) {
		return text
	}
	return text + " (in " + source + ")"
}

// writeGitHub writes workflow commands, which GitHub Actions shows as annotations.
func (d *Document) writeGitHub(w io.Writer) error {
	message := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	property := strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
	out := bufio.NewWriter(w)
	annotate := func(level, title string, lines ...string) {
		fmt.Fprintf(out, "::%s title=%s::%s\n", level, property.Replace(printable(title)), message.Replace(strings.Join(lines, "\n")))
	}
	for _, block := range d.itemised() {
		level := "warning"
		switch {
		case block.Waived != "", block.Status <= grade.JIT && !block.Gates:
			level = "notice"
		case block.Gates, block.Status == grade.Unknown:
			level = "error"
		}
		title := withPackageFile(strings.TrimSpace("archscan "+block.word()+" "+block.Package), block.Source)
		annotate(level, title, append([]string{printable(withPackageFile(block.Summary, block.Source))}, block.logLines()...)...)
	}
	for _, note := range d.Notes {
		annotate("notice", "archscan", printable(note))
	}
	if d.NoGPU {
		annotate("error", "archscan", printable(d.Answer))
	}
	fmt.Fprintln(out, "archscan:", printable(d.Answer))
	return out.Flush()
}
