package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/command/trial"
	"github.com/archscan/archscan/internal/gate/policy"
	"github.com/archscan/archscan/internal/text/hinted"
)

// searchFlags are what find and fix share: what counts as running, and how far to look.
type searchFlags struct {
	targets     targetFlags
	gate        policy.Settings
	limit       int
	maxDownload sizeFlag
	readAll     bool
}

func (f *searchFlags) add(command *cobra.Command) {
	f.maxDownload = 15e9
	f.targets.add(command)
	addChoice(command, &f.gate.FailOn, "fail-on", "mildest status that rules a version out", policy.Thresholds...)
	flags := command.Flags()
	flags.StringArrayVar(&f.gate.Ignore, "ignore", nil, "do not count packages that match `PATTERN`")
	flags.IntVar(&f.limit, "limit", 25, "try at most `N` versions of a package")
	flags.Var(&f.maxDownload, "max-download", "download at most `SIZE`")
	flags.BoolVar(&f.readAll, "read-all", false, "pass over no version unread; find never does")
}

func (f *searchFlags) rules(ctx context.Context, process *Process) (trial.Rules, error) {
	rules := trial.Rules{MaxVersions: f.limit, MaxBytes: int64(f.maxDownload)}
	if f.limit < 1 {
		return rules, errors.New("--limit must be at least 1")
	}
	var err error
	if rules.Policy, err = f.gate.Policy(nil); err != nil {
		return rules, err
	}
	machine, err := f.targets.resolve(ctx, process)
	switch {
	case err != nil:
		return rules, err
	case len(machine.Problems) > 0:
		return rules, hinted.Wrap(errors.New(strings.Join(machine.Problems, "\n")), "name the GPU with --gpu")
	case len(machine.Targets) == 0:
		return rules, hinted.New("no GPU was found, and none was named", "name one with --gpu, such as --gpu gtx1050")
	}
	rules.Targets = machine.Targets
	return rules, nil
}
