package cli

import (
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/bestreply/bestreply/cmd/internal/serve"
	"github.com/bestreply/bestreply/runtime"
)

func (a *app) serveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "serve", Short: "Answer lines of JSON on the standard streams, as for the Python client", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.serve() },
	}
}

func (a *app) serve() error {
	a.json = false // reports are text, and values have requests of their own
	server, files := &serve.Server{Version: version(), Timeout: a.timeout}, &disk{}
	withFiles := a.withFiles(files, server.Show)
	session, err := a.newEngine(runtime.Options{Files: files, Output: func(output runtime.Output) error {
		if plot, ok := output.Result.(*runtime.Plot); ok && plot.Target == nil {
			return server.Show(output)
		}
		return withFiles(output)
	}})
	if err != nil {
		return err
	}
	server.Session = session
	server.Load = func(ctx context.Context, path string) error {
		script, err := openScript(path)
		if err != nil {
			return err
		}
		// Tables are read when they are needed, perhaps after a change of folder.
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		files.read.Store(absolute, true)
		script.Dir = filepath.ToSlash(filepath.Dir(absolute))
		script.Mode = runtime.DeclarationsOnly
		return session.ExecScript(ctx, script)
	}
	signal.Ignore(syscall.SIGPIPE) // so that work which nobody waits for can remove its unfinished files
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	ctx, server.Stop = context.WithCancel(ctx)
	defer server.Stop()
	return orAbandon(ctx, "serve", func() error { return server.Run(ctx, a.in, a.out) })
}
