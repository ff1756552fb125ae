package cli

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/examples"
	"github.com/bestreply/bestreply/runtime"
)

func exampleNames() []string {
	names, _ := fs.Glob(examples.Files, "*.game") // the pattern is well formed
	for k, name := range names {
		names[k] = strings.TrimSuffix(name, ".game")
	}
	return names
}

func (a *app) examplesCommand() *cobra.Command {
	return &cobra.Command{
		Use: "examples [NAME]", Short: "List the built-in examples, or print one", Args: cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return exampleNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.listExamples()
			}
			name := strings.TrimSuffix(args[0], ".game")
			text, err := examples.Files.ReadFile(name + ".game")
			if err != nil {
				failure := &runtime.Error{Message: "there is no example " + name, Remedy: "bestreply examples lists them."}
				if guess := dsl.Closest(name, exampleNames()); guess != "" {
					failure.Remedy = "Did you mean " + guess + "?"
				}
				return failure
			}
			_, err = a.out.Write(text)
			return err
		},
	}
}

// listExamples gives each name with its script's first line.
func (a *app) listExamples() error {
	var list strings.Builder
	for _, name := range exampleNames() {
		text, err := examples.Files.ReadFile(name + ".game")
		if err != nil {
			return err
		}
		title, _, _ := strings.Cut(string(text), "\n")
		fmt.Fprintf(&list, "%-18s %s\n", name, strings.TrimPrefix(title, "# "))
	}
	_, err := fmt.Fprintf(a.out, "%s\nRun one with: bestreply examples cournot | bestreply\n", list.String())
	return err
}
