package serve

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"
	"time"

	"github.com/bestreply/bestreply/runtime"
)

const (
	bufferSize = 64 << 10
	// mostWaiting is how many requests are read ahead, in search of a cancel.
	mostWaiting = 256
	// maxLineBytes leaves room for the longest list of numbers.
	maxLineBytes = 512 << 20
	// watchInterval is how soon work stops once its client has gone.
	watchInterval = 100 * time.Millisecond
)

type request struct {
	ID     any            `json:"id"`
	Op     string         `json:"op"`
	Dir    string         `json:"dir"`
	Path   string         `json:"path"`
	Name   string         `json:"name"`
	Text   string         `json:"text"`
	Params map[string]any `json:"params"`
	Names  []string       `json:"names"`

	// ctx ends with the next cancel.
	ctx context.Context
	// fault is why the line is no request.
	fault error
}

// readRequests passes requests on until the input or ctx ends. A cancel stops all that came before it.
func readRequests(ctx context.Context, in io.Reader, requests chan<- request) {
	lines := bufio.NewReaderSize(in, bufferSize)
	var batch struct {
		ctx    context.Context
		cancel context.CancelFunc
	}
	batch.ctx, batch.cancel = context.WithCancel(ctx)
	for ended := false; !ended; {
		line, err := readLine(lines)
		ended = err != nil
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		r := parse(line)
		if r.Op == "cancel" {
			batch.cancel()
			batch.ctx, batch.cancel = context.WithCancel(ctx)
		}
		r.ctx = batch.ctx
		select {
		case requests <- r:
		case <-ctx.Done():
			return
		}
	}
}

// readLine keeps only a little more than maxLineBytes of a line.
func readLine(lines *bufio.Reader) ([]byte, error) {
	var line bytes.Buffer
	for {
		part, err := lines.ReadSlice('\n')
		if line.Len() <= maxLineBytes {
			line.Write(part)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line.Bytes(), err
		}
	}
}

// leadingID finds whom to answer in a line that cannot be read as a whole.
var leadingID = regexp.MustCompile(`^\{"id": ?(\d+),`)

func parse(line []byte) request {
	var r request
	fault := &runtime.Error{Message: fmt.Sprintf("the request is longer than %d MB, the limit", maxLineBytes>>20), Remedy: "Send less at a time."}
	if len(line) <= maxLineBytes {
		err := json.Unmarshal(line, &r)
		if err == nil {
			return r
		}
		fault = &runtime.Error{Message: "cannot read the request: " + err.Error(), Remedy: `Send one object a line, such as {"id": 1, "op": "eval", "text": "1 + 2"}`}
	}
	if found := leadingID.FindSubmatch(line); found != nil {
		r.ID = json.Number(found[1])
	}
	return request{ID: r.ID, fault: fault}
}

// A stream carries the answers.
type stream struct {
	mutex sync.Mutex
	out   *bufio.Writer
	// broken hears that nobody reads them.
	broken func()
}

func (s *stream) send(message runtime.Fields) {
	s.write(func() error { return runtime.WriteJSON(s.out, message) })
}

func (s *stream) write(put func() error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if put() != nil || s.out.Flush() != nil {
		s.broken()
	}
}

// watch finds out whether the requests ended because the client did: only a write can tell, so it puts
// spaces in front of the next answer until ctx ends.
func (s *stream) watch(ctx context.Context) {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			s.write(func() error { return s.out.WriteByte(' ') })
		}
	}
}
