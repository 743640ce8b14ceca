// Package cli has archscan's commands. Streams and the environment come in as parameters.
package cli

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/version"
)

// Process is what a run may use of the outside world.
type Process struct {
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Getenv         func(string) string
	// Tune, unless nil, is called before a scan, to fit the runtime to it. workers is 0 for the default.
	// A deep scan keeps every module, and so can need much memory.
	Tune func(workers int, deep bool)
	// Changing, unless nil, is held while the user's files are half changed. An interrupt must not end the program then.
	Changing sync.Locker
}

// Run runs one command line and returns its exit code.
func Run(ctx context.Context, args []string, process Process) int {
	root := newRoot(&process)
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args if this is nil
	command, err := root.ExecuteContextC(ctx)
	if ctx.Err() != nil {
		err = errors.New("interrupted")
	}
	return process.exitCode(command, err)
}

func newRoot(process *Process) *cobra.Command {
	root := &cobra.Command{
		Use:   "archscan",
		Short: "Predict whether CUDA code will run on a GPU",
		Long: `archscan predicts CUDA's "no kernel image is available for execution on the
device" before anything runs. It reads the SASS and PTX inside libraries,
packages and environments, and compares them with a GPU and its driver.
It does the same for ROCm's code and AMD's GPUs.

Exit codes: 0 passed, 1 a finding at or above the threshold, 2 no answer.`,
		Example: `  archscan check                       # this environment, this machine
  archscan check dist/*.whl --gpu t4,a100,h100
  archscan list libfoo.so              # what is inside?`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(process.Stdin)
	root.SetOut(process.Stdout)
	root.SetErr(process.Stderr)
	root.Flags().Bool("version", false, "print the version") // without cobra's -v, which means verbose elsewhere
	root.SetVersionTemplate("archscan {{.Version}}\n")
	root.SetUsageFunc(writeUsage)
	root.AddCommand(
		newCheck(process),
		newList(process),
		newDiff(process),
		newPolicy(process),
		newFind(process),
		newFix(process),
		newEdit(),
		newGPUs(process),
		newDoctor(process),
		newExplain(process),
		newCache(process),
		newCompletion(process),
		newMan(process),
	)
	addHelpAll(root)
	return root
}
