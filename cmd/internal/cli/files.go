package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/bestreply/bestreply/cmd/internal/export"
	"github.com/bestreply/bestreply/cmd/internal/plots"
	"github.com/bestreply/bestreply/runtime"
)

// disk lets scripts read any path that the user could, and remembers what they read.
type disk struct {
	// read has paths for keys. A sweep opens files from several goroutines.
	read sync.Map
}

func (d *disk) Open(name string) (fs.File, error) { return d.OpenPath(name) }

// OpenPath leaves each ".." to the system.
func (d *disk) OpenPath(name string) (fs.File, error) {
	file, err := os.Open(filepath.FromSlash(name))
	if err != nil {
		return nil, err
	}
	d.read.Store(name, true)
	return file, nil
}

// withFiles handles the outputs that become files, and passes the rest to show.
func (a *app) withFiles(files *disk, show func(runtime.Output) error) func(runtime.Output) error {
	return func(output runtime.Output) error {
		var target *runtime.Target
		var write func(io.Writer) error
		switch result := output.Result.(type) {
		case *runtime.Save:
			target = &result.Target
			write = func(to io.Writer) error { return export.Write(to, result) }
		case *runtime.Plot:
			for _, warning := range plots.Warnings(result) {
				if err := show(runtime.Output{Command: "warning", Span: output.Span, Result: output.Span.Errorf("%s", warning).Error()}); err != nil {
					return err
				}
			}
			target = result.Target
			write = func(to io.Writer) error { return plots.Write(to, result, result.Target.Format) }
			if target == nil {
				output.Result = plots.Text(result)
				if a.json {
					output.Result = runtime.Fields{{Name: "file"}, {Name: "text", Value: output.Result}}
				}
				return show(output)
			}
		default:
			return show(output)
		}
		if err := a.checkTarget(files, target); err != nil {
			return err
		}
		if err := writeTarget(target, write); err != nil {
			return err
		}
		output.Result = runtime.Fields{{Name: "file", Value: target.Path}}
		if !a.json {
			output.Command, output.Result = "note", "wrote "+target.Path
		}
		return show(output)
	}
}

// checkTarget refuses to replace a file that must stay.
func (a *app) checkTarget(files *disk, target *runtime.Target) error {
	refuse := func(reason string) error {
		return target.Span.Errorf("will not overwrite %s: %s", target.Path, reason).Fix("Choose another name.")
	}
	switch old, _ := os.Stat(filepath.FromSlash(target.Path)); {
	case old == nil: // whatever the reason, writing will meet it too
		return nil
	case !old.Mode().IsRegular():
		return refuse("it is not a plain file")
	case old.Mode().Perm()&0o200 == 0:
		return refuse("it is read-only")
	case a.isInput(files, target, old):
		return refuse("the script reads it")
	}
	return nil
}

// isInput compares files, not names, so that no link or other spelling gets past it.
func (a *app) isInput(files *disk, target *runtime.Target, old fs.FileInfo) bool {
	names := append([]string{target.Span.Source.Name}, target.Inputs...)
	for name := range files.read.Range {
		path, _ := name.(string)
		names = append(names, path)
	}
	for _, name := range names {
		if info, err := os.Stat(filepath.FromSlash(name)); err == nil && os.SameFile(info, old) {
			return true
		}
	}
	piped, ok := a.in.(fs.File)
	if !ok {
		return false
	}
	info, err := piped.Stat()
	return err == nil && os.SameFile(info, old)
}

// writeTarget writes a whole file or nothing, through a link if the name is one.
func writeTarget(target *runtime.Target, write func(io.Writer) error) error {
	name := filepath.FromSlash(target.Path)
	written, base := filepath.Split(name)
	folder, err := filepath.EvalSymlinks(written + ".")
	if errors.Is(err, fs.ErrNotExist) {
		failure := target.Span.Errorf("cannot write %s: there is no folder %s", target.Path, strings.TrimSuffix(written, string(filepath.Separator)))
		failure.Cause = err
		return failure.Fix("Make the folder first. Paths are relative to the script.")
	}
	if err == nil {
		name = filepath.Join(folder, base)
		if resolved, err := filepath.EvalSymlinks(name); err == nil {
			name = resolved
		}
		err = replaceFile(name, func(to io.Writer) error {
			if err := write(export.Stoppable(target.Context, to)); err != nil {
				return err
			}
			return target.Context.Err()
		})
	}
	if err == nil || errors.As(err, new(*runtime.Error)) || errors.Is(err, target.Context.Err()) {
		return err
	}
	for errors.Unwrap(err) != nil { // the outer errors name the temporary file
		err = errors.Unwrap(err)
	}
	failure := target.Span.Errorf("cannot write %s: %v", target.Path, err).Fix("Nothing was changed. Check that there is room, and that you may write there.")
	failure.Cause = err
	return failure
}
