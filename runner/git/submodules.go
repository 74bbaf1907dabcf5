package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// UpdateSubmodules checks out the submodules that the person's checkout has,
// from that checkout where it holds their commits.
func (r *Repo) UpdateSubmodules(checkout string) error {
	if _, err := os.Stat(filepath.Join(r.Root, ".gitmodules")); err != nil {
		return nil
	}
	entries, err := r.call().list("config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil && !saidNo(err) {
		return err
	}
	for _, entry := range entries {
		key, path, _ := strings.Cut(entry, "\n")
		source := filepath.Join(checkout, path)
		if _, err := os.Stat(filepath.Join(source, ".git")); err != nil || !filepath.IsLocal(path) {
			continue
		}
		// Submodule commands pass --git-dir on to their children, so it is left out.
		c := call{dir: r.Root, flags: overrides}.config("protocol.file.allow=always", strings.TrimSuffix(key, "path")+"url="+source)
		if err := c.do("submodule", "--quiet", "update", "--force", "--checkout", "--", path); err != nil {
			return err
		}
		inner, err := Open(filepath.Join(r.Root, path))
		if err != nil {
			return err
		}
		if err := errors.Join(inner.Clean(nil), inner.initSubmodules(source)); err != nil {
			return err
		}
	}
	return nil
}

// initSubmodules does for a submodule's own clone what the person did for theirs.
func (r *Repo) initSubmodules(checkout string) error {
	if _, err := os.Stat(filepath.Join(r.Root, ".gitmodules")); err != nil {
		return nil
	}
	if err := (call{dir: r.Root, flags: overrides}).do("submodule", "--quiet", "init"); err != nil {
		return err
	}
	return r.UpdateSubmodules(checkout)
}

// DirtySubmodules lists the submodules whose files have changed, once everything else is staged.
func (r *Repo) DirtySubmodules() ([]string, error) {
	if _, err := os.Stat(filepath.Join(r.Root, ".gitmodules")); err != nil {
		return nil, nil //nolint:nilerr // No file, no submodules.
	}
	entries, err := r.own().changes("diff-files")
	return Paths(slices.DeleteFunc(entries, func(e Entry) bool { return !e.Gitlink })), err
}
