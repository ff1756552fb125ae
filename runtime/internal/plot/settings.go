package plot

import (
	"slices"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

var (
	switchSettings = []string{"logx", "logy", "logz", "lines"}
	textSettings   = []string{"title", "xlabel", "ylabel", "labels"}
)

func (p *plotting) readSettings() {
	p.settings = map[string]dsl.Clause{}
	known := slices.Concat(switchSettings, textSettings)
	for _, clause := range p.Statement.Clauses {
		name := clause.Name.Name
		_, twice := p.settings[name]
		switch {
		case !slices.Contains(known, name):
			lower.Fail(clause.Name.Errorf("plot has no setting %s", name).Fix("%s", lower.Among(name, "It has", known)))
		case twice:
			lower.Fail(clause.Name.Errorf("%s is set twice", name).Fix("Keep one of them."))
		case clause.Value == nil && slices.Contains(textSettings, name):
			lower.Fail(clause.Name.Errorf("%s needs a value", name).Fix(`Write it like this: with title = "Prices", labels = ["before", "after"]`))
		}
		p.settings[name] = clause
	}
}

func (p *plotting) switchedOn(name string) bool {
	clause, given := p.settings[name]
	if clause.Value == nil {
		return given
	}
	on, ok := p.Eval(clause.Value).(bool)
	if !ok {
		lower.Fail(clause.Value.Errorf("%s is true or false", name).Fix("Write just: with %s", name))
	}
	return on
}

func (p *plotting) text(name string) *string {
	if e := p.settings[name].Value; e != nil {
		return new(lower.Text(e, "the "+name, p.Eval(e)))
	}
	return nil
}

// labels is the setting of that name, or nil.
func (p *plotting) labels() (labels []string) {
	e := p.settings["labels"].Value
	if e == nil {
		return nil
	}
	value := p.Eval(e)
	items, isList := lower.Items(value)
	if !isList {
		items = []lower.Value{value}
	}
	for _, item := range items {
		labels = append(labels, lower.Text(e, "a label", item))
	}
	return labels
}

// relabel gives each entry of the legend its label. Labels that go one to each thing plotted were
// applied as the lines were named.
func (p *plotting) relabel() {
	var entries []*string
	for k, line := range p.Lines {
		if line.Name != "" {
			entries = append(entries, &p.Lines[k].Name)
		}
	}
	for k := range p.Maps {
		entries = append(entries, &p.Maps[k].Scale.Label)
	}
	e, labels := p.settings["labels"].Value, p.labels()
	switch {
	case len(labels) == len(entries):
		for k, entry := range entries {
			*entry = labels[k]
		}
	case e != nil && (len(labels) != len(p.Statement.Values) || p.Plane || p.Maps != nil):
		lower.Fail(e.Errorf("the legend has %d entries, but labels has %d", len(entries), len(labels)).Fix("Give one label for each line."))
	}
}
