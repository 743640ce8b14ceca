package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command"
	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/render"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

// answer is the sentence that an explanation opens with.
func (r *Result) answer() string {
	var proven []string
	for _, culprit := range r.Culprits {
		if culprit.Certainty == Proven {
			proven = append(proven, culprit.label())
		}
	}
	isCertain := slices.ContainsFunc(r.Log.Errors, func(d Diagnosis) bool { return d.Architectures == Yes })
	const noGPU = "The GPU is not known: add the output of nvidia-smi to the report, or give --gpu."
	switch {
	case len(proven) > 0:
		return fmt.Sprintf("The %s %s.", words.Pick(len(proven), "culprit is", "culprits are"), words.Some(proven, 4))
	case len(r.Culprits) > 0 && r.lacksGPU():
		return "The likely culprit is " + r.Culprits[0].label() + ". " + noGPU
	case len(r.Culprits) > 0:
		return "The likely culprit is " + r.Culprits[0].label() + "."
	case r.lacksGPU():
		return noGPU
	case r.Log.isUnexplained():
		return "The program stopped with an error that archscan does not know. The warning below is not fatal by itself."
	case r.Log.isHarmless():
		return "Nothing here is fatal by itself: the program falls back to other code."
	case r.Log.isForeign():
		return r.Log.Foreign() + "."
	case r.Judged == nil && r.clearsTorch():
		return "The likely culprit is an extension of PyTorch, and not PyTorch itself."
	case r.Judged != nil && r.ExitCode() != 0:
		return "No culprit was found, but not everything could be read or judged."
	case r.Judged != nil && len(command.Unintended(r.Judged.CPUBuilds)) > 0:
		return "No culprit was found, but " + command.CPUClause(command.Unintended(r.Judged.CPUBuilds), false) + "."
	case r.Judged != nil && r.Log.Needs(Check):
		return "No culprit was found: all the code that the report leads to can run on this GPU. " +
			"The failure may be from another GPU or driver, or from kernels that are compiled at run time."
	case r.Judged != nil && r.Log.has(Loader) && len(r.Faults) == 0:
		return "No culprit was found: the environment's files link as they should. The program may have run with other settings."
	case r.Log.has(NoGPU):
		return "The program cannot use the GPU at all, so no kernel was tried."
	case !r.Log.BlamesArchitectures():
		return "The architectures that the packages were built for are not to blame."
	case isCertain && r.Log.BuiltFor != "":
		return "Architectures are to blame: the code was built for " + r.Log.BuiltFor + "."
	case isCertain:
		return "Architectures are to blame, but nothing in the report points at a package."
	}
	return "Architectures may be to blame, but nothing in the report points at a package."
}

// clues say how a report points at a package, with the evidence in the place of the braces.
var clues = map[Clue]string{
	OwnMessage:     "the message is its own",
	SourceFile:     "the error names its source file {}",
	NativeFrame:    "its library {} is in the stack",
	PythonFrame:    "the traceback passes through its {}",
	CheckoutFolder: "the error is in {}, which is probably its source",
	Caller:         "the traceback is in {}, which has no GPU code and depends on it",
	OwnWords:       `the words "{}" are its own`,
	OuterFrame:     "the trace passes through its {}, though the fault may lie in a package that it calls",
	LogTag:         "it wrote to the log, as {}",
	Named:          "the report names it, and has no trace that leads elsewhere",
	Dependency:     "the trace passes through {}, which depends on it",
	Beneath:        "it is one of the GPU libraries that the report lists",
	Dropped:        "the error is its own, and {} is the last to support this GPU",
	Subject:        "the error is about it",
	Misfit:         "it was not built for the installed {}",
	Unloadable:     "it would not load in this environment",
	LoadedWrongly:  "the environment loads the wrong copy of this library",
}

func why(lead Lead) string {
	if lead.Clue == OwnWords && lead.Evidence == "" {
		return clues[OwnMessage]
	}
	return strings.Replace(clues[lead.Clue], "{}", lead.Evidence, 1)
}

func (r *Result) describeLikely(lead Lead) *render.Block {
	f := neutralBlock("LIKELY", lead.label())
	f.Add("Why", why(lead))
	if lead == r.Culprits[0].Lead {
		f.Add("Built for", r.Log.BuiltFor)
	}
	if lead.Clue == Subject || lead.Clue == Misfit {
		f.Add("Lacks", r.Log.lack())
	}
	canProve := r.Fetched == nil && !r.Local.HasFiles() && len(r.Machine.Targets) > 0 && r.Log.Needs(Check)
	if canProve && r.Log.CanFetch(lead.Name) && lead == r.Culprits[0].Lead {
		f.Add("Proof", "add --fetch to have this build downloaded and read")
	}
	return f
}

// problems leaves out the packages that could not be fetched once another is proven: old reports list many that are gone.
func (r *Result) problems() (problems []gate.Problem) {
	if r.Judged != nil {
		problems = slices.Clone(r.Judged.Problems)
	}
	if r.Fetched == nil || r.HasProof() {
		return problems
	}
	add := func(name, label, message, hint string) {
		problem := inventory.Problem{Path: label, Package: name, Message: message, Hint: hint}
		problems = append(problems, gate.Problem{Problem: problem})
	}
	for _, name := range r.Fetched.Unlisted {
		add(name, name, "not fetched: the report does not give its version", "ask for the output of `pip list` or `conda list`")
	}
	for _, missing := range r.Fetched.Missing {
		add(missing.Name, missing.Label(), "not fetched: "+missing.Reason, whereToFind(missing.Listed))
	}
	return problems
}

func whereToFind(pkg Listed) string {
	switch local := pkg.LocalVersion(); {
	case pkg.Build != "":
		return "if another channel has this build, give it with --channel"
	case local == "":
		return "if another index has this build, give it with --extra-index-url"
	case strings.HasPrefix(local, "cu") || strings.HasPrefix(local, "rocm") || local == "cpu":
		return fmt.Sprintf("a +%s build is on its project's own index; give that with --extra-index-url. "+
			"The address of PyTorch's ends in /whl/%[1]s", local)
	default:
		return "a +" + local + " build was made from source, or is on its project's own index; give that with --extra-index-url"
	}
}

func (r *Result) notes() []string {
	notes := slices.Clone(r.Machine.Problems)
	if len(r.Unrelated) > 0 {
		notes = append(notes, fmt.Sprintf("Apart from this error, %s cannot run on this GPU; `archscan check` says why.",
			words.Some(r.Unrelated, 4)))
	}
	if r.Judged == nil && len(r.Machine.Targets) == 0 && r.Log.has(NoCode) {
		notes = append(notes, r.Log.askForGPU())
	}
	if r.Fetched == nil {
		return notes
	}
	for _, read := range r.Fetched.Read {
		if read.InProse {
			notes = append(notes, "The report does not tell which build of "+read.Label()+" it is, so the index's was read.")
		}
	}
	if missing := len(r.Fetched.Missing); missing > 0 && r.HasProof() {
		notes = append(notes, words.Count(missing, "other suspect")+" could not be fetched.")
	}
	switch {
	case len(r.Machine.Targets) == 0 || len(r.Fetched.Read)+len(r.Fetched.Missing)+len(r.Fetched.Unlisted) > 0:
	case r.Log.program().Name != "":
		notes = append(notes, "Nothing was read: no index has this build of the program, so ask for the output of `archscan check`.")
	default:
		notes = append(notes, "Nothing was read; ask for the output of `pip list` or `conda list`.")
	}
	return notes
}

func (l *Log) askForGPU() string {
	const question = "The report does not name the GPU. Add the output of %s, or give --gpu, to learn which build it needs"
	if !slices.ContainsFunc(l.Errors, func(d Diagnosis) bool { return d.Vendor == amd }) {
		return fmt.Sprintf(question+".", "nvidia-smi")
	}
	if l.isWindows() {
		return fmt.Sprintf(question+".", "hipInfo")
	}
	return fmt.Sprintf(question+", and which value of %s lets it run this one, if any.", "rocminfo", advice.OverrideVariable)
}
