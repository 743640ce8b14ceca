package cli

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func newMan(process *Process) *cobra.Command {
	return &cobra.Command{
		Use:   "man",
		Short: "Print the manual page, in roff",
		Example: `  archscan man | man -l -
  archscan man > ~/.local/share/man/man1/archscan.1`,
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(command *cobra.Command, _ []string) error { return writeMan(process.Stdout, command.Root()) },
	}
}

// manPage writes roff. cobra/doc is not used: it makes a page for each command, and its Markdown
// library compiles regular expressions at the start of every run.
type manPage struct{ *bufio.Writer }

// writeMan writes one page for all commands. It has no date, so that a release can be reproduced.
func writeMan(w io.Writer, root *cobra.Command) error {
	page, name := manPage{bufio.NewWriter(w)}, root.Name()
	fmt.Fprintf(page, ".TH %s 1 \"\" \"%s %s\" \"User Commands\"\n.nh\n.ad l\n", strings.ToUpper(name), name, root.Version)
	fmt.Fprintf(page, ".SH NAME\n%s \\- %s\n", name, roff(root.Short))
	fmt.Fprintf(page, ".SH SYNOPSIS\n.B %s\n.I COMMAND\n[flags] [arguments]\n.SH DESCRIPTION\n", name)
	page.prose(root.Long)
	page.flags(root.LocalFlags())
	fmt.Fprintln(page, ".SH COMMANDS")
	for _, command := range root.Commands() {
		page.command(command)
	}
	fmt.Fprintln(page, ".SH ENVIRONMENT")
	page.item("VIRTUAL_ENV, CONDA_PREFIX", "", "the environment to scan when no input is given")
	page.item("CUDA_VISIBLE_DEVICES", "", "which of this machine's GPUs are judged")
	page.item("ARCHSCAN_CACHE_DIR", "", "the folder of the cache")
	page.item("NO_COLOR", "", "if not empty, print no colour")
	fmt.Fprintln(page, ".SH EXAMPLES")
	page.verbatim(root.Example)
	fmt.Fprintln(page, ".SH SEE ALSO\n.BR nvidia\\-smi (1)")
	if err := page.Flush(); err != nil {
		return fmt.Errorf("writing the manual page: %w", err)
	}
	return nil
}

func (p manPage) command(command *cobra.Command) {
	if !command.IsAvailableCommand() {
		return
	}
	fmt.Fprintf(p, ".SS \"%s\"\n%s.\n", roff(command.Parent().CommandPath()+" "+command.Use), roff(command.Short))
	p.prose(command.Long)
	p.verbatim(command.Example)
	p.flags(command.LocalFlags())
	for _, child := range command.Commands() {
		p.command(child)
	}
}

func (p manPage) flags(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden || flag.Name == "help" {
			return
		}
		names := "--" + flag.Name
		if flag.Shorthand != "" {
			names = "-" + flag.Shorthand + ", " + names
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		p.item(names, value, usage)
	})
}

func (p manPage) item(name, value, meaning string) {
	fmt.Fprintf(p, ".TP\n\\fB%s\\fR", roff(name))
	if value != "" {
		fmt.Fprintf(p, " \\fI%s\\fR", roff(value))
	}
	fmt.Fprintf(p, "\n%s\n", roff(meaning))
}

// prose fills each paragraph of a help text, except those that are laid out with spaces.
func (p manPage) prose(text string) {
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		if strings.Contains(paragraph, "  ") {
			p.verbatim(paragraph)
		} else if paragraph != "" {
			fmt.Fprintf(p, ".PP\n%s\n", roff(paragraph))
		}
	}
}

func (p manPage) verbatim(text string) {
	if text != "" {
		fmt.Fprintf(p, ".PP\n.nf\n%s\n.fi\n", roff(text))
	}
}

// roff escapes text, so that it is never a request and can be pasted from the page into a shell.
func roff(text string) string {
	escapes := map[rune]string{'\\': `\e`, '-': `\-`, '\'': `\(aq`, '"': `\(dq`, '`': `\(ga`, '^': `\(ha`, '~': `\(ti`}
	var out strings.Builder
	previous := '\n'
	for _, r := range strings.Trim(text, "\n") {
		switch {
		case escapes[r] != "":
			out.WriteString(escapes[r])
		case r == '.' && previous == '\n':
			out.WriteString(`\&.`)
		case r > unicode.MaxASCII:
			fmt.Fprintf(&out, `\[u%04X]`, r)
		default:
			out.WriteRune(r)
		}
		previous = r
	}
	return out.String()
}
