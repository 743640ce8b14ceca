package trial

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/grade"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/source/fetch"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
	"github.com/archscan/archscan/inventory"
)

// Targets words the attempts of find and fix, whose verdicts index these targets.
type Targets []arch.Target

// Account is an attempt in words.
type Account struct {
	Attempt
	Reason   string   `json:"reason,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// DescribeAttempts puts each attempt into words. The list is never nil, as JSON wants it.
func (targets Targets) DescribeAttempts(attempts []Attempt) []Account {
	return command.OrEmpty(lists.Map(attempts, targets.DescribeAttempt))
}

// DescribeAttempt puts one into words.
func (targets Targets) DescribeAttempt(attempt Attempt) Account {
	var reasons []string
	for _, problem := range attempt.Problems {
		reasons = append(reasons, cmp.Or(problem.Package, problem.Path)+": "+strings.TrimPrefix(problem.Message, "not assessed: "))
	}
	evidence := strings.Join(append(reasons, targets.DescribeVerdicts(attempt.Deciding)...), "; ")
	if attempt.Outcome == PassedOver {
		evidence = "going by its first modules, " + evidence
	}
	causes := map[Cause]string{
		CPUBuild:         "a build for CPUs",
		NoCodeAnywhere:   "neither it nor its dependencies have GPU code",
		EarlierBuild:     "an earlier build of the same variant; name it to try it",
		NoOwnCode:        "it has no GPU code of its own, unlike other builds",
		NeedsNewerDriver: "it needs a driver for a newer CUDA than " + attempt.CUDA.String(),
	}
	return Account{
		Attempt: attempt, Reason: cmp.Or(causes[attempt.Cause], attempt.Message, evidence),
		Warnings: targets.DescribeVerdicts(attempt.Warnings),
	}
}

// DescribeVerdicts gives one line to the targets on which a package has the same trouble.
func (targets Targets) DescribeVerdicts(verdicts []VerdictOn) (lines []string) {
	type sentence struct{ before, after string }
	var groups lists.Groups[sentence, string]
	for _, on := range verdicts {
		before, after := describeVerdict(on)
		groups.Add(sentence{subjectOf(on, verdicts) + " " + before + " ", after}, targets.Name(on.Target))
	}
	for s, gpus := range groups.All() {
		lines = append(lines, s.before+words.List(lists.Distinct(gpus), "and")+s.after)
	}
	return lines
}

// Name names one target.
func (targets Targets) Name(i int) string {
	return cmp.Or(targets[i].Name, targets[i].Architecture())
}

// describeVerdict says what is wrong with a package on a target, in the words before and after the GPU's name.
func describeVerdict(on VerdictOn) (before, after string) {
	judged := on.Verdict()
	var images []arch.Image
	var needs arch.Version
	for _, file := range on.Package.Files {
		if v := file.Verdicts[on.Target]; v.Effect() == judged.Status {
			needs = needs.Max(v.NeedsCUDA)
			images = append(images, inventory.ImagesIn(v.Blocked)...)
		}
	}
	reason := fmt.Sprintf(" (%s)", judged.Reason)
	switch broken := on.Breakage(); {
	case broken != nil && broken.Fault.Reason == inventory.Clobbered && len(broken.Fault.Gone) == 0:
		// The files that lie there do load. They are another package's.
		if judged.Status == grade.Fail {
			return "cannot use", ": " + otherOwners(broken, "or") + " has overwritten its files"
		}
		return "may not work on", ": " + describeLink(broken)
	case broken != nil && judged.Status == grade.Fail:
		return "will not load for", ": " + describeLink(broken)
	case broken != nil:
		return "may not load in full for", ": " + describeLink(broken)
	case judged.Status == grade.JIT:
		return "runs on", " only by JIT compilation"
	case judged.Status == grade.Partial:
		return "runs only in part on", reason
	case judged.Status == grade.Unknown:
		return "has no certain verdict on", reason
	case judged.Reason == grade.NoImage && len(images) > 0:
		return "has no code for", ", only " + strings.Join(words.Strings(inventory.SortedImages(images)), " ")
	case judged.Reason == grade.WrongCPU:
		return "is built for another CPU than that of", ""
	case judged.Reason == grade.WrongVendor:
		return "has code only for the other vendor, and none for", ""
	case judged.Reason == grade.DriverTooOld && needs.IsZero():
		return "is built for a newer CUDA than the driver of", " supports"
	case !needs.IsZero():
		return "needs a driver for CUDA " + needs.String() + " on", ""
	}
	return "cannot run on", reason
}

// All names the targets together.
func (targets Targets) All() string {
	return words.Pick(len(targets), "this GPU", "all these GPUs")
}

// Header has the lines that say what a search was for, and what it cost.
func (targets Targets) Header(subject render.Detail, downloaded int64) []render.Detail {
	header := []render.Detail{subject}
	for _, target := range targets {
		header = append(header, render.Detail{Label: "GPU", Text: target.String()})
	}
	if slices.ContainsFunc(targets, vendors.LacksDriver) {
		header = append(header, render.Detail{Label: "Driver", Text: "not given, so driver limits were not checked (see --driver)"})
	}
	return append(header, render.Detail{Label: "Fetched", Text: words.Bytes(downloaded)})
}

// Listing has a line for each attempt.
func Listing(attempts []Account) render.Passages {
	var rows [][]string
	for _, a := range attempts {
		outcome, reason := strings.NewReplacer("gpu", "GPU", "-", " ").Replace(string(a.Outcome)), a.Reason
		if a.Partial {
			outcome = "runs in part"
		}
		if len(a.Pins) > 0 {
			reason = strings.TrimSuffix("with "+strings.Join(a.Pins, " ")+": "+reason, ": ")
		}
		rows = append(rows, []string{a.Label(), outcome, reason})
	}
	return render.Passages{{Apart: true, Margin: 2, Rows: rows}}
}

// CommandLine joins words for a shell, without credentials.
func CommandLine(parts ...[]string) string {
	args := slices.Concat(parts...)
	for i, arg := range args {
		args[i] = words.ShellQuote(fetch.RedactText(arg))
	}
	return strings.Join(args, " ")
}
