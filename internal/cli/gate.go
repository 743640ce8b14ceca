package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/arch"
	"github.com/archscan/archscan/internal/finding"
	"github.com/archscan/archscan/internal/gate"
	"github.com/archscan/archscan/internal/policy"
	"github.com/archscan/archscan/internal/report"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/inventory"
)

// policyFlags are --policy, --no-policy and --ignore, and what they lead to once loaded.
type policyFlags struct {
	file     string
	disabled bool
	ignore   []string

	policy  *policy.Policy
	waivers policy.Waivers
}

func (f *policyFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.Var((*nonEmpty)(&f.file), "policy", "read settings and waivers from `FILE` (default: archscan.toml or pyproject.toml)")
	flags.BoolVar(&f.disabled, "no-policy", false, "read no policy file")
	flags.StringArrayVar(&f.ignore, "ignore", nil, "waive the findings on a package or file that matches `PATTERN`")
	command.MarkFlagsMutuallyExclusive("policy", "no-policy")
}

func (f *policyFlags) load() (err error) {
	switch {
	case f.file != "":
		f.policy, err = policy.Load(f.file)
	case !f.disabled:
		f.policy, err = policy.Find(".")
	}
	if err != nil {
		return hinted.Wrap(err, "correct the policy file, or run with --no-policy")
	}
	if f.policy != nil {
		f.waivers = f.policy.Waivers
	}
	for _, list := range f.ignore {
		patterns := []string{list}
		if !strings.Contains(list, "{") { // where a comma is part of the pattern
			patterns = strings.Split(list, ",")
		}
		for _, pattern := range patterns {
			waiver, err := policy.Ignore(strings.TrimSpace(pattern))
			if err != nil {
				return fmt.Errorf("--ignore: %w", err)
			}
			f.waivers = append(f.waivers, waiver)
		}
	}
	return nil
}

// header names the policy in a report, since one that was found unasked changes the answer.
func (f *policyFlags) header() []finding.Detail {
	if f.policy == nil {
		return nil
	}
	return []finding.Detail{{Label: "Policy", Text: f.policy.Path}}
}

// problems returns an inventory's problems with their waivers.
func (f *policyFlags) problems(inv *inventory.Inventory) []report.Problem {
	problems := report.Problems(inv)
	for i := range problems {
		problems[i].Waived = f.waivers.Problem(inv, problems[i].Problem)
	}
	return problems
}

// apply sets the flags that the command line left alone from the policy. Naming any target there
// replaces all of the policy's.
func (f *policyFlags) apply(command *cobra.Command) error {
	p, flags := f.policy, command.Flags()
	if p == nil {
		return nil
	}
	// A key that is there but empty stays, to be refused: it must not turn a gate off.
	whole := func(list policy.List) []string {
		if list == nil {
			return nil
		}
		return []string{list.String()}
	}
	ifSet := func(value string) []string {
		return slices.DeleteFunc([]string{value}, func(v string) bool { return v == "" || v == "false" })
	}
	namesTargets := flags.Changed("gpu") || flags.Changed("machine")
	for _, setting := range []struct {
		key      string
		values   []string
		validate func(string) error
	}{
		{"require", whole(p.Require), validator(gate.ParseList)},
		{"min-arch", whole(p.MinArch), validator(parseMinArch)},
		{"exact", ifSet(fmt.Sprint(p.Exact)), nil},
		{"allow-empty", ifSet(fmt.Sprint(p.AllowEmpty)), nil},
		{"gpu", whole(p.GPU), validator(func(list string) ([]arch.Target, error) { return arch.ParseTargets(list, "") })},
		{"machine", p.Machine, nil},
		{"driver", whole(p.Driver), validator(arch.ParseDriver)},
		{"fail-on", ifSet(p.FailOn), nil},
	} {
		if flags.Changed(setting.key) || namesTargets && (setting.key == "gpu" || setting.key == "machine") {
			continue
		}
		for _, value := range setting.values {
			err := flags.Lookup(setting.key).Value.Set(value)
			if err == nil && setting.validate != nil {
				err = setting.validate(value)
			}
			if err != nil {
				return fmt.Errorf("%s: %s: %w", p.Locate(setting.key), setting.key, err)
			}
		}
	}
	return nil
}

func validator[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

// requirementFlags are --require and the flags that go with it.
type requirementFlags struct {
	lists             []string
	minArch           string
	exact, allowEmpty bool
}

func (f *requirementFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringArrayVar(&f.lists, "require", nil, "fail unless built for this `LIST`: \"8.0;8.6+PTX\", \"80-real;90\" or sm_80,compute_86")
	flags.Var((*nonEmpty)(&f.minArch), "min-arch", "fail unless this `CAPABILITY`, the lowest one promised, is supported")
	flags.BoolVar(&f.exact, "exact", false, "also fail on architectures that were not required")
	flags.BoolVar(&f.allowEmpty, "allow-empty", false, "let an input with no GPU code meet the requirements")
}

func (f *requirementFlags) parse() (requirements gate.Requirements, err error) {
	requirements = gate.Requirements{Exact: f.exact, AllowEmpty: f.allowEmpty}
	if len(f.lists) > 0 {
		// An unset shell variable gives an empty list, which must not turn the gate off.
		if requirements.Images, err = gate.ParseList(strings.Join(f.lists, ";")); err != nil {
			return requirements, fmt.Errorf("--require: %w", err)
		}
	}
	if f.minArch != "" {
		if requirements.MinArch, err = parseMinArch(f.minArch); err != nil {
			return requirements, fmt.Errorf("--min-arch: %w", err)
		}
	}
	if f.exact && requirements.IsZero() {
		return requirements, hinted.Wrap(errors.New("--exact has nothing to compare with"), "add --require or --min-arch")
	}
	return requirements, nil
}

// parseMinArch takes a capability or a GPU's name.
func parseMinArch(text string) (arch.Capability, error) {
	targets, err := arch.ParseTargets(text, "")
	if err != nil || len(targets) != 1 {
		return arch.ParseCapability(text)
	}
	return targets[0].Capability, nil
}
