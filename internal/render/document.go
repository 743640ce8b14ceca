// Package render writes a document in each format. It knows no command, and works out no verdict.
// Whatever comes from a package is escaped here, at the last step, in the way that the format needs.
package render

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/archscan/archscan/internal/text/usertext"
)

// Document is what a command has to say. Its parts are shown in the order of these fields.
type Document struct {
	// Command is the name of the one that it is from.
	Command string
	// Answer is a sentence or two.
	Answer string
	// Advice says what to do about the answer. Only text shows it.
	Advice Passages
	// Header names what was checked, and against what.
	Header Details
	// Body is a listing. Only text shows it.
	Body   Passages
	Tables []Table
	// Outline stands in for the tables in text, and for the findings that do not decide the exit code. It may be nil.
	Outline Passages
	// Histories are shown only on the page.
	Histories []History
	Findings  []*Block
	// Rules say how each file came by its verdict.
	Rules []*Block
	// Problems are what could not be read or assessed.
	Problems []*Block
	Notes    []string

	// Subjects names all that was judged, so that a test report can list the passes too.
	Subjects []Subject
	// Reply is the Markdown form, where that is addressed to someone else. It follows the answer.
	Reply Passages
	// Placements has one for each scheduler's format. Where there is none, the format holds what its scheduler refuses.
	Placements map[Format]Placement
	// Data is the JSON form.
	Data any

	// NoGPU means that there was no real target, and so no answer.
	NoGPU bool
	// Verbose keeps anything from being folded away. Quiet leaves only the answer in text.
	Verbose, Quiet bool
	// ExitCode is the result's. A document never works one out.
	ExitCode int
}

// Subject is a package that was judged.
type Subject struct{ Label, Source string }

// Passage is a piece of running text. It has one of Text, Fields, Rows and Commands.
type Passage struct {
	// Apart sets it off from what comes before by a blank line.
	Apart  bool
	Margin int
	// Mark is a status that stands before the text.
	Mark     Cell
	Text     string
	Fields   Details
	Rows     [][]string
	Commands []string
}

// Passages are read one after another.
type Passages []Passage

// Paragraph appends text that stands apart.
func (p *Passages) Paragraph(text string) { *p = append(*p, Passage{Apart: true, Text: text}) }

// Line appends text right below what is there.
func (p *Passages) Line(margin int, text string) {
	*p = append(*p, Passage{Margin: margin, Text: text})
}

// Columns appends rows that are aligned with each other.
func (p *Passages) Columns(margin int, rows [][]string) {
	*p = append(*p, Passage{Margin: margin, Rows: rows})
}

// Commands appends lines to paste into a shell.
func (p *Passages) Commands(commands ...string) { *p = append(*p, Passage{Commands: commands}) }

// Shown returns those of some blocks that a reader is shown.
func (d *Document) Shown(blocks []*Block) []*Block {
	return slices.DeleteFunc(slices.Clone(blocks), func(b *Block) bool { return b.Folded && !d.Verbose || d.isOnlyCounted(b) })
}

func (d *Document) isOnlyCounted(b *Block) bool { return b.Minor && !b.Gates && !d.Verbose }

// Format is a kind of output.
type Format string

// The formats. The last two are in a scheduler's own words.
const (
	Text       Format = "text"
	JSON       Format = "json"
	Markdown   Format = "markdown"
	GitHub     Format = "github"
	JUnit      Format = "junit"
	HTML       Format = "html"
	Slurm      Format = "slurm"
	Kubernetes Format = "kubernetes"
)

// Formats lists what any document with findings can be written as.
var Formats = []Format{Text, JSON, Markdown, GitHub, JUnit, HTML}

// Write writes the document. style applies only to text.
func (d *Document) Write(w io.Writer, format Format, style Style) error {
	switch format {
	case Text:
		return d.writeText(w, style)
	case JSON:
		encoder := json.NewEncoder(usertext.JSONWriter(w))
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		return encoder.Encode(d.Data)
	case Markdown:
		return d.writeMarkdown(w)
	case GitHub:
		return d.writeGitHub(w)
	case JUnit:
		return d.writeJUnit(w)
	case HTML:
		return d.writeHTML(w)
	case Slurm:
		return d.Placements[format].writeSlurm(w)
	case Kubernetes:
		return d.Placements[format].writeKubernetes(w)
	}
	return fmt.Errorf("unknown format %q", format)
}
