package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/hinted"
)

// reportsFlag is --report. Each use names a further output of the same scan.
type reportsFlag struct {
	main    *outputFlags
	formats []report.Format
}

func (r reportsFlag) String() string { return "" }
func (r reportsFlag) Type() string   { return "stringArray" }

func (r reportsFlag) Set(text string) error {
	name, file, _ := strings.Cut(text, "=")
	if file == "" {
		return errors.New("use FORMAT=FILE, such as junit=archscan.xml")
	}
	further := outputFlags{file: file}
	if err := (choice[report.Format]{&further.format, r.formats}).Set(name); err != nil {
		return err
	}
	r.main.further = append(r.main.further, further)
	return nil
}

// addReports adds --report to a command that has the formats of CI systems.
func (f *outputFlags) addReports(command *cobra.Command, formats ...report.Format) {
	inGroup(command, outputGroup, func(flags *pflag.FlagSet) {
		flags.Var(reportsFlag{f, formats}, "report", "also write `FORMAT=FILE` from the same scan; repeatable")
	})
	earlier := command.PreRunE
	command.PreRunE = func(command *cobra.Command, args []string) error {
		if err := f.checkPlaces(); err != nil || earlier == nil {
			return err
		}
		return earlier(command, args)
	}
}

// checkPlaces refuses two reports for one place, before a long scan whose result one of them would lose.
func (f *outputFlags) checkPlaces() error {
	taken := map[string]bool{}
	for _, output := range append([]outputFlags{*f}, f.further...) {
		place := "standard output"
		if output.file != "" && output.file != "-" {
			place, _ = filepath.Abs(output.file) // If this fails, so will the write.
		}
		if taken[place] {
			return hinted.Wrap(fmt.Errorf("two reports would go to %s", place), "give each --report a file of its own")
		}
		taken[place] = true
	}
	return nil
}

// writeAll writes every report that it can, and returns the failures.
func (f *outputFlags) writeAll(process *Process, r *report.Report) error {
	failures := []error{f.write(process, r)}
	whole := *r
	whole.Quiet = false
	for _, further := range f.further {
		failures = append(failures, further.write(process, &whole))
	}
	return errors.Join(failures...)
}
