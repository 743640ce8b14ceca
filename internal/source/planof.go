package source

import (
	"github.com/archscan/archscan/internal/source/plan"
)

// PlanOf reads a file, or "-", as a plan that is not yet solved. It also returns the file's text.
func (s *Session) PlanOf(name string, selection plan.Selection) (*plan.Plan, string, error) {
	in, err := openInput(s.options.Stdin, name)
	if err != nil {
		return nil, "", err
	}
	defer in.close()
	if !in.isText() {
		return nil, "", plan.ErrUnknown
	}
	text, err := in.text()
	if err != nil {
		return nil, "", err
	}
	p, err := plan.Parse(plan.Source{Path: in.path, Text: text, Include: readIncluded}, selection)
	return p, text, err
}
