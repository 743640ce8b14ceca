package explain

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/internal/vendors"
)

// commands returns what to run on the machine that the log is from.
func (r *Result) commands() (commands []string) {
	if r.HasProof() || r.Local.HasFiles() && len(r.Local.Missing) == 0 || r.Log.isForeign() {
		return nil
	}
	// doctor takes only an environment, and check follows a program's links.
	followsProgram := r.Log.has(Loader) && r.programToCheck() != ""
	if r.Log.Needs(Check) || followsProgram {
		commands = append(commands, commandLine(Check, r.inputs())+r.targetFlags())
	}
	if r.Log.Needs(Doctor) && !followsProgram {
		commands = append(commands, commandLine(Doctor, lists.Map(r.Local.Missing[:min(len(r.Local.Missing), 1)], r.Log.argument)))
	}
	return commands
}

// whereToRun says what a command needs that has no input.
func (r *Result) whereToRun() string {
	switch {
	case r.Log.Needs(Check) && slices.ContainsFunc(r.inputs(), func(input string) bool { return strings.Contains(input, "$env:") }):
		return "in PowerShell"
	case !r.Log.Needs(Check) || len(r.inputs()) > 0:
		return ""
	case r.Log.usesPython():
		return "with the program's Python environment active"
	}
	return "with the program's Python environment active, or else with the program's path added"
}

// inputs lists what to check, as a shell takes it: the log's environments, or else its program, or else its libraries.
func (r *Result) inputs() []string {
	const mostNamed = 4
	if len(r.Local.Missing) > 0 {
		return lists.Map(r.Local.Missing, r.Log.argument)
	}
	files := slices.DeleteFunc(slices.Clone(r.Log.Libraries), func(file string) bool {
		return !strings.Contains(file, "/") || isSystemLibrary(file)
	})
	if program := r.programToCheck(); program != "" && (len(files) == 0 || r.Log.has(Loader)) {
		return []string{program}
	}
	return lists.Map(files[:min(len(files), mostNamed)], r.Log.argument)
}

// programToCheck is a program without Python, as a shell takes it, or "".
func (r *Result) programToCheck() string {
	if r.Log.usesPython() {
		return ""
	}
	known := r.Log.program()
	typed := r.Log.facts.last("program")
	switch {
	case strings.Contains(typed, "/"):
		return words.ShellQuote(typed)
	case typed != "":
		return `"$(command -v ` + words.ShellQuote(path.Clean("./"+typed)) + `)"`
	case known.Rebuild != "" && r.Log.checkoutOf(known.Name) != "":
		return r.Log.argument(r.Log.checkoutOf(known.Name))
	case r.Log.isWindows():
		return known.WindowsProgram
	}
	return known.Program
}

// checkoutOf returns the folder in a user's home in which a project was built, or "". Any other may be on the builder's machine.
func (l *Log) checkoutOf(name string) string {
	for _, lead := range l.Leads {
		before, _, found := strings.Cut(lead.Evidence, "/"+name+"/")
		if found && strings.HasPrefix(before, "/home/") && !strings.HasPrefix(before, "/home/runner/") {
			return before + "/" + name
		}
	}
	return ""
}

// program returns the row of the program without Python that the report points at, or a blank one.
func (l *Log) program() *knownPackage {
	lead, _ := lists.Find(l.Leads, func(lead Lead) bool { return !isVendors(lead.Name) })
	if !isProgram(lead.Name) {
		return &knownPackage{}
	}
	return lookupPackage(lead.Name)
}

// isVendors reports whether a lead is to one of a vendor's libraries.
func isVendors(name string) bool {
	return packageOrBlank(name).Vendors || vendors.LibraryNamed("lib"+strings.TrimPrefix(name, "lib")+".so").Origin != vendors.Other
}

func isProgram(name string) bool { return packageOrBlank(name).Program != "" }

func packageOrBlank(name string) *knownPackage { return cmp.Or(lookupPackage(name), &knownPackage{}) }

func (l *Log) usesTorch() bool {
	return slices.ContainsFunc(l.Leads, func(lead Lead) bool { return isTorch(lead.Name) && lead.Clue != Named })
}

// extendsTorch goes by the table, and for a package that it lacks, by whether the trace passes through PyTorch.
func (l *Log) extendsTorch(name string) bool {
	if pkg := lookupPackage(name); pkg != nil {
		return slices.Contains(knownPackages().extensions, pkg.Name)
	}
	return l.usesTorch() || name == "" && l.torch().Version != ""
}

func (l *Log) usesPython() bool {
	return len(l.Environments()) > 0 || l.usesTorch() || (l.torch().Version != "" || len(l.rows) > 0 || l.Python != "") && l.program().Name == ""
}

// argument quotes a path for the shell of the log's machine. Windows' own knows only double quotes.
func (l *Log) argument(file string) string {
	file = path.Clean(file)
	if strings.HasPrefix(file, "-") {
		file = "./" + file
	}
	quoted := words.ShellQuote(file)
	if l.isWindows() && quoted != file && !strings.ContainsAny(file, "\"$`%!“”„") {
		return `"` + file + `"`
	}
	return quoted
}

func commandLine(tool Tool, arguments []string) string {
	return strings.Join(slices.Concat([]string{"archscan", string(tool)}, arguments), " ")
}

// targetFlags lets the command work on a login node too, which has the files but not the GPU.
// Of several GPUs that are merely named, some may be on other machines, so there the command finds its own.
func (r *Result) targetFlags() string {
	targets := r.Machine.Targets
	if len(targets) == 0 || len(targets) > 1 && r.Origin == FromLog && r.Log.areMerelyNamed {
		return ""
	}
	// Under a safe override, the code that counts is the other processor's.
	return " " + finding.GPUFlags(lists.Map(targets, func(t arch.Target) arch.Target {
		if t.Override != "" && vendors.CanPoseAs(t.GFX, t.Override) == arch.Yes {
			t.GFX = t.Override
		}
		return t
	}))
}
