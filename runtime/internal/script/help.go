package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/command"
	"github.com/bestreply/bestreply/runtime/internal/listing"
	"github.com/bestreply/bestreply/runtime/internal/lower"
	"github.com/bestreply/bestreply/stdlib"
)

func show(c *command.Command) {
	c.Emit("show", cmp.Or(listing.Show(c.Model, c.Group), "Nothing is declared."))
}

func help(c *command.Command) {
	st := c.Statement
	if st.Name == nil {
		c.Emit("help", stdlib.Overview())
		return
	}
	name := st.Name.Name
	var parts []string
	if d := c.Model.Get(name); d != nil && !strings.HasPrefix(name, "·") {
		parts = append(parts, "Declared here:\n  "+listing.Declaration(c.Model, d)+"\n")
	} else if c.Workspace.Functions[name] != nil {
		parts = append(parts, name+" is a function of the host program.\n")
	}
	if text := stdlib.Help(name); text != "" {
		parts = append(parts, text)
	} else if dot := strings.LastIndex(name, "."); dot > 0 && slices.Contains(Names(c.Workspace, c.Model, name[:dot]), name[dot+1:]) {
		parts = append(parts, cmp.Or(stdlib.Help(kindOf(c.Model, name)), stdlib.Help(kindOf(c.Model, name[:dot]))))
	}
	if parts == nil {
		if found := stdlib.Search(name); found != "" {
			c.Emit("help", found)
			return
		}
		names := Names(c.Workspace, c.Model, "")
		for _, topic := range stdlib.Topics() {
			names = append(names, topic.Name)
		}
		err := st.Name.Errorf("there is no help for %s", name).Fix("help by itself lists the topics.")
		if guess := dsl.Closest(name, names); guess != "" {
			err.Remedy = "Did you mean help " + guess + "?"
		}
		lower.Fail(err)
	}
	c.Emit("help", strings.Join(parts, "\n"))
}
