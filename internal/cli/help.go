package cli

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroups are the headings under which help shows the flags. A flag is in the first group that has it, by
// itself or after its command's name. Any other is in the last.
var flagGroups = []struct {
	heading string
	flags   []string
}{
	{"Inputs", []string{"name", "pip", "conda", "all-envs", "package", "shard", "fetch"}},
	{"GPUs", []string{"gpu", "driver", "machine"}},
	{"What passes", []string{
		"require", "min-arch", "exact", "allow", "allow-empty", "max-size", "fail-on", "ignore", "policy", "no-policy",
	}},
	{"Search", []string{"limit", "max-download", "read-all"}},
	{"Making the change", []string{"apply", "yes"}},
	{"Output", []string{"format", "output", "report", "verbose", "quiet", "modules", "list kernels", "filter", "sizes"}},
	{"Plans and images", []string{"environment", "extra", "platform", "python", "solver", "channel", "index-url", "extra-index-url"}},
	{"Scanning", []string{"jobs", "offline", "no-cache", "timeout", "kernels"}},
	{"Other flags", nil},
}

// commonFlags has what the short help shows of each command that has many flags.
var commonFlags = map[string][]string{
	"check":   {"name", "pip", "conda", "gpu", "driver", "machine", "require", "fail-on", "ignore", "format", "output", "verbose"},
	"list":    {"name", "pip", "conda", "format", "output", "modules", "kernels", "filter", "sizes"},
	"diff":    {"gpu", "driver", "machine", "fail-on", "ignore", "format", "output", "kernels"},
	"policy":  {"name", "pip", "conda"},
	"find":    {"pip", "conda", "gpu", "driver", "machine", "fail-on", "format", "platform", "python", "channel", "index-url"},
	"fix":     {"apply", "yes", "name", "pip", "conda", "gpu", "driver", "machine", "fail-on", "ignore", "format", "channel", "index-url"},
	"explain": {"fetch", "gpu", "driver", "machine", "format", "output"},
}

const helpAll = "help-all"

// addHelpAll lets a command and all below it take --help-all. It is shown only where it adds something.
func addHelpAll(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolFunc(helpAll, "show the help with every flag", func(value string) error { return flags.Set("help", value) })
	flags.Lookup(helpAll).Hidden = commonFlags[command.Name()] == nil
	for _, child := range command.Commands() {
		child.Flags().SortFlags = false // help has them in the order in which they were added
		addHelpAll(child)
	}
}

// isShort reports whether the help that was asked for leaves flags out.
func isShort(command *cobra.Command) bool {
	return commonFlags[command.Name()] != nil && !command.Flags().Changed(helpAll)
}

// writeUsage replaces cobra's, to show the flags in groups and in 80 columns.
func writeUsage(command *cobra.Command) error {
	out := bufio.NewWriter(command.OutOrStderr())
	fmt.Fprintln(out, "Usage:")
	if command.Runnable() {
		fmt.Fprintf(out, "  %s\n", command.UseLine())
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(out, "  %s COMMAND\n", command.CommandPath())
	}
	if command.HasExample() {
		fmt.Fprintf(out, "\nExamples:\n%s\n", command.Example)
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintln(out, "\nCommands:")
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			fmt.Fprintf(out, "  %-*s %s\n", child.NamePadding(), child.Name(), child.Short)
		}
	}
	for i, group := range flagGroups {
		if flags := flagsOf(command, i); flags.HasAvailableFlags() {
			fmt.Fprintf(out, "\n%s:\n%s", group.heading, flags.FlagUsagesWrapped(80))
		}
	}
	if isShort(command) {
		fmt.Fprintf(out, "\nThese are the common flags. `%s --%s` shows them all.\n", command.CommandPath(), helpAll)
	}
	if command.HasAvailableSubCommands() {
		fmt.Fprintf(out, "\n`%s COMMAND --help` says more about a command.\n", command.CommandPath())
	}
	return out.Flush()
}

func flagsOf(command *cobra.Command, group int) *pflag.FlagSet {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	command.Flags().VisitAll(func(flag *pflag.Flag) {
		shown := !isShort(command) || slices.Contains(commonFlags[command.Name()], flag.Name)
		if shown && groupOf(command, flag.Name) == group {
			flags.AddFlag(flag)
		}
	})
	return flags
}

func groupOf(command *cobra.Command, flag string) int {
	for i, group := range flagGroups {
		if slices.Contains(group.flags, flag) || slices.Contains(group.flags, command.Name()+" "+flag) {
			return i
		}
	}
	return len(flagGroups) - 1
}
