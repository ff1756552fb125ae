package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/bestreply/bestreply/cmd/internal/repl"
)

func (a *app) prompt() error {
	session, err := a.newSession()
	if err != nil {
		return err
	}
	session.printer.Brief = repl.IsTerminal(a.out)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	err = repl.Prompt{
		Exec: session.exec, Names: session.Names, HistoryFile: historyFile(),
		Greeting: "bestreply " + version() + ". Type help to begin, and exit to leave.",
	}.Run(ctx)
	if errors.Is(err, context.Canceled) {
		return reported(interrupted)
	}
	return err
}

// historyFile is "" where no history is to be kept.
func historyFile() string {
	if name, set := os.LookupEnv("BESTREPLY_HISTORY"); set {
		return name
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, ".bestreply_history")
}
