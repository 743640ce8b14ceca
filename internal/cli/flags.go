package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/text/words"
)

// nonEmpty is a text flag that refuses "", so that an unset shell variable cannot turn a check off.
type nonEmpty string

func (n *nonEmpty) String() string { return string(*n) }
func (n *nonEmpty) Type() string   { return "string" }

func (n *nonEmpty) Set(text string) error {
	if *n = nonEmpty(text); text == "" {
		return errors.New("it is empty")
	}
	return nil
}

// choice is a flag that takes one of a few words.
type choice[T ~string] struct {
	value   *T
	allowed []T
}

func (c choice[T]) String() string { return string(*c.value) }
func (c choice[T]) Type() string   { return "NAME" }

func (c choice[T]) Set(text string) error {
	if !slices.Contains(c.allowed, T(text)) {
		return fmt.Errorf("use %s", words.List(c.names(), "or"))
	}
	*c.value = T(text)
	return nil
}

func (c choice[T]) names() (names []string) {
	for _, item := range c.allowed {
		names = append(names, string(item))
	}
	return names
}

// addChoice adds a flag whose default is the first of the allowed words.
func addChoice[T ~string](command *cobra.Command, value *T, name, usage string, allowed ...T) {
	*value = allowed[0]
	flag := choice[T]{value, allowed}
	command.Flags().Var(flag, name, usage+": "+words.List(flag.names(), "or"))
	completeWith(command, name, cobra.FixedCompletions(flag.names(), cobra.ShellCompDirectiveNoFileComp))
}

func completeWith(command *cobra.Command, flag string, complete cobra.CompletionFunc) {
	_ = command.RegisterFlagCompletionFunc(flag, complete) // fails only for a flag that does not exist
}
