package cli

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bestreply/bestreply/cmd/internal/repl"
	"github.com/bestreply/bestreply/runtime"
)

const (
	// progressDelay is how long work goes without output before it shows a line.
	progressDelay    = 400 * time.Millisecond
	progressInterval = 100 * time.Millisecond
)

// A progressLine says on a terminal what long work is doing.
type progressLine struct {
	out io.Writer
	// due asks for the next report, which makes all the others cost one load.
	due atomic.Bool

	lock sync.Mutex
	task string
	// since is when the work began, or last wrote something.
	since time.Time
	// drawn is the length of the line on the screen, and writers counts those who need it gone.
	drawn, writers int
}

// report is a runtime.Options.Progress.
func (p *progressLine) report(task string, done, total int) {
	if !p.due.Load() {
		return
	}
	p.due.Store(false)
	if total > 0 {
		task = fmt.Sprintf("%s %.0f%%", task, 100*float64(done)/float64(total))
	}
	p.locked(func() { p.task = task })
}

func (p *progressLine) locked(work func()) {
	p.lock.Lock()
	defer p.lock.Unlock()
	work()
}

// draw overwrites the line with blanks, which every terminal understands.
func (p *progressLine) draw(text string) {
	text = text[:min(len(text), repl.Width()-1)]
	if text != "" || p.drawn > 0 {
		_, _ = fmt.Fprintf(p.out, "\r%s%s\r", text, strings.Repeat(" ", max(p.drawn-len(text), 0))) // progress is dispensable
	}
	p.drawn = len(text)
}

// hide clears the line, and counts a writer in or out.
func (p *progressLine) hide(writers int) {
	p.locked(func() {
		if p.drawn > 0 {
			p.draw("")
		}
		p.writers, p.task, p.since = p.writers+writers, "working", time.Now()
	})
}

// during shows the line while work lasts.
func (p *progressLine) during(work func() error) error {
	p.hide(0)
	defer p.hide(0)
	var drawing sync.WaitGroup
	defer drawing.Wait()
	finished := make(chan struct{})
	defer close(finished)
	drawing.Go(func() {
		for ticks := time.Tick(progressInterval); ; p.due.Store(true) {
			select {
			case <-finished:
				return
			case <-ticks:
			}
			p.locked(func() {
				if elapsed := time.Since(p.since); p.writers == 0 && elapsed >= progressDelay {
					p.draw(fmt.Sprintf("%s, %.0f s (Ctrl-C stops it)", p.task, elapsed.Seconds()))
				}
			})
		}
	})
	return work()
}

// around keeps the line out of the way of what an output writes to the terminal. A save writes
// elsewhere, and may itself be long work.
func (p *progressLine) around(show func(runtime.Output) error) func(runtime.Output) error {
	return func(output runtime.Output) error {
		if output.Command != "save" {
			p.hide(1)
			defer p.hide(-1)
		}
		return show(output)
	}
}
