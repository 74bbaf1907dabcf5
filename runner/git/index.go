package git

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Files lists the tracked files and the untracked ones that git does not ignore.
func (r *Repo) Files(patterns ...string) ([]string, error) { return r.call().files(patterns) }

// FilesAround is Files for the checkout that holds dir, which need not be open. Its patterns need git's `top`.
func FilesAround(dir string, patterns ...string) ([]string, error) {
	return call{dir: dir, flags: overrides}.files(patterns)
}

func (c call) files(patterns []string) ([]string, error) {
	files, err := c.list(append([]string{"ls-files", "-z", "--full-name", "--cached", "--others", "--exclude-standard", "--"}, patterns...)...)
	slices.Sort(files)
	return slices.Compact(files), err
}

// staging reads the index that is about to be committed: `git commit -a` and
// `git commit FILE` hand their hooks a temporary one.
func (r *Repo) staging() call {
	c := r.call()
	if index := os.Getenv("GIT_INDEX_FILE"); index != "" {
		c.env = []string{"GIT_INDEX_FILE=" + index}
	}
	return c
}

// Staged lists the paths that the index adds or changes.
func (r *Repo) Staged() ([]string, error) {
	return r.staging().list("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=AM", "-z")
}

// ReadStaged returns a file as the index has it.
func (r *Repo) ReadStaged(path string) ([]byte, error) {
	return readBlob(r.staging(), ":0:"+path)
}

// ReadAt returns a file as a commit has it.
func (r *Repo) ReadAt(commit, path string) ([]byte, error) {
	return readBlob(r.call(), commit+":"+path)
}

// ReadAllStaged is ReadStaged for many files, with nil for those that the index lacks.
func (r *Repo) ReadAllStaged(paths []string) (map[string][]byte, error) {
	return readBlobs(r.staging(), ":0:", paths)
}

func readBlob(c call, name string) ([]byte, error) {
	blobs, err := readBlobs(c, "", []string{name})
	if err == nil && blobs[name] == nil {
		err = fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	return blobs[name], err
}

func readBlobs(c call, prefix string, names []string) (map[string][]byte, error) {
	var input strings.Builder
	for _, name := range names {
		input.WriteString(prefix + name + "\x00")
	}
	out, err := c.input(input.String()).run("cat-file", "-z", "--buffer", "--batch=%(objectsize) %(objecttype)")
	if err != nil {
		return nil, err
	}
	blobs := make(map[string][]byte, len(names))
	for _, name := range names {
		blobs[name] = nil
		if rest, missing := strings.CutPrefix(out, prefix+name+" missing\n"); missing {
			out = rest
			continue
		}
		var header string
		header, out, _ = strings.Cut(out, "\n")
		digits, kind, _ := strings.Cut(header, " ")
		if size, err := strconv.Atoi(digits); err == nil && size < len(out) {
			if kind == "blob" {
				blobs[name] = []byte(out[:size])
			}
			out = out[size+1:]
		}
	}
	return blobs, nil
}

// HooksDir returns the folder of the hooks that this checkout runs.
func (r *Repo) HooksDir() (string, error) {
	return call{dir: r.Root}.line("rev-parse", "--path-format=absolute", "--git-path", "hooks")
}

// IndexEntries returns the mode, blob and name of the tracked files that match.
func (r *Repo) IndexEntries(patterns ...string) ([]string, error) {
	return r.call().list(append([]string{"ls-files", "-z", "--stage", "--"}, patterns...)...)
}

// Tracked returns the set of tracked files.
func (r *Repo) Tracked() (map[string]bool, error) {
	names, err := r.call().list("ls-files", "-z")
	tracked := make(map[string]bool, len(names))
	for _, name := range names {
		tracked[name] = true
	}
	return tracked, err
}

// Untracked lists what git does not track: ignored folders whole, and other files one by one.
func (r *Repo) Untracked() ([]string, error) {
	entries, err := r.call().list("status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all")
	var paths []string
	for _, entry := range entries {
		if entry[0] == '?' || entry[0] == '!' {
			paths = append(paths, strings.TrimSuffix(entry[3:], "/"))
		}
	}
	return paths, err
}

// Ignored returns those of the paths that git's ignore rules match, tracked or not.
func (r *Repo) Ignored(paths []string) (map[string]bool, error) {
	ignored := map[string]bool{}
	if len(paths) == 0 {
		return ignored, nil
	}
	// The prefix keeps a name that starts with a colon from being read as a pathspec.
	matches, err := r.call().input("./"+strings.Join(paths, "\x00./")+"\x00").list("check-ignore", "--no-index", "-z", "--stdin")
	for _, match := range matches {
		ignored[strings.TrimPrefix(match, "./")] = true
	}
	if saidNo(err) {
		err = nil
	}
	return ignored, err
}
