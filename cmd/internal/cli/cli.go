// Package cli is the command line: flags, exit statuses, and the wiring between a session and
// the terminal.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// The exit statuses.
const (
	done        = 0
	noAnswer    = 1
	mistake     = 2
	interrupted = 130
)

// An app is one invocation of the command.
type app struct {
	in          io.Reader
	out, errOut io.Writer

	sets           []string
	json, portable bool
	threads        int
	timeout        time.Duration
	memory         string
}

// Main runs the command, and returns its exit status.
func Main(args []string, in io.Reader, out, errOut io.Writer) int {
	a := &app{in: in, out: out, errOut: errOut}
	root := a.commands()
	root.SetArgs(append([]string{}, args...))
	root.SetOut(out)
	root.SetErr(errOut)
	a.addHelp(root)
	return a.complain(root.Execute())
}

// reported is the status of errors that have been shown already.
type reported int

func (r reported) Error() string { return fmt.Sprint("status ", int(r)) }

// complain shows an error, and gives the exit status for it.
func (a *app) complain(err error) int {
	var failure *runtime.Error
	var status reported
	switch {
	case err == nil:
		return done
	case errors.As(err, &status):
		return int(status)
	case !errors.As(err, &failure):
		failure = &runtime.Error{Message: err.Error(), Remedy: "Run bestreply --help for the usage."}
	}
	text := failure.Detail()
	if failure.Span.Source == nil {
		text = "bestreply: " + text
	}
	_, _ = fmt.Fprintln(a.errOut, text) // there is nowhere left to report a failure to
	switch {
	case errors.Is(err, context.Canceled):
		return interrupted
	case failure.Kind == dsl.NoAnswer:
		return noAnswer
	}
	return mistake
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "0.2.0"
}

func gameFiles(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	return []string{"game"}, cobra.ShellCompDirectiveFilterFileExt
}

func (a *app) commands() *cobra.Command {
	root := &cobra.Command{
		Use:   "bestreply [FILE]",
		Short: "Analyse, solve and play continuous games",
		Long: "bestreply analyses, solves and plays continuous games written in .game scripts.\n" +
			"With no file it is a prompt, or reads a script from a pipe.",
		Example: "  bestreply examples cournot > duopoly.game\n  bestreply duopoly.game --set 'b=[1, -1]'",
		Version: version(), Args: cobra.MaximumNArgs(1), SilenceErrors: true, SilenceUsage: true, ValidArgsFunction: gameFiles,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.withoutFile()
			}
			return a.runFile(args[0], runtime.WithDefaults, "")
		},
	}
	flags := root.PersistentFlags()
	flags.StringArrayVar(&a.sets, "set", nil, "override a param, T or seed: `NAME=EXPR`")
	flags.BoolVar(&a.json, "json", false, "write each command's result as a line of JSON")
	flags.IntVar(&a.threads, "threads", 0, "use at most `N` threads (default all)")
	flags.DurationVar(&a.timeout, "timeout", 0, "stop after a `DURATION` such as 30s")
	flags.StringVar(&a.memory, "memory", "", "hold at most a `SIZE` such as 2GB (default 4GB, or half of what is available)")
	flags.BoolVar(&a.portable, "portable", false, "generate no machine code")
	onFile := func(name, short string, mode runtime.Mode, then string) *cobra.Command {
		return &cobra.Command{
			Use: name + " FILE", Short: short, Args: cobra.ExactArgs(1), ValidArgsFunction: gameFiles,
			RunE: func(_ *cobra.Command, args []string) error { return a.runFile(args[0], mode, then) },
		}
	}
	root.AddCommand(
		onFile("run", "Run a script; one with no command gets analyze, solve and play", runtime.WithDefaults, ""),
		onFile("analyze", "Test whether best response converges in a file's game", runtime.DeclarationsOnly, "analyze"),
		onFile("solve", "Find an equilibrium of a file's game", runtime.DeclarationsOnly, "solve"),
		onFile("play", "Play a file's game", runtime.DeclarationsOnly, "play"),
		&cobra.Command{
			Use: "check FILE...", Short: "Report errors without solving or playing", Args: cobra.MinimumNArgs(1), ValidArgsFunction: gameFiles,
			RunE: func(_ *cobra.Command, args []string) error { return a.check(args) },
		},
		a.examplesCommand(),
		a.serveCommand(),
	)
	return root
}
