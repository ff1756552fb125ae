package host

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bestreply/bestreply/dsl"
	"github.com/bestreply/bestreply/runtime/internal/lower"
)

const maxFileBytes = 512 << 20

// Resolve gives the path, within the host's files, that a script means by the one it wrote.
// Each ".." stays, since only the system knows where it leads after a link.
func Resolve(at dsl.Span, written string) string {
	name := filepath.ToSlash(written)
	if at.Source != nil && at.Source.Dir != "" && !filepath.IsAbs(written) {
		name = at.Source.Dir + "/" + name
	}
	parts := strings.Split(name, "/")
	if !slices.Contains(parts, "..") {
		return path.Clean(name)
	}
	steps := slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" || part == "." })
	return strings.TrimPrefix(parts[0]+"/"+strings.Join(steps, "/"), "./")
}

// Dir is path.Dir for what Resolve gives.
func Dir(name string) string {
	dir, _ := path.Split(name)
	return Resolve(dsl.Span{}, dir)
}

// Physical gives the absolute path of a folder on the system's disk, without links if it exists.
func Physical(dir string) (string, error) {
	dir = filepath.FromSlash(dir)
	if !filepath.IsAbs(dir) {
		current, err := os.Getwd()
		if err != nil {
			return "", err
		}
		dir = current + string(filepath.Separator) + dir // Join would drop each ".."
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		return resolved, nil
	}
	return filepath.Clean(dir), nil
}

// open asks for a path as written where the files allow it. An fs.FS takes only clean ones.
func open(files fs.FS, name string) (fs.File, error) {
	if system, ok := files.(interface {
		OpenPath(name string) (fs.File, error)
	}); ok {
		return system.OpenPath(name)
	}
	return files.Open(path.Clean(name))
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
	file, err := open(files, name)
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
