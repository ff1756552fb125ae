package cli

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime"
)

// addHelp adds cobra's help and completion commands, changed so that an unknown topic is a mistake. It
// must follow SetOut, as cobra's completion keeps the stream that it finds.
func (a *app) addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, command := range root.Commands() {
		switch command.Name() {
		case "help":
			command.Use = "help [COMMAND | TOPIC]"
			command.Short = "Explain a command, or a word of the language"
			command.Long = ""
			command.Run, command.RunE = nil, a.help
		case "completion":
			command.Args, command.RunE = cobra.ArbitraryArgs, chooseShell
		}
	}
}

func (a *app) help(help *cobra.Command, args []string) error {
	command, rest, err := help.Root().Find(args)
	if err == nil && len(rest) == 0 {
		command.InitDefaultHelpFlag()
		command.InitDefaultVersionFlag()
		return command.Help()
	}
	topic := strings.NewReplacer(`"`, "", "\n", " ", "\r", " ").Replace(strings.Join(args, " "))
	err = a.exec(runtime.Script{Name: "help", Text: `help "` + topic + `"`, Interactive: true})
	if failure := (*runtime.Error)(nil); errors.As(err, &failure) {
		failure.Span = dsl.Span{}
		if !strings.HasPrefix(failure.Remedy, "Did you mean") {
			failure.Remedy = "bestreply help lists the commands, and help at the prompt lists the topics."
		}
	}
	return err
}

// chooseShell runs where completion is given no shell that it knows.
func chooseShell(completion *cobra.Command, args []string) error {
	if len(args) == 0 {
		return completion.Help()
	}
	var shells []string
	for _, shell := range completion.Commands() {
		shells = append(shells, shell.Name())
	}
	return &runtime.Error{Message: "there is no completion for " + args[0], Remedy: "The shells are " + strings.Join(shells, ", ") + "."}
}
