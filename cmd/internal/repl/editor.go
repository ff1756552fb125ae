package repl

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/chzyer/readline"
)

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && readline.IsTerminal(int(file.Fd()))
}

// Width is the terminal's number of columns, or 80 if it does not say.
func Width() int { return cmp.Or(max(readline.GetScreenWidth(), 0), 80) }

// An editor reads lines. It writes to standard error, so that results can be piped elsewhere.
type editor struct {
	instance *readline.Instance
	keys     *keyboard
	history  *history
	palette  palette
	// plain is for a terminal that cannot be drawn on, which is left to edit lines itself.
	plain bool
	close func()
}

func newEditor(ctx context.Context, completer readline.AutoCompleter, historyFile string) (*editor, error) {
	e := &editor{keys: &keyboard{in: readline.Stdin}, plain: !IsTerminal(os.Stderr) || os.Getenv("TERM") == "dumb"}
	e.palette = palette(!e.plain && os.Getenv("NO_COLOR") == "")
	stdin := readline.NewCancelableStdin(e.keys)
	config := &readline.Config{
		Stdin: stdin, Stdout: readline.Stderr, AutoComplete: completer, Painter: e.palette, EOFPrompt: "\n",
		HistoryLimit: mostRemembered, DisableAutoSaveHistory: true,
		FuncGetWidth: Width, FuncIsTerminal: func() bool { return !e.plain },
	}
	if e.plain {
		config.FuncMakeRaw = func() error { return nil }
		config.FuncExitRaw, config.AutoComplete = config.FuncMakeRaw, nil
	}
	var err error
	e.instance, err = readline.NewEx(config)
	if err != nil {
		return nil, err
	}
	var entries []string
	e.history, entries, err = openHistory(historyFile)
	if err != nil {
		e.say("The history will not be kept: " + err.Error())
	}
	for _, entry := range entries {
		_ = e.instance.SaveHistory(entry) // it has no file to fail on
	}
	// Nothing is written to either, and the instance hangs unless its input is closed first.
	stop := context.AfterFunc(ctx, func() { _ = stdin.Close() })
	e.close = func() {
		stop()
		_, _ = stdin.Close(), e.instance.Close()
		e.history.close()
	}
	return e, nil
}

func (e *editor) say(text string) {
	_, _ = io.WriteString(readline.Stderr, text+"\n") // there is nowhere left to report a failure to
}

func (e *editor) read(prompt string) (string, error) {
	e.instance.SetPrompt(e.palette.paint(bold, prompt))
	for {
		if e.plain {
			_, _ = io.WriteString(readline.Stderr, prompt)
		}
		// readline takes the Delete key on an empty line for Ctrl-D.
		if line, err := e.instance.Readline(); !errors.Is(err, io.EOF) || !e.keys.pressedDelete() {
			return line, err
		}
	}
}

func (e *editor) remember(lines []string) {
	for _, entry := range historyEntries(lines) {
		_ = e.instance.SaveHistory(entry) // it has no file to fail on
		e.history.add(entry)
	}
}
