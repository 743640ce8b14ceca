package explain

import (
	"fmt"
	"strings"

	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
)

// reply is the explanation as a maintainer would paste it, addressed to the author of the report.
func (r *Result) reply(d *data) (reply render.Passages) {
	for _, e := range r.Log.Errors {
		reply.Paragraph(fmt.Sprintf("\"%s\" means that %s. Here %s.", e.Error, e.Meaning, cause(e)))
	}
	if len(r.Machine.Targets) > 0 {
		reply.Paragraph("Your GPU: " + strings.Join(words.Strings(r.Machine.Targets), "; ") + ".")
	}
	for _, culprit := range r.Culprits {
		text := "The report points at " + culprit.label() + ": " + culprit.Why + "."
		if culprit == r.Culprits[0] && r.Log.BuiltFor != "" {
			text += " It was built for " + r.Log.BuiltFor + "."
		}
		reply.Paragraph(text)
	}
	for _, f := range d.Findings {
		if !f.Folded {
			addFinding(&reply, f)
		}
	}
	for _, e := range r.Log.Errors {
		if needsOwnFix(e, r.HasProof(), len(d.Advice) > 0) {
			reply.Paragraph("What to do: " + e.Fix + ".")
		}
	}
	for _, block := range d.Advice {
		reply.Paragraph("What to do " + block.Summary + ":")
		reply = append(reply, render.Passage{Fields: block.Details})
	}
	if len(d.Commands) > 0 {
		reply.Paragraph("To be sure, please run this on the machine where it failed, and post what it prints:")
		reply.Commands(d.Commands...)
		if where := r.whereToRun(); where != "" {
			reply.Paragraph("Run it " + where + ".")
		}
	}
	for _, problem := range d.Problems {
		reply.Paragraph(problem.Path + ": " + problem.Message)
	}
	for _, note := range d.Notes {
		reply.Paragraph(note)
	}
	return reply
}

// addFinding leaves out the error, which the author has seen.
func addFinding(reply *render.Passages, f *render.Block) {
	var facts render.Details
	var commands []string
	for _, detail := range f.Details {
		if detail.Kind == render.Command {
			commands = append(commands, detail.Text)
		} else if detail.Kind != render.Symptom {
			facts = append(facts, detail)
		}
	}
	reply.Paragraph(f.Summary + ".")
	*reply = append(*reply, render.Passage{Fields: facts})
	if len(commands) > 0 {
		reply.Paragraph("This looks for a build that runs:")
		reply.Commands(commands...)
	}
}
