package report

import (
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/check"
)

// The formats in a scheduler's own words, which only a check has.
const (
	Slurm      Format = "slurm"
	Kubernetes Format = "kubernetes"
)

// refusals stand in the place of options where there is no node to offer. To print nothing would let
// `sbatch $(archscan ...)` send the job anywhere, so each is something that its scheduler refuses.
var refusals = map[Format]string{
	Slurm: "archscan-found-no-node\n",
	Kubernetes: `# archscan found no node. Kubernetes refuses an empty list of terms.
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms: []
`,
}

// IsForScheduler reports whether a format is one that a scheduler reads.
func (f Format) IsForScheduler() bool { return refusals[f] != "" }

// Refusal is the report for a scheduler of a check that could not be made.
type Refusal struct{}

// Write writes what the scheduler refuses.
func (Refusal) Write(w io.Writer, format Format, _ Style) error {
	_, err := io.WriteString(w, refusals[format])
	return err
}

// forScheduler returns the text in a scheduler's format and what the user should know about it, or why there is none.
func (r *Report) forScheduler(format Format) (text string, remarks []string, err error) {
	if r.Placement.InPart {
		remarks = append(remarks, "no node runs all of it, so these are the nodes where it runs in part")
	}
	if slices.ContainsFunc(r.Table.Targets, func(t arch.Target) bool { return !t.HasDriver() && !t.IsAMD() }) {
		remarks = append(remarks, "some drivers are not known, so their limits were not checked (see --driver)")
	}
	if format == Kubernetes {
		terms, err := r.Placement.Kubernetes()
		if err != nil {
			return "", nil, err
		}
		text, err = affinity(terms)
		return text, remarks, err
	}
	options, err := r.Placement.Slurm()
	if err != nil {
		return "", nil, err
	}
	if options.Unlisted {
		remarks = append(remarks, "the job can still go to a node that was not listed; add the output of sinfo to cover them all")
	}
	return sbatchOptions(options), remarks, nil
}

func (r *Report) writeForScheduler(w io.Writer, format Format) error {
	text, _, err := r.forScheduler(format)
	if err != nil {
		return Refusal{}.Write(w, format, Style{})
	}
	_, err = io.WriteString(w, text)
	return err
}

// WriteRemarks writes, for standard error, what a scheduler's format has no room for. It reports whether there is a node.
func (r *Report) WriteRemarks(w io.Writer, format Format, style Style) (placed bool) {
	_, remarks, err := r.forScheduler(format)
	if err != nil {
		remarks = append(remarks, err.Error())
	}
	p := NewPrinter(w, style)
	p.Paragraph("archscan: " + r.Answer)
	printProblems(p, r.Problems, false)
	for _, remark := range remarks {
		p.Paragraph("archscan: " + remark)
	}
	_ = p.Flush() // the report itself is safe
	return err == nil
}

// sbatchOptions has no character that needs quotes, so that it serves in $(...) and after #SBATCH alike.
func sbatchOptions(options check.SlurmOptions) string {
	var words []string
	if len(options.Partitions) > 0 {
		words = append(words, "--partition="+strings.Join(options.Partitions, ","))
	}
	if len(options.Exclude) > 0 {
		words = append(words, "--exclude="+strings.Join(options.Exclude, ","))
	}
	return strings.Join(words, " ") + "\n"
}

type nodeSelectorTerm struct {
	Expressions []nodeRequirement `yaml:"matchExpressions,omitempty"`
	Fields      []nodeRequirement `yaml:"matchFields,omitempty"`
}

type nodeRequirement struct {
	Key      string   `yaml:"key"`
	Operator string   `yaml:"operator"`
	Values   []string `yaml:"values,flow"`
}

// affinity writes the part of a pod's spec that keeps it on some nodes.
func affinity(terms []check.Term) (string, error) {
	selectors := make([]nodeSelectorTerm, len(terms))
	for i, term := range terms {
		// Kubernetes takes only one value for a field.
		if term.Name != "" {
			selectors[i].Fields = []nodeRequirement{{"metadata.name", "In", []string{printable(term.Name)}}}
		}
		for _, label := range term.Labels {
			selectors[i].Expressions = append(selectors[i].Expressions, nodeRequirement{label.Key, "In", []string{printable(label.Value)}})
		}
	}
	var document any = selectors
	for _, key := range []string{"nodeSelectorTerms", "requiredDuringSchedulingIgnoredDuringExecution", "nodeAffinity", "affinity"} {
		document = map[string]any{key: document}
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(document)
	return text.String(), err
}
