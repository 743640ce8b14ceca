package explain

import (
	"path"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/advice"
	"github.com/archscan/archscan/internal/command/finding"
	"github.com/archscan/archscan/internal/lists"
	"github.com/archscan/archscan/internal/text/words"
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
		commands = append(commands, commandLine(Doctor, r.Log.arguments(r.Local.Missing[:min(len(r.Local.Missing), 1)]...)))
	}
	return commands
}

// whereToRun says what a command needs that has no input.
func (r *Result) whereToRun() string {
	switch {
	case r.Log.Needs(Check) && slices.ContainsFunc(r.inputs(), func(input string) bool { return strings.Contains(input, "$env:") }):
		return "in PowerShell"
	case r.Log.Needs(Check) && slices.Equal(r.inputs(), []string{r.Log.program().WindowsProgram}):
		return "in the program's folder"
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
		return r.Log.arguments(r.Local.Missing...)
	}
	files := slices.DeleteFunc(slices.Clone(r.Log.Libraries), func(file string) bool {
		return !strings.Contains(file, "/") || isSystemLibrary(file)
	})
	if program := r.programToCheck(); program != "" && (len(files) == 0 || r.Log.has(Loader)) {
		return []string{program}
	}
	return r.Log.arguments(files[:min(len(files), mostNamed)]...)
}

// programToCheck is a program without Python, as a shell takes it, or "".
func (r *Result) programToCheck() string {
	if r.Log.usesPython() {
		return ""
	}
	known := r.Log.program()
	typed := asPath(r.Log.facts.last("program"))
	switch {
	case strings.Contains(typed, "/"):
		return words.ShellQuote(typed)
	case typed != "":
		return `"$(command -v ` + words.ShellQuote(typed) + `)"`
	case known.Rebuild != "" && r.Log.checkoutOf(known.Name) != "":
		return strings.Join(r.Log.arguments(r.Log.checkoutOf(known.Name)), "")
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

func (l *Log) usesPython() bool {
	return len(l.Environments()) > 0 || l.usesTorch() || (l.torch().Version != "" || len(l.rows) > 0 || l.Python != "") && l.program().Name == ""
}

// arguments quotes paths for the shell of the log's machine. Windows' two shells share only double quotes,
// so a path that those do not keep as text is left out.
func (l *Log) arguments(files ...string) (quoted []string) {
	for _, file := range files {
		file = asPath(path.Clean(file))
		switch {
		case !l.isWindows() || words.ShellQuote(file) == file:
			quoted = append(quoted, words.ShellQuote(file))
		case !strings.ContainsAny(file, "\"$`%!“”„"):
			quoted = append(quoted, `"`+file+`"`)
		}
	}
	return quoted
}

// asPath keeps a file from passing for an option.
func asPath(file string) string {
	if strings.HasPrefix(file, "-") {
		return "./" + file
	}
	return file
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
	return " " + finding.GPUFlags(lists.Map(targets, advice.AsPosed))
}
