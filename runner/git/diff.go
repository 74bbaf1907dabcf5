package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Entry is one changed path.
type Entry struct {
	Path string
	// Old and New name the content. Old is "" for an added file, and New for a deleted one.
	Old, New string
	// Mode is the new mode, in octal.
	Mode string
	// Gitlink is set when the path names or named a commit of another repository.
	Gitlink bool
}

// Changed lists the paths in which two trees or commits differ. A rename is both of its paths.
func (r *Repo) Changed(from, to string) ([]Entry, error) {
	return r.call().changes("diff-tree", "-r", from, to)
}

// changes reads the entries that one of git's diff commands prints.
func (c call) changes(command string, args ...string) ([]Entry, error) {
	fields, err := c.list(append([]string{command, "-z", "--no-renames", "--ignore-submodules=none"}, args...)...)
	if err != nil {
		return nil, err
	}
	var entries []Entry
	for pair := range slices.Chunk(fields, 2) {
		meta := strings.Fields(pair[0])
		entry := Entry{Path: pair[1], Old: meta[2], New: meta[3], Mode: meta[1], Gitlink: meta[0] == ":160000" || meta[1] == "160000"}
		switch meta[4] {
		case "A":
			entry.Old = ""
		case "D":
			entry.New = ""
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

// Paths returns the entries' paths.
func Paths(entries []Entry) []string {
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = entry.Path
	}
	return paths
}

// EachBlob calls visit with the position and the first limit bytes of each blob.
func (r *Repo) EachBlob(ids []string, limit int, visit func(i int, content []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	cmd, err := r.call().input(strings.Join(ids, "\n")+"\n").command("cat-file", "--buffer", "--batch=%(objectsize)")
	if err != nil {
		return err
	}
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	defer cmd.Wait() //nolint:errcheck // A failure shows as a short read.
	defer pipe.Close()
	out := bufio.NewReader(pipe)
	var content []byte
	for i, id := range ids {
		var size int
		if _, err := fmt.Fscanln(out, &size); err != nil {
			return fmt.Errorf("git cat-file %s: %w", id, err)
		}
		content = slices.Grow(content[:0], min(size, limit))[:min(size, limit)]
		if _, err := io.ReadFull(out, content); err != nil {
			return fmt.Errorf("git cat-file %s: %w", id, err)
		}
		visit(i, content)
		if _, err := out.Discard(size - len(content) + 1); err != nil {
			return fmt.Errorf("git cat-file %s: %w", id, err)
		}
	}
	return nil
}

// Diff streams the patch between two commits, or only its statistics.
func (r *Repo) Diff(ctx context.Context, w io.Writer, from, to string, stat bool) error {
	format := "--patch"
	if stat {
		format = "--stat"
	}
	cmd, err := r.call().until(ctx).config("core.quotePath=false").command("diff-tree", "-r", "--find-renames", format, from, to)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("git diff-tree: %w: %s", err, strings.TrimSpace(stderr.String()))
	}
	return nil
}

// Uncommitted returns the patch from HEAD to a file as it now is.
func (r *Repo) Uncommitted(path string) (string, error) {
	return r.call().run("diff-index", "--patch", "HEAD", "--", ":(literal)"+path)
}

// AddsMarkers reports whether a change adds conflict markers to a file. They
// are seven characters long unless its conflict-marker-size attribute says
// otherwise, which is how a file can quote some.
func (r *Repo) AddsMarkers(from, to, path string) (bool, error) {
	attribute, err := r.call().list("check-attr", "-z", "conflict-marker-size", "--", path)
	if err != nil {
		return false, err
	}
	size, err := strconv.Atoi(attribute[2])
	if err != nil || size < 1 {
		size = 7
	}
	count := func(commit string) (n int, err error) {
		content, err := r.readIfThere(commit + ":" + path)
		for line := range bytes.Lines(content) {
			if len(line) > size && line[size] == ' ' && strings.IndexByte("<>|", line[0]) >= 0 && bytes.Count(line[:size], line[:1]) == size {
				n++
			}
		}
		return n, err
	}
	before, errBefore := count(from)
	after, err := count(to)
	return after > before, errors.Join(errBefore, err)
}
