package report

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/verdict"
)

// markdownText keeps text from becoming markup, a link, a mention or an emoji.
func markdownText(text string) string {
	text = usertext.Printable(text)
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == '_' && i > 0 && i+1 < len(text) && isAlphanumeric(text[i-1]) && isAlphanumeric(text[i+1]):
			// Inside a word, as in sm_80, it has no meaning.
		case r == '<':
			out.WriteString("&lt;")
			continue
		case r == '>':
			out.WriteString("&gt;")
			continue
		case r == '@', r == ':' && i+1 < len(text) && text[i+1] != ' ', r == '.' && strings.HasSuffix(text[:i], "www"):
			// These are found after escapes are removed, so only an empty comment stops them.
			out.WriteString(string(r) + "<!---->")
			continue
		case strings.ContainsRune("\\`*_[]|~&#$!", r), i == 0 && strings.ContainsRune("-+=", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func isAlphanumeric(c byte) bool {
	return c >= '0' && c <= '9' || c >= 'a' && c <= 'z' || c >= 'A' && c <= 'Z'
}

func (r *Report) writeMarkdown(w io.Writer) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "## archscan %s\n\n%s\n\n", r.Command, markdownText(r.Closing))
	for _, field := range r.Header {
		fmt.Fprintf(out, "- **%s:** %s\n", markdownText(field.Label), markdownText(field.Text))
	}
	if len(r.Table.Targets) > 0 && len(r.Table.Rows) > 0 {
		fmt.Fprint(out, "\n| Package |")
		for _, heading := range r.Table.headings() {
			fmt.Fprintf(out, " %s |", markdownText(strings.TrimSpace(strings.Join(heading, " "))))
		}
		fmt.Fprintf(out, "\n|%s\n", strings.Repeat("---|", len(r.Table.Targets)+1))
		for _, row := range r.Table.Rows {
			fmt.Fprintf(out, "| %s |", markdownText(row.Name))
			for _, judged := range row.Verdicts {
				if judged.Status >= verdict.Partial {
					fmt.Fprintf(out, " **%s** |", cell(judged))
				} else {
					fmt.Fprintf(out, " %s |", cell(judged))
				}
			}
			fmt.Fprintln(out)
		}
	}
	for _, block := range slices.Concat(r.shown(), problemBlocks(r.Problems, r.Verbose), r.Rules) {
		fmt.Fprintf(out, "\n**%s** %s\n", label(block), markdownText(block.Summary))
		for _, detail := range details(block) {
			fmt.Fprintf(out, "- %s: %s\n", markdownText(detail.Label), markdownText(detail.Text))
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintf(out, "\nNote: %s\n", markdownText(note))
	}
	return out.Flush()
}
