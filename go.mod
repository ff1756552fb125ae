module github.com/bestreply/bestreply

go 1.26.0

require (
	github.com/agnivade/levenshtein v1.2.2
	github.com/chzyer/readline v1.5.1
	github.com/creack/pty v1.1.24
	github.com/expr-lang/expr v1.18.2
	github.com/spf13/cobra v1.10.2
	golang.org/x/sys v0.51.0
	golang.org/x/text v0.45.0
	gonum.org/v1/gonum v0.18.0
)

require (
	github.com/inconshreveable/mousetrap v1.1.0 // indirect
	github.com/spf13/pflag v1.0.9 // indirect
	golang.org/x/tools v0.53.0 // indirect
)
