package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/source/local"
	"github.com/archscan/archscan/internal/text/words"
	"github.com/archscan/archscan/inventory"
)

func init() { commands = append(commands, newList) }

type listCommand struct {
	inputs           inputFlags
	output           outputFlags
	modules, kernels bool
	filter           string
}

func newList(process *Process) *cobra.Command {
	var l listCommand
	command := &cobra.Command{
		Use:   "list [INPUT...]",
		Short: "Show the GPU code inside files, packages or an environment",
		Long: `List shows which architectures each file was built for. It needs no GPU.
Its JSON is an inventory, which check and diff accept in place of the input.

` + inputsHelp,
		Example: `  archscan list libfoo.so
  archscan list torch-2.8.0-*.whl --filter flash_fwd
  archscan list -n rapids --format json -o rapids.json`,
		RunE: func(command *cobra.Command, args []string) error { return l.run(command, process, args) },
	}
	l.inputs.add(command)
	l.output.add(command, report.Text, report.JSON)
	command.Flags().BoolVar(&l.modules, "modules", false, "show each module and its images")
	command.Flags().BoolVar(&l.kernels, "kernels", false, "show each module's kernels too (slower)")
	command.Flags().StringVar(&l.filter, "filter", "", "show only the kernels whose name, file or package contains `TEXT`")
	return command
}

func (l *listCommand) run(command *cobra.Command, process *Process, args []string) error {
	detail := local.Groups
	switch {
	case l.kernels || l.filter != "":
		detail = local.Kernels
	case l.modules:
		detail = local.Modules
	}
	s, err := l.inputs.open(process, detail, nil)
	if err != nil {
		return err
	}
	inv, err := l.inputs.scan(command.Context(), s, args)
	if s.close(); err != nil {
		return err
	}
	if l.filter != "" {
		keepMatching(inv, l.filter)
	}
	err = l.output.write(process, func(w io.Writer, style report.Style) error {
		if l.output.format == report.JSON {
			return report.WriteJSON(w, inventory.Document{Schema: inventory.Schema, Filter: l.filter, Inventory: inv})
		}
		return report.WriteList(w, inv, l.filter, style)
	})
	if err != nil {
		return err
	}
	return outcome(false, len(inv.Problems) > 0)
}

// keepMatching drops the kernels that the filter does not name, and what is then left without any.
func keepMatching(inv *inventory.Inventory, filter string) {
	filter = strings.ToLower(filter)
	matches := func(name string) bool { return strings.Contains(strings.ToLower(name), filter) }
	for i := range inv.Packages {
		pkg := &inv.Packages[i]
		var kept []inventory.File
		for _, file := range pkg.Files {
			if !file.Named && (matches(pkg.Name) || matches(file.Path)) {
				kept = append(kept, file)
				continue
			}
			for j := range file.Modules {
				file.Modules[j].Kernels = slices.DeleteFunc(file.Modules[j].Kernels, func(name string) bool {
					return !matches(name) && !matches(words.Kernel(name))
				})
			}
			if file.Modules = slices.DeleteFunc(file.Modules, func(m inventory.Module) bool { return len(m.Kernels) == 0 }); len(file.Modules) > 0 {
				kept = append(kept, file)
			}
		}
		pkg.Files = kept
	}
	inv.Finish()
}

const inputsHelp = `An INPUT is recognised by its content: a library, program or static archive; a
.fatbin, .cubin or .ptx; a wheel, conda package or other archive; a folder or an
environment; a lock file, install plan or requirements file; a container image;
a URL; a saved inventory; or - for standard input. With no input, archscan takes
the active venv or conda environment.`
