//go:build unix

package cli

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
)

const endless = `{"id": 1, "op": "run", "text": "for a in 1..100000 {\nfor b in 1..100000 {\nassert true\n}\n}"}` + "\n"

func TestServeAnswersEveryLineInOrder(t *testing.T) {
	var requests []string
	answers := []string{`{"protocol": 1, `}
	for _, exchange := range [][2]string{
		{`{"id": 1, "op": "run", "text": "param a = 0"}`, `{"id": 1, "result": null}`},
		{`{"id": "b", "op": "set", "params": {"a": [["x", true], {"shape": [], "float64": "AAAAAAAA8H8="}]}}`, `{"id": "b", "result": null}`},
		{`{"op": "eval", "text": "a"}`, `{"id": null, "result": [["x", true], {"shape": [], "float64": "AAAAAAAA8H8="}]}`},
		{`{"op": "eval", "text": "[[1], [2]]"}`, `{"shape": [2, 1], "float64": "AAAAAAAA8D8AAAAAAAAAQA=="}`},
		{`{"op": "frame", "text": "a[1]"}`, `"columns": [["x", true]]`},
		{`{"op": "set", "params": {"T": 3, "b": 1}}`, `b is not a param`},
		{`{"op": "unset", "names": ["a"]}`, `"result": null`},
		{`{"op": "eval", "text": "T + a"}`, `"result": 100}`},
		{`{"op": "eval", "text": "1 + b"}`, `"file": "expression", "line": 1, "column": 5}`},
		{`{"op": "load", "path": "none.game"}`, `cannot read none.game`},
		{`{"op": "jump"}`, `there is no op`},
		{`{"id": 7, "op": "ev`, `{"id": 7, "error": {"kind": "mistake", "message": "cannot read the request`},
		{`[]`, `cannot read the request`},
		{`{"op": "set", "params": {"a": null}}`, `a cannot be nil`},
		{`{"op": "set", "params": {"a": {}}}`, `lacks its shape`},
		{`{"op": "set", "params": {"a": {"shape": [2], "float64": "AAAAAAAA8H8="}}}`, `do not fit its shape`},
		{`{"op": "set", "params": {"a": {"shape": [-1], "float64": ""}}}`, `not a whole number`},
		{`{"op": "set", "params": {"a": {"shape": [1e12, 0], "float64": ""}}}`, `the limit`},
	} {
		requests, answers = append(requests, exchange[0]), append(answers, exchange[1])
	}
	status, out, errOut := invoke(strings.Join(requests, "\n\n"), "serve")
	lines := strings.Split(strings.TrimSpace(out), "\n")
	if status != 0 || errOut != "" || len(lines) != len(answers) {
		t.Fatalf("status %d:\n%s%s", status, out, errOut)
	}
	for k, line := range lines {
		if !json.Valid([]byte(line)) || !strings.Contains(line, answers[k]) {
			t.Errorf("got %s, want %s", line, answers[k])
		}
	}
}

func TestServeShowsReportsAndPlotsBeforeItsAnswer(t *testing.T) {
	_, out, _ := invoke(`{"id": 1, "op": "run", "text": "1 + 2\nplot [1, 2]\nparam a = 1\nparam a = 2"}`, "serve")
	inOrder(t, out, `{"id": 1, "output": {"kind": "report", "text": "3\n"}}`, `"kind": "plot"`, `"svg": `, `"kind": "note"`, `"result": null`)
}

func TestACancelStopsOnlyWhatCameBefore(t *testing.T) {
	_, out, _ := invoke(endless+endless+`{"id": 2, "op": "cancel"}`+"\n"+`{"id": 3, "op": "eval", "text": "4"}`, "serve")
	inOrder(t, out, `"interrupted"`, `{"id": 1, "error": {"kind": "interrupted"`, `{"id": 2, "result": null}`, `{"id": 3, "result": 4}`)
}

// A goneClient reads the greeting, and no more.
type goneClient struct{ greeted bool }

func (c *goneClient) Write(data []byte) (int, error) {
	if c.greeted {
		return 0, errors.New("broken pipe")
	}
	c.greeted = true
	return len(data), nil
}

func TestServeStopsWorkThatNobodyWaitsFor(t *testing.T) {
	if status := Main([]string{"serve"}, strings.NewReader(endless), &goneClient{}, io.Discard); status == 0 {
		t.Error("the work was not stopped")
	}
}
