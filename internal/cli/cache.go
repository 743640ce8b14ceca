package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/archscan/archscan/internal/source/cache"
	"github.com/archscan/archscan/internal/text/hinted"
	"github.com/archscan/archscan/internal/text/usertext"
	"github.com/archscan/archscan/internal/text/words"
)

func newCache(process *Process) *cobra.Command {
	run := func(action func(dir string) (cache.Usage, error), format string) func(*cobra.Command, []string) error {
		return func(*cobra.Command, []string) error {
			dir := cache.Dir(process.Getenv)
			if dir == "" {
				return hinted.New("there is no cache folder", "set ARCHSCAN_CACHE_DIR or HOME")
			}
			usage, err := action(dir)
			if err != nil {
				return hinted.Wrap(err, "check who owns that folder, or set ARCHSCAN_CACHE_DIR to another")
			}
			_, err = fmt.Fprintf(process.Stdout, format, words.Count(usage.Entries, "result"), words.Bytes(usage.Bytes),
				usertext.Printable(dir))
			return err
		}
	}
	command := &cobra.Command{
		Use:   "cache",
		Short: "Show or clear the cache of scanned packages",
		Long: `The cache holds what archscan found in packages, image layers and installed
files, never the files themselves. It is bounded, and drops what was used
longest ago. ARCHSCAN_CACHE_DIR moves it.`,
		Args: cobra.NoArgs,
		RunE: run(cache.Measure, "%s (%s) in %s\n"),
	}
	command.AddCommand(&cobra.Command{
		Use:     "clear",
		Aliases: []string{"clean", "purge"},
		Short:   "Remove everything from the cache",
		Args:    cobra.NoArgs,
		RunE:    run(cache.Clear, "Removed %s (%s) from %s\n"),
	})
	return command
}
