package runtime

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

// resolve makes a path that a script wrote relative to that script.
func resolve(at dsl.Span, written string) string {
	if name := filepath.ToSlash(written); at.Source == nil || filepath.IsAbs(written) {
		return path.Clean(name)
	}
	return path.Join(at.Source.Dir, filepath.ToSlash(written))
}

func (s *Session) readFile(at dsl.Span, written string) []byte {
	if s.options.Files == nil {
		lower.Fail(at.Errorf("cannot read %s: this session has no access to files", written).Fix("The host program grants it with Options.Files."))
	}
	name := resolve(at, written)
	data, err := readLimited(s.options.Files, name)
	if pathError := (*fs.PathError)(nil); errors.As(err, &pathError) {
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
	if info, err := file.Stat(); err == nil && info.Size() > maxFileBytes {
		return nil, tooLarge
	} else if err == nil {
		data.Grow(int(max(info.Size(), 0)) + bytes.MinRead)
	}
	if _, err = data.ReadFrom(io.LimitReader(file, maxFileBytes+1)); data.Len() > maxFileBytes {
		return nil, tooLarge
	}
	return data.Bytes(), err
}
