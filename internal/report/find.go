package report

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/find"
	"github.com/archscan/archscan/internal/report/finding"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
	"github.com/archscan/archscan/verdict"
)

// Find is what goes into the report of a search.
type Find struct{ *find.Result }

type attemptDocument struct {
	find.Attempt
	Reason   string   `json:"reason,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

type findDocument struct {
	*find.Result
	Found *attemptDocument  `json:"found"`
	Tried []attemptDocument `json:"tried"`
}

// Write writes what was tried, and then the answer.
func (r Find) Write(w io.Writer, format Format, style Style) error {
	d := findDocument{Result: r.Result, Tried: []attemptDocument{}}
	for _, attempt := range r.Tried {
		d.Tried = append(d.Tried, r.describeAttempt(attempt))
	}
	if r.Found != nil {
		d.Found = new(r.describeAttempt(*r.Found))
	}
	if format == JSON {
		return WriteJSON(w, d)
	}
	return r.writeText(w, d, style)
}

func (r Find) describeAttempt(attempt find.Attempt) attemptDocument {
	d := attemptDocument{Attempt: attempt}
	var reasons []string
	for _, problem := range attempt.Problems {
		reasons = append(reasons, cmp.Or(problem.Package, problem.Path)+": "+strings.TrimPrefix(problem.Message, "not assessed: "))
	}
	for _, on := range attempt.Deciding {
		reasons = append(reasons, r.describeVerdict(on))
	}
	for _, on := range attempt.Warnings {
		d.Warnings = append(d.Warnings, r.describeVerdict(on))
	}
	causes := map[find.Cause]string{
		find.CPUBuild:         "a build for CPUs",
		find.NoCodeAnywhere:   "neither it nor its dependencies have GPU code",
		find.EarlierBuild:     "an earlier build of the same variant; name it to try it",
		find.NoOwnCode:        "it has no GPU code of its own, unlike newer builds",
		find.NeedsNewerDriver: "it needs a driver for a newer CUDA than " + r.CUDA.String(),
	}
	d.Reason = cmp.Or(causes[attempt.Cause], attempt.Message, strings.Join(reasons, "; "))
	return d
}

// describeVerdict says in one line what is wrong with a package on a target.
func (r Find) describeVerdict(on find.VerdictOn) string {
	pkg, t := on.Package, on.Target
	judged, target := pkg.Verdicts[t], r.Targets[t]
	gpu := cmp.Or(target.Name, target.Capability.String())
	var images []arch.Image
	var needs arch.Version
	for _, file := range pkg.Files {
		if v := file.Verdicts[t]; v.Effect() == judged.Status {
			needs = needs.Max(v.NeedsCUDA)
			for _, variant := range v.Blocked {
				images = append(images, inventory.ImagesOf(variant.Entries)...)
			}
		}
	}
	switch {
	case judged.Status == verdict.JIT:
		return fmt.Sprintf("%s runs on %s only by JIT compilation", pkg.Label(), gpu)
	case judged.Status == verdict.Partial:
		return fmt.Sprintf("%s runs only in part on %s (%s)", pkg.Label(), gpu, judged.Reason)
	case judged.Status == verdict.Unknown:
		return fmt.Sprintf("%s has no certain verdict on %s (%s)", pkg.Label(), gpu, judged.Reason)
	case judged.Reason == verdict.NoImage && len(images) > 0:
		return fmt.Sprintf("%s has no code for %s, only %s", pkg.Label(), gpu, strings.Trim(fmt.Sprint(inventory.SortedImages(images)), "[]"))
	case judged.Reason == verdict.DriverTooOld && needs.IsZero():
		return fmt.Sprintf("%s is built for a newer CUDA than the driver of %s supports", pkg.Label(), gpu)
	case !needs.IsZero():
		return fmt.Sprintf("%s needs a driver for CUDA %s on %s", pkg.Label(), needs, gpu)
	}
	return fmt.Sprintf("%s cannot run on %s (%s)", pkg.Label(), gpu, judged.Reason)
}

func (r Find) writeText(w io.Writer, d findDocument, style Style) error {
	p := NewPrinter(w, style)
	header := []finding.Detail{{Label: "Package", Text: fmt.Sprintf("%s (%s)", r.Name, r.Kind)}}
	driverless := false
	for _, target := range r.Targets {
		header = append(header, finding.Detail{Label: "GPU", Text: target.String()})
		driverless = driverless || !target.HasDriver()
	}
	if driverless {
		header = append(header, finding.Detail{Label: "Driver", Text: "not given, so driver limits were not checked (see --driver)"})
	}
	p.Fields(append(header, finding.Detail{Label: "Fetched", Text: words.Bytes(r.Downloaded)}))
	p.Gap()
	var rows [][]string
	for _, a := range d.Tried {
		reason := a.Reason
		if len(a.Pins) > 0 {
			reason = strings.TrimSuffix("with "+strings.Join(a.Pins, " ")+": "+reason, ": ")
		}
		rows = append(rows, []string{attemptLabel(&a.Attempt), strings.ReplaceAll(strings.Replace(string(a.Outcome), "gpu", "GPU", 1), "-", " "), reason})
	}
	p.Columns(2, rows)
	p.Gap()
	if r.Found != nil {
		p.Notes(d.Found.Warnings)
	}
	p.Paragraph(r.closing())
	if err := p.Flush(); err != nil || r.Found == nil {
		return err
	}
	// The command is never wrapped, so that it can be pasted.
	p = NewPrinter(w, Style{})
	p.Indented(2, r.Install)
	return p.Flush()
}

func attemptLabel(a *find.Attempt) string { return strings.TrimSpace(a.Version + " " + a.Build) }

func (r Find) closing() string {
	gpus := words.Pick(len(r.Targets), "this GPU", "all these GPUs")
	switch {
	case r.Found != nil && r.Complete:
		return fmt.Sprintf("%s %s is the newest that runs on %s. To install it:", r.Name, attemptLabel(r.Found), gpus)
	case r.Found != nil:
		return fmt.Sprintf("%s %s runs on %s, but a newer version could not be assessed. To install it:", r.Name, attemptLabel(r.Found), gpus)
	case r.Stopped != "":
		return fmt.Sprintf("Nothing that was tried is known to run on %s. Stopped: %s.", gpus, r.Stopped)
	case !r.Complete:
		return fmt.Sprintf("No version of %s is known to run on %s, but some could not be assessed.", r.Name, gpus)
	}
	return fmt.Sprintf("No version of %s that can be installed runs on %s. Try another --python, --index-url or --channel, or build it from source.", r.Name, gpus)
}
