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
	if r.Next != "" {
		document.Advice.Commands(r.Next)
	}
	if r.Next != "" && d.Found != nil {
		document.Advice.Paragraph(r.outcome(d.Found))
	}
	if d.Found != nil {
		document.Advice.Commands(r.Install)
		document.Notes = slices.Concat(d.Found.Warnings, d.Notes)
	}
	return document
}

func isPartial(a trial.Attempt) bool { return a.Partial }

// answer leads to a sibling if there is one, since that is the likeliest to run whole.
func (r *Result) answer(found *trial.Account) string {
	outcome := r.outcome(found)
	switch {
	case r.Next != "":
		if found != nil {
			outcome = fmt.Sprintf("No version of %s that was tried runs whole on %s.", r.Name, trial.Targets(r.Targets).All())
		}
		platforms := lists.Map(vendors.Among(r.Targets), func(vendor *vendors.Vendor) string { return vendor.Platform })
		return fmt.Sprintf("%s Try %s, which is for another version of %s:", outcome, r.Siblings[0], words.List(platforms, "or"))
	case found != nil || !r.Complete:
		return outcome
	case r.failsOnlyInClosedLibraries():
		return outcome + " Try another --python, --index-url or --channel."
	}
	return outcome + " Try another --python, --index-url or --channel, or build it from source."
}

// failsOnlyInClosedLibraries reports whether all that was ruled out is a vendor's, which nobody else can build.
func (r *Result) failsOnlyInClosedLibraries() bool {
	var deciding []trial.VerdictOn
	for _, attempt := range r.Tried {
		deciding = append(deciding, attempt.Deciding...)
	}
	isOpen := func(on trial.VerdictOn) bool { return !trial.AreClosed(on.Package.Package.Files) }
	return trial.IsNamedAsClosed(r.Name) || len(deciding) > 0 && !slices.ContainsFunc(deciding, isOpen)
}

func (r *Result) outcome(found *trial.Account) string {
	gpus := trial.Targets(r.Targets).All()
	switch {
	case found == nil && r.Stopped == string(trial.Interrupted):
		return "The search was interrupted before it had an answer."
	case found == nil && r.Stopped != "":
		return fmt.Sprintf("Nothing that was tried is known to run on %s. Stopped: %s.", gpus, r.Stopped)
	case found == nil && !r.Complete:
		return fmt.Sprintf("No version of %s is known to run on %s, but some could not be assessed.", r.Name, gpus)
	case found == nil:
		return fmt.Sprintf("No version of %s that can be installed runs on %s.", r.Name, gpus)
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
	if len(r.Siblings) > 1 {
		others := r.Siblings[1:]
		notes = append(notes, fmt.Sprintf("Besides %s there %s %s.", r.Siblings[0], words.Pick(len(others), "is", "are"), words.List(others, "and")))
	}
	return notes
}
