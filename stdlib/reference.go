package stdlib

import (
	_ "embed"
	"strings"
	"sync"
)

//go:embed reference.md
var reference string

// Topic is the help for one statement, function or field.
type Topic struct {
	Name string
	// Section is the heading that the topic stands under, such as "Functions: lists".
	Section string
	Usage   string
	Text    string
	// Example is a script that runs by itself. A comment "#= VALUE" gives what its line prints.
	Example string
}

// Topics lists all help in the order of reference.md, where each topic is a "###" heading, a
// line of usage in backquotes, some text, and an example in a game fence.
var Topics = sync.OnceValue(func() []Topic {
	var topics []Topic
	for _, section := range strings.Split(reference, "\n## ")[1:] {
		entries := strings.Split(section, "\n### ")
		heading, _, _ := strings.Cut(entries[0], "\n")
		for _, entry := range entries[1:] {
			name, body, _ := strings.Cut(entry, "\n")
			usage, body, _ := strings.Cut(strings.TrimSpace(body), "\n")
			text, example, _ := strings.Cut(body, "```game\n")
			example, _, _ = strings.Cut(example, "```")
			topics = append(topics, Topic{name, heading, strings.ReplaceAll(usage, "`", ""), strings.TrimSpace(text), example})
		}
	}
	return topics
})

// Functions lists the names of the library's functions.
func Functions() []string {
	var names []string
	for _, topic := range Topics() {
		if strings.HasPrefix(topic.Section, "Functions") {
			names = append(names, topic.Name)
		}
	}
	return names
}

// Usage shows how a function is called.
func Usage(name string) string {
	for _, topic := range Topics() {
		if topic.Name == name && strings.HasPrefix(topic.Section, "Functions") {
			return topic.Usage
		}
	}
	return name + "(...)"
}
