package check

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/host/fleet"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/rule"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// causes links the cells of tables to the blocks that explain them.
type causes struct {
	findings map[cellKey][]*render.Block
	// unread has the problems of each package by its source and its name or label, and problems all of them, in order.
	unread   map[[2]string][]*render.Block
	problems []*render.Block
}

type cellKey struct {
	pkg    *inventory.Package
	target int
}

func newCauses(result *gate.Result, findings []finding.Finding, problems []*render.Block) causes {
	c := causes{map[cellKey][]*render.Block{}, map[[2]string][]*render.Block{}, problems}
	for i := range findings {
		for _, pkg := range findings[i].Packages() {
			for _, t := range findings[i].Targets {
				c.findings[cellKey{pkg, t}] = append(c.findings[cellKey{pkg, t}], &findings[i].Block)
			}
		}
	}
	for i, problem := range result.Problems {
		key := [2]string{problem.Source, problem.Package}
		c.unread[key] = append(c.unread[key], problems[i])
	}
	return c
}

func (c causes) ofPackage(pkg *rule.PackageResult, t int) []*render.Block {
	blocks := c.findings[cellKey{pkg.Package, t}]
	if pkg.Incomplete {
		for _, source := range slices.Compact([]string{pkg.Source, ""}) { // An older inventory's problems name none.
			blocks = slices.Concat(blocks, c.unread[[2]string{source, pkg.Name}], c.unread[[2]string{source, pkg.Name + " " + pkg.Version}])
		}
	}
	return blocks
}

// ofEnvironment leaves out what loads, unless that is the worst that there is.
func (c causes) ofEnvironment(e *Environment, targets []int, status grade.Status) (blocks []*render.Block) {
	for _, pkg := range e.Members {
		for _, t := range targets {
			for _, block := range c.findings[cellKey{pkg.Package, t}] {
				if (!block.Status.Loads() || block.Status == status) && !slices.Contains(blocks, block) {
					blocks = append(blocks, block)
				}
			}
		}
	}
	for _, i := range e.problems {
		blocks = append(blocks, c.problems[i])
	}
	slices.SortStableFunc(blocks, func(a, b *render.Block) int { return cmp.Compare(b.Status, a.Status) })
	return blocks
}

// ofNodes says why the GPUs of some nodes are not known.
func ofNodes(nodes []fleet.Node) (blocks []*render.Block) {
	var names lists.Groups[string, string]
	for _, node := range nodes {
		names.Add(strings.Join(node.Problems, "; "), node.Name)
	}
	for problem, nodes := range names.All() {
		summary := words.Some(fleet.Compress(nodes), 6) + ": " + problem
		blocks = append(blocks, &render.Block{Status: grade.Unknown, Label: "ERROR", Summary: summary})
	}
	return blocks
}

// lostKernels lists a finding's kernels on its first GPU, with the instances of a template as one. shortNames is a cache.
func lostKernels(found gate.Finding, shortNames map[string]string) (list render.Appendix) {
	const mostListed = 200
	instances, unlisted := map[string]int{}, map[string]bool{}
	for _, c := range found.Cases {
		if c.Target != found.Cases[0].Target {
			break
		}
		for _, loss := range c.Losses {
			templates := loss.Templates()
			for _, template := range slices.Sorted(maps.Keys(templates)) {
				first := templates[template][0]
				if len(instances) == mostListed {
					unlisted[template] = true
					continue
				}
				if shortNames[first] == "" {
					shortNames[first] = words.ShortKernel(first)
				}
				instances[shortNames[first]] += len(templates[template])
			}
		}
	}
	if len(instances) == 0 || found.Status.Loads() {
		return list
	}
	list.Title = words.Count(len(instances)+len(unlisted), "lost kernel")
	for _, name := range slices.Sorted(maps.Keys(instances)) {
		list.Items = append(list.Items, name+words.Pick(instances[name], "", " ("+words.Count(instances[name], "instance")+")"))
	}
	if len(unlisted) > 0 {
		list.Items = append(list.Items, "and "+words.Number(len(unlisted))+" more")
	}
	return list
}
