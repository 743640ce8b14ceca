package find

import (
	"fmt"
	"io"
	"strings"

	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/words"
)

// WriteText writes what was tried, and then the answer.
func (r *Result) WriteText(w io.Writer, style report.Style) error {
	p := report.NewPrinter(w, style)
	header := []finding.Detail{{Label: "Package", Text: fmt.Sprintf("%s (%s)", r.Name, r.Kind)}}
	driverless := false
	for _, target := range r.Targets {
		header, driverless = append(header, finding.Detail{Label: "GPU", Text: target.String()}), driverless || target.IsZero()
	}
	if driverless {
		header = append(header, finding.Detail{Label: "Driver", Text: "not given, so driver limits were not checked (see --driver)"})
	}
	p.Fields(append(header, finding.Detail{Label: "Fetched", Text: words.Bytes(r.Downloaded)}))
	p.Gap()
	var rows [][]string
	for _, a := range r.Tried {
		reason := a.Reason
		if len(a.Pins) > 0 {
			reason = strings.TrimSuffix("with "+strings.Join(a.Pins, " ")+": "+reason, ": ")
		}
		rows = append(rows, []string{a.label(), strings.ReplaceAll(strings.Replace(string(a.Outcome), "gpu", "GPU", 1), "-", " "), reason})
	}
	p.Columns(2, rows)
	p.Gap()
	if r.Found != nil {
		p.Notes(r.Found.Warnings)
	}
	p.Paragraph(r.closing())
	if err := p.Flush(); err != nil || r.Found == nil {
		return err
	}
	// The command is never wrapped, so that it can be pasted.
	p = report.NewPrinter(w, report.Style{})
	p.Indented(2, r.Install)
	return p.Flush()
}

func (a *Attempt) label() string { return strings.TrimSpace(a.Version + " " + a.Build) }

func (r *Result) closing() string {
	gpus := words.Pick(len(r.Targets), "this GPU", "all these GPUs")
	switch {
	case r.Found != nil && r.Complete:
		return fmt.Sprintf("%s %s is the newest that runs on %s. To install it:", r.Name, r.Found.label(), gpus)
	case r.Found != nil:
		return fmt.Sprintf("%s %s runs on %s, but a newer version could not be assessed. To install it:", r.Name, r.Found.label(), gpus)
	case r.Stopped != "":
		return fmt.Sprintf("Nothing that was tried is known to run on %s. Stopped: %s.", gpus, r.Stopped)
	case !r.Complete:
		return fmt.Sprintf("No version of %s is known to run on %s, but some could not be assessed.", r.Name, gpus)
	}
	return fmt.Sprintf("No version of %s that can be installed runs on %s. Try another --python, --index-url or --channel, or build it from source.", r.Name, gpus)
}
