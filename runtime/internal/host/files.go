package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

const maxFileBytes = 512 << 20

// Resolve gives the path, within the host's files, that a script means by the one it wrote.
func Resolve(at dsl.Span, written string) string {
	name := filepath.ToSlash(written)
	if at.Source == nil || filepath.IsAbs(written) {
		return path.Clean(name)
	}
	return path.Join(at.Source.Dir, name)
}

// ReadFile reads a file that a script names. With nil for files, it fails.
func ReadFile(files fs.FS, at dsl.Span, written string) []byte {
	if files == nil {
		lower.Fail(at.Errorf("cannot read %s: this session has no access to files", written).Fix("The host program grants it with Options.Files."))
	}
	name := Resolve(at, written)
	data, err := readLimited(files, name)
	var pathError *fs.PathError
	if errors.As(err, &pathError) {
		err = pathError.Err
	}
	if err != nil {
		failure := at.Errorf("cannot read %s: %v", name, err).Fix("Paths are relative to the script.")
		failure.Cause = err
		lower.Fail(failure)
	}
	return data
}

func readLimited(files fs.FS, name string) ([]byte, error) {
	file, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // it was only read
	tooLarge := errors.New("it is larger than 512 MB, the limit")
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > maxFileBytes {
			return nil, tooLarge
		}
		data.Grow(int(max(info.Size(), 0)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(file, maxFileBytes+1))
	if data.Len() > maxFileBytes {
		return nil, tooLarge
	}
	return data.Bytes(), err
}
