package find

import (
	"fmt"
	"slices"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

type data struct {
	*Result
	Found *trial.Account  `json:"found"`
	Tried []trial.Account `json:"tried"`
	Notes []string        `json:"notes,omitempty"`
}

// Document has the answer, and then what was tried.
func (r *Result) Document() *render.Document {
	targets := trial.Targets(r.Targets)
	d := data{Result: r, Tried: targets.DescribeAttempts(r.Tried), Notes: r.notes()}
	if r.Found != nil {
		d.Found = new(targets.DescribeAttempt(*r.Found))
	}
	document := &render.Document{
		Command: "find", Answer: r.answer(d.Found), Body: trial.Listing(d.Tried), Notes: d.Notes, Data: d, ExitCode: r.ExitCode(),
		Header: targets.Header(render.Detail{Label: "Package", Text: fmt.Sprintf("%s (%s)", r.Name, r.Kind)}, r.Downloaded),
	}
	if d.Found != nil {
		document.Advice.Commands(r.Install)
		document.Notes = slices.Concat(d.Found.Warnings, d.Notes)
	}
	return document
}

func isPartial(a trial.Attempt) bool { return a.Partial }

func (r *Result) answer(found *trial.Account) string {
	gpus := trial.Targets(r.Targets).All()
	switch {
	case found == nil && r.Stopped == string(trial.Interrupted):
		return "The search was interrupted before it had an answer."
	case found == nil && r.Stopped != "":
		return fmt.Sprintf("Nothing that was tried is known to run on %s. Stopped: %s.", gpus, r.Stopped)
	case found == nil && !r.Complete:
		return fmt.Sprintf("No version of %s is known to run on %s, but some could not be assessed.", r.Name, gpus)
	case found == nil:
		return fmt.Sprintf("No version of %s that can be installed runs on %s. "+
			"Try another --python, --index-url or --channel, or build it from source.", r.Name, gpus)
	}
	claim := "is the newest that runs on " + gpus
	switch {
	case found.Partial:
		claim = "runs on " + gpus + ", but only in part"
	case !r.Complete:
		claim = "runs on " + gpus + ", but a newer version could not be assessed"
	case r.Newer(isPartial) > 0:
		claim = "is the newest that runs whole on " + gpus + "; a newer one runs in part"
	}
	return fmt.Sprintf("%s %s %s. To install it:", r.Name, found.Label(), claim)
}

func (r *Result) notes() (notes []string) {
	if r.Found != nil && r.Found.Partial {
		notes = append(notes, fmt.Sprintf("Up to %d older versions were tried, and none of them runs whole. "+
			"To search them all, add --fail-on partial.", trial.LookPast))
	}
	if len(r.Siblings) > 0 {
		platforms := lists.Map(vendors.Among(r.Targets), func(vendor *vendors.Vendor) string { return vendor.Platform })
		notes = append(notes, fmt.Sprintf("For another version of %s there %s %s. Search again with --%s %s.",
			words.List(platforms, "or"),
			words.Pick(len(r.Siblings), "is", "are"), words.List(r.Siblings, "and"), r.Kind, words.ShellQuote(r.Siblings[0])))
	}
	return notes
}
