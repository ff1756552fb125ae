package repl

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/stdlib"
)

// A completer answers the Tab key.
type completer struct {
	names func(result string) []string
}

// Do implements readline.AutoCompleter: it gives the endings, and the length of what they end.
func (c completer) Do(line []rune, cursor int) (endings [][]rune, length int) {
	before := string(line[:cursor])
	if strings.TrimSpace(before) == "" { // a tab that indents
		return [][]rune{{' ', ' '}}, 0
	}
	start, candidates := c.candidates(before)
	slices.Sort(candidates)
	for _, candidate := range slices.Compact(candidates) {
		if ending, ok := strings.CutPrefix(candidate, start); ok {
			endings = append(endings, []rune(ending))
		}
	}
	return endings, utf8.RuneCountInString(start)
}

func inName(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

// clauseWords holds the words that may follow an expression in each statement.
var clauseWords = map[string][]string{
	"players": {"as"}, "require": {"as"}, "shared": {"as"}, "action": {"start", "stage"}, "solve": {"at"}, "sweep": {"show"},
	"tune": {"minimize", "maximize"}, "save": {"game", "to"},
	"plot": {"replies", "to", "with", "logx", "logy", "title", "xlabel", "ylabel", "labels"},
}

// candidates gives the part of a name or path that has been typed, and all that could stand there.
func (c completer) candidates(before string) (start string, candidates []string) {
	if open, commented := scanQuotes(before); commented {
		return "", nil
	} else if open >= 0 {
		return paths(before[open+1:])
	}
	head := strings.TrimRightFunc(before, inName)
	start = before[len(head):]
	words := strings.Fields(head[strings.LastIndex(head, "{")+1:])
	switch {
	case strings.HasSuffix(head, ".") && !strings.HasSuffix(head, ".."):
		if result := resultBefore(head[:len(head)-1]); result != "" {
			return start, c.names(result)
		}
		return start, nil
	case len(words) == 0:
		return start, slices.Concat(dsl.Keywords(), c.names(""), stdlib.Functions(), []string{"exit", "quit"})
	case len(words) > 1:
	case words[0] == "help":
		return start, append(topicsOf(""), c.names("")...)
	case words[0] == "rule":
		return start, topicsOf("Rules")
	case words[0] == "option":
		return start, topicsOf("Options")
	case words[0] == "drop":
		return start, slices.Concat(c.names(""), topicsOf("Options"), []string{"players", "horizon", "rule", "welfare"})
	}
	return start, slices.Concat(c.names(""), stdlib.Functions(), clauseWords[words[0]])
}

// topicsOf lists the names in a section of the reference, or in all of them, fields aside.
func topicsOf(section string) (names []string) {
	for _, topic := range stdlib.Topics() {
		if (section == "" || topic.Section == section) && !strings.Contains(topic.Name, ".") {
			names = append(names, topic.Name)
		}
	}
	return names
}

// scanQuotes finds the quote that is open at the end of a line, or −1, and whether a comment is.
func scanQuotes(line string) (open int, commented bool) {
	open = -1
	for k := range len(line) {
		switch b := line[k]; {
		case open >= 0 && b == line[open]:
			open = -1
		case open < 0 && (b == '"' || b == '\''):
			open = k
		case open < 0 && b == '#':
			return -1, true
		}
	}
	return open, false
}

// resultBefore is the dotted name that a text ends in, without the brackets of equilibria[2].
func resultBefore(text string) string {
	var name []rune
	depth := 0
	for _, r := range slices.Backward([]rune(text)) {
		switch {
		case r == ')' || r == ']':
			depth++
		case depth > 0 && (r == '(' || r == '['):
			depth--
		case depth > 0:
		case inName(r) || r == '.':
			name = slices.Insert(name, 0, r)
		default:
			return afterRange(string(name))
		}
	}
	return afterRange(string(name))
}

func afterRange(name string) string {
	parts := strings.Split(name, "..")
	return parts[len(parts)-1]
}

func paths(typed string) (start string, names []string) {
	dir, start := filepath.Split(typed)
	entries, _ := os.ReadDir(cmp.Or(dir, ".")) // a folder that cannot be read offers nothing
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, start) || start == "" && name[0] == '.' {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.IsDir() {
			name += "/"
		}
		names = append(names, name)
	}
	return start, names
}
