package fix

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/cpubuild"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/spec"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// replaceCPUBuilds looks for the GPU build of each, and returns those that stay. It comes before the faults, which may go with them.
func (s *search) replaceCPUBuilds(ctx context.Context, builds []gate.CPUBuild) (left []gate.CPUBuild, stopped string) {
	for _, build := range builds {
		key := trial.Key(build.Kind, build.Name)
		if build.Source != s.setup.Name || !s.now.has(key) {
			left = append(left, build)
			continue
		}
		dependents := s.now.above(key).sorted()
		if found, err := s.takeGPUBuild(ctx, key); !found {
			left, stopped = append(left, build), cmp.Or(stopped, s.WhyStopped(err))
			continue
		}
		// What was built for the CPU build, as torchvision is for torch, goes with it.
		for _, dependent := range dependents {
			if s.now.has(dependent) && trial.IsCPUBuild(s.now.members[dependent].Artifact) {
				_, _ = s.takeGPUBuild(ctx, dependent) // It works as before if it stays.
			}
		}
	}
	s.Limited = false
	return left, stopped
}

func (s *search) takeGPUBuild(ctx context.Context, key string) (found bool, err error) {
	m := s.now.members[key]
	var later *state
	subject := replacement{search: s, subject: key, accept: func(accepted *state) { later = accepted }}
	for _, name := range cpubuild.Family(m.Name) {
		if other, present := s.now.members[trial.Key(m.Kind, name)]; present && s.gpuBuilds(other) != nil {
			subject.subject, subject.only = keyOf(other.Artifact), s.gpuBuilds(other)
			break
		}
	}
	if s.now.members[subject.subject].fixed {
		return false, nil
	}
	if found, err = s.Search(ctx, subject); found {
		s.advance(later)
	}
	return found, err
}

// gpuBuilds returns the names under which a member's GPU build is published, unless that is its own.
func (s *search) gpuBuilds(m member) (names []string) {
	for _, vendor := range vendors.Among(s.Targets) {
		names = append(names, vendor.Packaging.GPUBuilds[string(m.Kind)+" "+spec.NormalName(m.Name)]...)
	}
	return names
}

// noGPUBuild is the answer if all that there was to do was to replace CPU builds.
func (r *Result) noGPUBuild(gpus string) string {
	clause := command.CPUClause(r.Unreplaced, false)
	if r.Stopped != "" {
		return fmt.Sprintf("%s, and no GPU build is known to run on %s. Stopped: %s.", clause, gpus, r.Stopped)
	}
	return fmt.Sprintf("%s, and no GPU build that can take its place runs on %s.", clause, gpus)
}

// apartFromCPUBuilds keeps "runs" from being said of those that stay.
func (r *Result) apartFromCPUBuilds() string {
	staying := lists.Filter(r.CPUBuilds, func(b gate.CPUBuild) bool { return b.BesideGPUCode || slices.Contains(r.Unreplaced, b) })
	if len(staying) == 0 {
		return ""
	}
	return fmt.Sprintf(", apart from %s, which %s no GPU code", command.NameCPUBuilds(staying), words.Pick(len(staying), "has", "have"))
}

// untriedNotes says what the search left out, for the packages that got no replacement.
func (r *Result) untriedNotes() (notes []string) {
	unreplaced := lists.Map(r.Unreplaced, func(b gate.CPUBuild) string { return trial.Key(b.Kind, b.Name) })
	for _, key := range lists.Distinct(append(unreplaced, lists.Map(r.Unmended, faultKey)...)) {
		if note := r.untried[key]; note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

func (r *Result) cpuNotes() (notes []string) {
	if len(r.Unreplaced) > 0 {
		notes = append(notes, "A GPU build may come from another index or channel, or have another name: see --index-url and --channel. "+
			"If the package is meant for the CPU, leave it out with --ignore "+words.ShellQuote(r.Unreplaced[0].Name)+".")
	}
	if at := slices.IndexFunc(r.CPUBuilds, func(b gate.CPUBuild) bool { return b.BesideGPUCode }); at >= 0 {
		notes = append(notes, fmt.Sprintf("Beside other GPU code, a package with none is taken to be meant for the CPU. "+
			"To look for its GPU build, name it alone, as in --%s %s.", r.CPUBuilds[at].Kind, words.ShellQuote(r.CPUBuilds[at].Name)))
	}
	return notes
}
