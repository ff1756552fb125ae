package stdlib

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// mostFound is the most topics that a search explains. It only names the rest.
const mostFound = 12

func wordsIn(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// mentions reports whether each word of a query is in a text. A word that is not very short may go on there.
func mentions(text string, query []string) bool {
	const short = 3
	words := wordsIn(text)
	for _, wanted := range query {
		matches := func(word string) bool {
			return word == wanted || word+"s" == wanted && len(word) > short || len(wanted) > short && strings.HasPrefix(word, wanted)
		}
		if !slices.ContainsFunc(words, matches) {
			return false
		}
	}
	return len(query) > 0
}

// Search lists the topics that mention every word of a query, first those that do in their names. It
// is "" where there are none.
func Search(query string) string {
	words := wordsIn(query)
	var named, others []Topic
	for _, topic := range Topics() {
		if mentions(topic.Name, words) {
			named = append(named, topic)
		} else if mentions(topic.Usage+" "+topic.Text, words) {
			others = append(others, topic)
		}
	}
	found := slices.Concat(named, others)
	if len(found) == 0 {
		return ""
	}
	explained, column := found[:min(len(found), mostFound)], 0
	for _, topic := range explained {
		column = max(column, len(topic.Name))
	}
	text := fmt.Sprintf("These topics mention %s:\n\n", query)
	for _, topic := range explained {
		text += wrap(fmt.Sprintf("  %-*s  ", column, topic.Name), topic.sentenceWith(words))
	}
	var rest []string
	for _, topic := range found[len(explained):] {
		rest = append(rest, topic.Name)
	}
	if rest != nil {
		text += "\n" + wrap("  Also: ", strings.Join(rest, ", "))
	}
	return text + "\nhelp NAME explains one of them.\n"
}

// sentenceWith is the first sentence that mentions the words, or else the first of all.
func (t Topic) sentenceWith(words []string) string {
	sentences := strings.SplitAfter(strings.Join(strings.Fields(strings.ReplaceAll(t.Text, "`", "")), " "), ". ")
	if mentions(t.Name, words) {
		return sentences[0]
	}
	k := slices.IndexFunc(sentences, func(sentence string) bool { return mentions(sentence, words) })
	return sentences[max(k, 0)]
}
