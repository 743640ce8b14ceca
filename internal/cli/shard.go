package cli

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/archscan/archscan"
	"github.com/archscan/archscan/internal/source"
)

// addPartFlags adds the flags that take a part of the inputs.
func addPartFlags(command *cobra.Command, o *archscan.Options) {
	inGroup(command, inputsGroup, func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&o.Packages, "package", nil, "take only the packages of a repodata.json whose name matches `PATTERN`")
		flags.Var(shardFlag{o}, "shard", "scan only part `I/N` of the inputs, counted from 0")
	})
}

type shardFlag struct{ options *archscan.Options }

func (s shardFlag) Type() string { return "I/N" }

func (s shardFlag) String() string {
	if s.options.Shards == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.options.Shard, s.options.Shards)
}

func (s shardFlag) Set(text string) error {
	number := func(text string) int {
		n, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil {
			return -1
		}
		return n
	}
	index, count, _ := strings.Cut(text, "/")
	s.options.Shard, s.options.Shards = number(index), number(count)
	return source.CheckShard(s.options.Shard, s.options.Shards)
}
