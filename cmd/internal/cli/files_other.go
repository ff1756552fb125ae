//go:build !windows

package cli

import (
	"io"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replaceFile gives a file its new content only once all of that is written.
func replaceFile(name string, write func(io.Writer) error) error {
	file, err := renameio.NewPendingFile(name, renameio.WithTempDir(filepath.Dir(name)), renameio.WithPermissions(0o666), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer file.Cleanup() //nolint:errcheck // the failure that left something to clean up matters more
	if err := write(file); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}
