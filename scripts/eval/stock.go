package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// stock holds the fixtures as an agent may see them, each built once. It lies
// outside the repository, whose tests and docs give every answer.
type stock struct{ testdata, dir string }

func newStock(testdata string) (*stock, error) {
	packages := filepath.Join(testdata, "node_modules")
	if _, err := os.Stat(packages); err != nil {
		return nil, fmt.Errorf("%w; run scripts/install-packages.sh", err)
	}
	dir, err := os.MkdirTemp("", "eval")
	if err != nil {
		return nil, err
	}
	s := &stock{testdata, dir}
	if err := os.Symlink(packages, filepath.Join(dir, "node_modules")); err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *stock) remove() { _ = os.RemoveAll(s.dir) }

// path returns a PATH with the fixtures' tools on it.
func (s *stock) path() string {
	return "PATH=" + filepath.Join(s.dir, "node_modules", ".bin") + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// copyOf returns a new folder with a built fixture in it.
func (s *stock) copyOf(ctx context.Context, fixture string) (string, error) {
	built := filepath.Join(s.dir, "built", fixture)
	if _, err := os.Stat(built); err != nil {
		if err := s.build(ctx, fixture, built); err != nil {
			return "", err
		}
	}
	project, err := os.MkdirTemp(s.dir, "project")
	if err != nil {
		return "", err
	}
	return project, os.CopyFS(project, os.DirFS(built))
}

// comment matches the markers and remarks of a fixture, which point at its faults.
var comment = regexp.MustCompile(`(?m)(^|[ \t]+)// .*$`)

// build takes the comments out first, so that no output or source map has them either. Lines keep their numbers.
func (s *stock) build(ctx context.Context, fixture, into string) error {
	if err := os.CopyFS(into, os.DirFS(filepath.Join(s.testdata, fixture))); err != nil {
		return err
	}
	root, err := os.OpenRoot(into)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	err = fs.WalkDir(root.FS(), ".", func(name string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		text, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		return root.WriteFile(name, comment.ReplaceAll(text, nil), 0o600)
	})
	if err != nil {
		return err
	}
	if _, err := root.Stat("package.json"); errors.Is(err, fs.ErrNotExist) {
		return nil // Plain JavaScript needs no build.
	}
	if output, err := inGroup(ctx, into, []string{s.path()}, "npm", "run", "build").CombinedOutput(); err != nil {
		return fmt.Errorf("building the fixture %s: %w\n%s", fixture, err, output)
	}
	return nil
}
