package cli

import (
	"os"
	"slices"
	"strings"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/inventory"
)

// asked spells out what the check was given, for the commands that its report suggests.
func (c *checkCommand) asked(inv *inventory.Inventory, inputs []string) gate.Asked {
	o := c.scan
	asked := gate.Asked{
		Inputs: map[string]string{}, HasPlatform: o.Platform != "", HasDriver: c.targets.driver != "",
		Options: trial.CommandLine(
			withFlag("--platform", o.Platform), withFlag("--python", o.Python), withFlag("--solver", o.Solvers...),
			withFlag("--channel", o.Channels...), withFlag("--index-url", o.Index), withFlag("--extra-index-url", o.ExtraIndexes...)),
		Ignored: trial.CommandLine(withFlag("--ignore", c.gate.Ignore...)),
	}
	specs := slices.Concat(withFlag("--conda", o.Conda...), withFlag("--pip", o.Pip...))
	parts := slices.Concat(withFlag("--environment", o.Environment), withFlag("--extra", o.Extras...))
	for _, source := range inv.Sources {
		switch isOnly := len(inv.Sources) == 1 && len(o.CondaEnvironments) == 0; {
		case source.Kind != inventory.Plan || source.Saved:
		case isOnly && len(inputs) == 0 && len(specs) > 0:
			asked.Inputs[source.Name] = trial.CommandLine(specs)
		case isLastingFile(source.Name):
			asked.Inputs[source.Name] = trial.CommandLine([]string{source.Name}, parts)
		}
	}
	return asked
}

// withFlag puts a flag before each value that is not empty.
func withFlag(flag string, values ...string) (args []string) {
	for _, value := range values {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	return args
}

func isLastingFile(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(name, "-")
}
