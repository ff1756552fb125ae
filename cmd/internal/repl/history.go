package repl

import (
	"io"
	"os"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
)

const mostRemembered = 1000

// A history is the file of past entries, one a line. readline's own would be readable by everyone
// each time that it is shortened. A nil history keeps nothing.
type history struct {
	file *os.File
	last string
}

func openHistory(name string) (h *history, entries []string, err error) {
	if name == "" {
		return nil, nil, nil
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, nil, err
	}
	h = &history{file: file}
	entries, err = h.load()
	if err != nil {
		h.close()
		return nil, nil, err
	}
	return h, entries, nil
}

func (h *history) load() ([]string, error) {
	if info, err := h.file.Stat(); err != nil || !info.Mode().IsRegular() { // such as /dev/null
		return nil, err
	}
	if err := h.file.Chmod(0o600); err != nil {
		return nil, err
	}
	text, err := io.ReadAll(h.file)
	all := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	entries := all[max(len(all)-mostRemembered, 0):]
	if err == nil && len(all) > 2*mostRemembered {
		err = os.WriteFile(h.file.Name(), []byte(strings.Join(entries, "\n")+"\n"), 0o600)
	}
	return entries, err
}

func (h *history) add(entry string) {
	if h != nil && entry != h.last {
		h.last = entry
		_, _ = h.file.WriteString(entry + "\n") // a full disk must not disturb the sitting
	}
}

func (h *history) close() {
	if h != nil {
		_ = h.file.Close() // as in add
	}
}

// historyEntries joins an entry's lines, unless they are statements that one line cannot hold.
func historyEntries(lines []string) []string {
	if len(lines) > 1 {
		joined := dsl.OneLine(strings.Join(lines, "\n"))
		if _, err := dsl.Parse(&dsl.Source{Text: joined}); err == nil {
			lines = []string{joined}
		}
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.TrimSpace(line) == "" })
}
