package stdlib

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const helpWidth = 80

// wrap fills lines with words. The first line starts with lead, and the others with as many spaces.
func wrap(lead, text string) string {
	var out strings.Builder
	line, empty := lead, true
	for word := range strings.FieldsSeq(text) {
		if !empty && utf8.RuneCountInString(line+word) >= helpWidth {
			out.WriteString(line + "\n")
			line, empty = strings.Repeat(" ", len(lead)), true
		}
		if !empty {
			line += " "
		}
		line, empty = line+word, false
	}
	return out.String() + line + "\n"
}

// Overview is the text of a bare help: a first game, and the topics by section.
func Overview() string {
	_, first, _ := strings.Cut(reference, "```game\n")
	first, _, _ = strings.Cut(first, "```")
	var sections []string
	names := map[string]string{}
	for _, topic := range Topics() {
		if strings.Contains(topic.Name, ".") {
			continue
		}
		if names[topic.Section] == "" {
			sections = append(sections, topic.Section)
		}
		names[topic.Section] += " " + topic.Name
	}
	text := "Declare a game, then ask about it:\n\n" + indented(first) + "\n"
	for _, section := range sections {
		text += wrap(fmt.Sprintf("%-22s", section), names[section])
	}
	return text + "\nhelp NAME explains one of these, or a field such as run.outcome.\nhelp WORD lists the topics that mention any other word.\n"
}

func indented(example string) string {
	var out strings.Builder
	for line := range strings.Lines(example) {
		out.WriteString("    " + line)
	}
	return out.String()
}

// Help explains the topics of a name, or else its fields. It is "" for a name that has no help.
func Help(name string) string {
	var exact, fields []string
	for _, topic := range Topics() {
		if topic.Name == name {
			exact = append(exact, topic.help())
		} else if strings.HasSuffix(topic.Name, "."+name) {
			fields = append(fields, topic.help())
		}
	}
	if exact == nil {
		exact = fields
	}
	return strings.Join(exact, "\n")
}

func (t Topic) help() string {
	text := t.Usage + "\n\n"
	for paragraph := range strings.SplitSeq(strings.ReplaceAll(t.Text, "`", ""), "\n\n") {
		text += wrap("  ", paragraph) + "\n"
	}
	var fields []string
	for _, other := range Topics() {
		if field, ok := strings.CutPrefix(other.Name, t.Name+"."); ok && !strings.Contains(field, ".") {
			fields = append(fields, field)
		}
	}
	if fields != nil && t.Section != "Rules" { // the rule equilibrium has none of the result's
		text += wrap("  Fields: ", strings.Join(fields, ", ")) + "\n"
	}
	return text + indented(t.Example)
}
