package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/compat"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/host/gpu"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/words"
)

func init() { commands = append(commands, newGPUs) }

type gpusCommand struct {
	targets targetFlags
	output  outputFlags
}

func newGPUs(process *Process) *cobra.Command {
	var c gpusCommand
	command := &cobra.Command{
		Use:   "gpus [NAME...]",
		Short: "Show this machine's GPUs, or what a name means",
		Long: `Show this machine's GPUs and driver. Given a GPU's name, a compute capability or
a cloud instance type, show what that means instead.

Save the JSON form to check against this machine elsewhere, with --machine.`,
		Example: `  archscan gpus
  archscan gpus "RTX 4090" g4dn
  archscan gpus --format json > node1.json
  archscan gpus --machine nvidia-smi.txt`,
		ValidArgsFunction: completeGPUs,
		RunE:              func(command *cobra.Command, args []string) error { return c.run(command, process, args) },
	}
	c.targets.add(command)
	c.output.add(command, report.Text, report.JSON)
	return command
}

func (c *gpusCommand) run(command *cobra.Command, process *Process, args []string) error {
	c.targets.gpus = append(joinName(args), c.targets.gpus...)
	machine, err := c.targets.resolve(command.Context(), process)
	if err != nil {
		return err
	}
	if len(machine.Targets) == 0 {
		reasons := strings.Join(append(machine.Problems, machine.Notes...), "\n")
		return hinted.Wrap(errors.New("no GPU found: "+reasons), "to look one up, give its name: `archscan gpus \"RTX 4090\"`")
	}
	err = c.output.write(process, func(w io.Writer, style report.Style) error {
		if c.output.format == report.JSON {
			return report.WriteJSON(w, machine.Document())
		}
		return printGPUs(report.NewPrinter(w, style), machine)
	})
	if err != nil {
		return err
	}
	return outcome(false, len(machine.Problems) > 0)
}

// joinName puts a name that was typed without quotes, such as RTX 4090, together again.
func joinName(args []string) []string {
	for _, arg := range args {
		if _, err := arch.ParseTargets(arg, ""); err != nil {
			if whole := strings.Join(args, " "); isCatalogueName(whole) {
				return []string{whole}
			}
		}
	}
	return args
}

// isCatalogueName is false for text that only has a name in it, such as "t4 nonesuch".
func isCatalogueName(text string) bool {
	found, err := arch.LookupGPU(text)
	if nameErr, ok := errors.AsType[*arch.NameError](err); ok {
		return nameErr.Ambiguous
	}
	name := strings.ToLower("NVIDIA GeForce Tesla " + found.Name)
	for word := range strings.FieldsSeq(strings.ToLower(text)) {
		if !strings.Contains(name, word) {
			return false
		}
	}
	return true
}

func printGPUs(p *report.Printer, machine gpu.Machine) error {
	const mostDescribed = 4
	if len(machine.Targets) <= mostDescribed {
		for _, target := range machine.Targets {
			p.Gap()
			p.Fields(describeGPU(target))
		}
	} else {
		var rows [][]string
		for _, target := range machine.Targets {
			info, _ := target.Capability.Info()
			rows = append(rows, []string{info.Generation, target.String() + inMachines(target)})
		}
		p.Columns(0, rows)
	}
	for _, problem := range machine.Problems {
		p.Block(finding.Finding{Status: compat.Unknown, Label: "ERROR", Summary: problem})
	}
	p.Notes(machine.Notes)
	return p.Flush()
}

func inMachines(target arch.Target) string {
	if len(target.Machines) == 0 {
		return ""
	}
	return ", in " + words.Some(target.Machines, 3)
}

func describeGPU(target arch.Target) []finding.Detail {
	var lines finding.Finding
	withoutDriver := target
	withoutDriver.Driver = arch.Driver{}
	info, known := target.Capability.Info()
	generation := ""
	if known {
		generation = " (" + info.Generation + ")"
	}
	lines.Add("GPU", withoutDriver.String()+generation+inMachines(target))
	if target.Name == target.Capability.String() {
		lines.Add("Example", info.Example)
	}
	if !target.IsZero() {
		lines.Add("Driver", target.Driver.String())
	}
	lines.Add("Runs", runnableImages(target))
	if known {
		lines.Add("Support", supportSpan(info))
	} else {
		lines.Add("Support", "this capability is not in archscan's tables, so the usual rules are assumed")
	}
	return lines.Details
}

// runnableImages lists the plain architectures whose machine code the GPU takes.
func runnableImages(target arch.Target) string {
	own := arch.Image{Kind: arch.SASS, Arch: target.Capability}
	cuda, _, _ := target.Limits()
	var images []string
	for _, info := range arch.Capabilities() {
		image := arch.Image{Kind: arch.SASS, Arch: info.Capability}
		if image != own && image.Fits(target.Capability, cuda) == arch.Yes {
			images = append(images, image.String())
		}
	}
	return fmt.Sprintf("%s, or PTX for compute_%d or older", strings.Join(append(images, own.String()), " "), target.Capability.Number())
}

func supportSpan(info arch.CapabilityInfo) string {
	text := "CUDA " + info.FirstCUDA.String() + " and later can build for it"
	if info.LastCUDA > 0 {
		text = fmt.Sprintf("CUDA %s to %d.x can build for it", info.FirstCUDA, info.LastCUDA)
	}
	if info.LastDriver > 0 {
		text += fmt.Sprintf("; its last driver branch is %d", info.LastDriver)
	}
	return text
}
