package repl

import (
	"io"
	"strings"
	"sync"
)

const (
	deleteKey = "\x1b[3~"
	// lineEnds are the keys after which readline may return: Enter, Ctrl-J, Ctrl-C and Ctrl-D.
	lineEnds = "\r\n\x03\x04"
)

// homeAndEnd turns those keys, as tmux, screen and rxvt send them, into the ones that readline knows.
var homeAndEnd = strings.NewReplacer("\x1b[1~", "\x1b[H", "\x1b[7~", "\x1b[H", "\x1b[4~", "\x1b[F", "\x1b[8~", "\x1b[F")

// A keyboard hands input to readline a line at a time, so that the rest of a paste can be looked
// at or discarded. It also removes what readline would misread.
type keyboard struct {
	in io.Reader

	lock            sync.Mutex
	pending, handed string
	afterReturn     bool
	err             error
}

func (k *keyboard) Read(into []byte) (int, error) {
	k.lock.Lock()
	defer k.lock.Unlock()
	for k.pending == "" && k.err == nil {
		k.lock.Unlock()
		n, err := k.in.Read(into)
		k.lock.Lock()
		k.pending, k.err = k.cleaned(string(into[:n])), err
	}
	k.handed = k.pending
	if k.pending == "" {
		return 0, k.err
	}
	if end := strings.IndexAny(k.handed, lineEnds); end >= 0 {
		k.handed = k.handed[:end+1]
	}
	n := copy(into, k.handed)
	k.pending = k.pending[n:]
	return n, nil
}

// cleaned drops Ctrl-Space, which readline takes for the end of input, and the second half of a
// CRLF. In a paste, a tab is a blank and no request to complete.
func (k *keyboard) cleaned(text string) string {
	endsInReturn := strings.HasSuffix(text, "\r")
	if k.afterReturn {
		text = strings.TrimPrefix(text, "\n")
	}
	k.afterReturn = endsInReturn
	text = strings.NewReplacer("\r\n", "\r", "\x00", "", "\t#", " #").Replace(text)
	text = homeAndEnd.Replace(text)
	if strings.ContainsAny(strings.TrimRight(text, "\r\n"), "\r\n") {
		text = strings.ReplaceAll(text, "\t", " ")
	}
	return text
}

// nextLine is the next line that is not blank or a comment, if all of it has arrived.
func (k *keyboard) nextLine() string {
	k.lock.Lock()
	defer k.lock.Unlock()
	for rest := k.pending; ; {
		end := strings.IndexAny(rest, "\r\n")
		if end < 0 {
			return ""
		}
		if content := strings.TrimSpace(rest[:end]); content != "" && content[0] != '#' {
			return rest[:end]
		}
		rest = rest[end+1:]
	}
}

func (k *keyboard) discard() {
	k.lock.Lock()
	defer k.lock.Unlock()
	k.pending = ""
}

func (k *keyboard) pressedDelete() bool {
	k.lock.Lock()
	defer k.lock.Unlock()
	pressed := strings.Contains(k.handed, deleteKey)
	k.handed = strings.Replace(k.handed, deleteKey, "", 1)
	return pressed
}

// closed reports whether the input has ended for good.
func (k *keyboard) closed() bool {
	k.lock.Lock()
	defer k.lock.Unlock()
	return k.err != nil
}
