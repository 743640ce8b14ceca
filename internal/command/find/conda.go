package find

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/source/plan"
	"github.com/archscan/archscan/internal/source/remote"
	"github.com/archscan/archscan/internal/source/solver"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/lazy"
)

// A rebuild seldom changes what a package runs on, so one that would cost this much again is not tried.
const costlyRebuild = 100e6

func (s *search) conda(ctx context.Context) error {
	s.result.Name = solver.CondaName(s.Spec)
	builds, err := s.solver.Search(ctx, s.Spec)
	if err != nil {
		return err
	}
	builds = slices.DeleteFunc(builds, func(a plan.Artifact) bool { return a.Name != s.result.Name })
	if len(builds) == 0 {
		return hinted.Wrap(&solver.Error{Message: "no conda package matches " + fetch.RedactText(s.Spec)}, "check the name, or name its channel with --channel")
	}
	slices.SortStableFunc(builds, s.newestFirst)
	builds = slices.CompactFunc(builds, func(a, b plan.Artifact) bool { return a.Label() == b.Label() })
	type judged struct {
		build plan.Artifact
		cost  int64
	}
	last := map[string]judged{}
	for _, build := range builds {
		earlier, seen := last[variant(build)]
		if seen && (isCPUBuild(build) || pythonOf(earlier.build) != pythonOf(build) && earlier.build.BuildNumber == build.BuildNumber) {
			continue
		}
		if seen && earlier.cost > costlyRebuild {
			last[variant(build)] = judged{build, earlier.cost}
			s.record(Attempt{Version: build.Version, Build: build.Build, Outcome: NotTried, Cause: EarlierBuild})
			continue
		}
		attempt, err := s.tryBuild(ctx, build)
		if err != nil || attempt.Outcome == Runs {
			return err
		}
		if attempt.Outcome == Fails || attempt.Outcome == NoGPUCode {
			cost := build.Size
			if attempt.culprit.Version == build.Version {
				cost = max(cost, attempt.culprit.Size)
			}
			last[variant(build)] = judged{build, cost}
		}
	}
	return nil
}

func (s *search) tryBuild(ctx context.Context, build plan.Artifact) (Attempt, error) {
	if isCPUBuild(build) {
		// This costs nothing, so it does not count against the limit.
		attempt, err := s.judge(ctx, &plan.Plan{Artifacts: []plan.Artifact{build}})
		s.record(attempt)
		return attempt, err
	}
	if err := s.admit(build.Version); err != nil {
		return Attempt{}, err
	}
	spec := build.Name + "=" + build.Version + "=" + build.Build
	var channels []string
	if channel, _, named := strings.Cut(s.Spec, "::"); named && fetch.IsURL(channel) {
		channels = []string{channel} // micromamba matches nothing to a spec whose address holds a token
	} else if named {
		spec = channel + "::" + spec
	}
	solve := func(pins []string) (*plan.Plan, error) {
		return s.solver.Resolve(ctx, &plan.Plan{Conda: &plan.CondaRequest{Channels: channels, Specs: append([]string{spec}, pins...)}})
	}
	p, err := solve(nil)
	if solver.IsUnsatisfiable(err) {
		attempt := Attempt{Version: build.Version, Build: build.Build, Outcome: Unsolvable, Message: remote.OneLine(err.Error())}
		if strings.Contains(err.Error(), "__cuda") {
			attempt.Cause = NeedsNewerDriver
		}
		s.record(attempt)
		return attempt, nil
	} else if err != nil {
		return Attempt{}, err
	}
	attempt, err := s.try(ctx, p, s.condaPin, solve)
	if attempt.Outcome == Runs {
		s.result.Install = s.solver.CondaCommand(channels, append([]string{spec}, attempt.Pins...))
	}
	return attempt, err
}

// condaPin holds back all of CUDA if the plan's release has dropped a target, and else the culprit alone.
func (s *search) condaPin(p *plan.Plan, attempt Attempt) string {
	cuda, _ := p.Find("cuda-version")
	version, _ := arch.ParseVersion(cuda.Version)
	if last := s.lastCUDA(); last > 0 && last < version.Major {
		return fmt.Sprintf("cuda-version<%d", last+1)
	}
	return s.withoutFailed(p, attempt)
}

var (
	pythonTag = lazy.Regexp(`py3\.?(\d+)`)
	// What is left of a build string without these names its variant, such as cuda129_mkl.
	buildNoise  = lazy.Regexp(`py3\.?\d+|h[0-9a-f]{7}|(^|_)\d+\b|_\d+_`)
	versionPart = lazy.Regexp(`\d+|[a-z]+`)
)

// pythonOf returns the minor version of the Python in a build string, or 0.
func pythonOf(a plan.Artifact) (minor int) {
	if match := pythonTag().FindStringSubmatch(a.Build); match != nil {
		minor, _ = strconv.Atoi(match[1])
	}
	return minor
}

// variant is the same for builds that differ only in Python and in how often they were rebuilt.
func variant(a plan.Artifact) string {
	key := a.Version + " " + buildNoise().ReplaceAllString(a.Build, "")
	for _, spec := range a.Depends {
		if name := solver.CondaName(spec); name == "cuda-version" || name == "cudatoolkit" {
			key += " " + spec
		}
	}
	return key
}

func (s *search) newestFirst(a, b plan.Artifact) int {
	preference := func(build plan.Artifact) int {
		if minor := pythonOf(build); minor != s.Python.Minor {
			return minor
		}
		return 1 << 10
	}
	return cmp.Or(compareVersions(b.Version, a.Version), cmp.Compare(b.BuildNumber, a.BuildNumber),
		cmp.Compare(preference(b), preference(a)), cmp.Compare(b.Build, a.Build))
}

// compareVersions follows conda: numbers by value, a missing one as 0, words before numbers, dev first and post last.
func compareVersions(a, b string) int {
	split := func(version string) []string {
		if !strings.Contains(version, "!") {
			version = "0!" + version
		}
		return versionPart().FindAllString(strings.ToLower(version), -1)
	}
	rank := func(parts []string, i int) (class, number int, word string) {
		if i >= len(parts) {
			return 0, 0, ""
		}
		if number, err := strconv.Atoi(parts[i]); err == nil {
			return 0, number, ""
		}
		return cmp.Or(map[string]int{"dev": -2, "post": 1}[parts[i]], -1), 0, parts[i]
	}
	left, right := split(a), split(b)
	for i := range max(len(left), len(right)) {
		classA, numberA, wordA := rank(left, i)
		classB, numberB, wordB := rank(right, i)
		if order := cmp.Or(cmp.Compare(classA, classB), cmp.Compare(numberA, numberB), cmp.Compare(wordA, wordB)); order != 0 {
			return order
		}
	}
	return 0
}
