package cli

import (
	"io/fs"
	"os"
	"path/filepath"

	"github.com/bestreply/bestreply/runtime"
)

// disk lets scripts read any path that the user could.
type disk struct{}

func (*disk) Open(name string) (fs.File, error) { return os.Open(filepath.FromSlash(name)) }

// withFiles handles the outputs that become files, and passes the rest to show.
func (a *app) withFiles(_ *disk, show func(runtime.Output) error) func(runtime.Output) error {
	return show
}
