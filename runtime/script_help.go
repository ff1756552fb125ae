package runtime

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/stdlib"
)

func (s *Session) show(st *dsl.Statement, _ *lower.Scope) {
	w := &scribe{Session: s, forPeople: true}
	s.emit("show", st.Span, cmp.Or(joinParagraphs(w.listing(&s.model, listedNames(&s.model))), "Nothing is declared."))
}

func (s *Session) help(st *dsl.Statement, _ *lower.Scope) {
	if st.Name == nil {
		s.emit("help", st.Span, stdlib.Overview())
		return
	}
	name := st.Name.Name
	var parts []string
	if d := s.model.Get(name); d != nil && !strings.HasPrefix(name, "·") {
		parts = append(parts, "Declared here:\n  "+(&scribe{Session: s, forPeople: true}).declaration(&s.model, d)+"\n")
	} else if s.options.Functions[name] != nil {
		parts = append(parts, name+" is a function of the host program.\n")
	}
	if text := stdlib.Help(name); text != "" {
		parts = append(parts, text)
	} else if dot := strings.LastIndex(name, "."); dot > 0 && slices.Contains(s.Names(name[:dot]), name[dot+1:]) {
		parts = append(parts, cmp.Or(stdlib.Help(s.kindOf(name)), stdlib.Help(s.kindOf(name[:dot]))))
	}
	if parts == nil {
		names := s.Names("")
		for _, topic := range stdlib.Topics() {
			names = append(names, topic.Name)
		}
		err := st.Name.Errorf("there is no help for %s", name).Fix("help by itself lists the topics.")
		if guess := dsl.Closest(name, names); guess != "" {
			err.Remedy = "Did you mean help " + guess + "?"
		}
		lower.Fail(err)
	}
	s.emit("help", st.Span, strings.Join(parts, "\n"))
}
