package stdlib_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
	"github.com/bestreply/bestreply/stdlib"
)

// exampleFiles are the files that the head of reference.md lists.
var exampleFiles = fstest.MapFS{
	"demand.csv":  {Data: []byte("hour,load\n1,30\n2,45\n")},
	"edges.csv":   {Data: []byte("1,2\n2,3\n")},
	"market.game": {Data: []byte("param a = 12\n")},
}

// agrees compares decoded JSON, numbers to seven digits.
func agrees(got, want any) bool {
	switch want := want.(type) {
	case float64:
		number, ok := got.(float64)
		return ok && math.Abs(number-want) <= 1e-6*max(math.Abs(want), 1)
	case []any:
		list, ok := got.([]any)
		return ok && slices.EqualFunc(list, want, agrees)
	}
	return got == want
}

func TestReferenceExamplesPrintWhatTheySay(t *testing.T) {
	for _, topic := range stdlib.Topics() {
		t.Run(topic.Name, func(t *testing.T) {
			if topic.Usage == "" || topic.Text == "" || topic.Example == "" {
				t.Fatalf("a part is missing: %+v", topic)
			}
			printed := map[int]any{}
			session := runtime.NewSession(runtime.Options{Files: exampleFiles, Output: func(o runtime.Output) error {
				if values, ok := o.Result.([]any); ok {
					printed[o.Span.Line] = values[0]
				}
				return nil
			}})
			script := runtime.Script{Name: topic.Name, Text: topic.Example}
			if topic.Name == "plot" || topic.Name == "save" { // the command writes the files
				script.Mode = runtime.CheckOnly
			}
			if err := session.ExecScript(t.Context(), script); err != nil {
				t.Fatal(err)
			}
			for k, line := range strings.Split(topic.Example, "\n") {
				_, expectation, stated := strings.Cut(line, "#=")
				value, prints := printed[k+1]
				if stated != prints {
					t.Errorf("%s: each print, and nothing else, has an expectation", line)
				} else if stated {
					var got, want any
					encoded, _ := json.Marshal(value)
					if json.Unmarshal(encoded, &got) != nil || json.Unmarshal([]byte(expectation), &want) != nil || !agrees(got, want) {
						t.Errorf("%s: got %v", line, value)
					}
				}
			}
		})
	}
}

// A rule may share its name with something else, as equilibrium does.
func TestReferenceHasEachTopicOnce(t *testing.T) {
	seen := map[string]bool{}
	for _, topic := range stdlib.Topics() {
		if topic.Section == "Rules" {
			topic.Name = "rule " + topic.Name
		}
		if seen[topic.Name] {
			t.Errorf("%s is there twice", topic.Name)
		}
		seen[topic.Name] = true
	}
}

func TestHelpOnEquilibriumHasTheRuleAndTheResult(t *testing.T) {
	help := stdlib.Help("equilibrium")
	rule, result, _ := strings.Cut(help, "equilibrium.NAME\n")
	if !strings.Contains(rule, "rule equilibrium") || strings.Contains(rule, "Fields:") || !strings.Contains(result, "Fields:") {
		t.Errorf("want the rule, and then the result with its fields:\n%s", help)
	}
}

func TestOverviewStartsWithAScriptAndNamesEveryKeyword(t *testing.T) {
	paragraphs := strings.Split(stdlib.Overview(), "\n\n")
	if err := runtime.NewSession(runtime.Options{}).Exec(t.Context(), "overview", paragraphs[1]); err != nil {
		t.Error(err)
	}
	for _, name := range append(dsl.Keywords(), stdlib.Functions()...) {
		if !slices.Contains(strings.Fields(paragraphs[2]), name) {
			t.Errorf("%s is not listed", name)
		}
	}
}
