package git

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// AddWorktree registers an empty worktree. Calls must not overlap: git
// stumbles over a worktree that is half made.
func (r *Repo) AddWorktree(dir, commit string) (*Repo, error) {
	// --force takes over the registration of a folder that someone deleted.
	err := r.own().do("worktree", "add", "--quiet", "--force", "--force", "--detach", "--no-checkout", dir, commit)
	if err != nil {
		return nil, err
	}
	return Open(dir)
}

// leftovers are what an interrupted git command leaves in a worktree's git directory,
// and info, which holds only the patterns of a sparse checkout.
var leftovers = []string{"info", "index.lock", "HEAD.lock", "rebase-merge", "rebase-apply", "sequencer",
	"MERGE_HEAD", "MERGE_MSG", "CHERRY_PICK_HEAD", "REVERT_HEAD", "REBASE_HEAD", "BISECT_LOG", "BISECT_START"}

// Mend clears what a half-done git command left in one of orch's own
// worktrees, and links the folder to the repository again. It keeps the files.
func (r *Repo) Mend() error {
	entries, err := os.ReadDir(r.GitDir)
	for _, entry := range entries {
		if slices.Contains(leftovers, entry.Name()) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(r.GitDir, entry.Name())))
		}
	}
	link, want := filepath.Join(r.Root, ".git"), "gitdir: "+r.GitDir+"\n"
	if got, _ := os.ReadFile(link); string(got) != want {
		err = errors.Join(err, os.RemoveAll(link), os.WriteFile(link, []byte(want), 0o644))
	}
	return err
}

// own is for commands on one of orch's worktrees. Whatever the person's settings
// say, it has every file, any file can be saved, and MadeHere has a reflog to read.
func (r *Repo) own() call {
	return r.call().config("core.sparseCheckout=false", "core.ignoreStat=false", "core.safecrlf=false", "core.logAllRefUpdates=true")
}

// Checkout makes the tracked files those of commit, with HEAD detached.
func (r *Repo) Checkout(commit string) error {
	return r.own().do("checkout", "--quiet", "--force", "--detach", "--no-recurse-submodules", commit, "--")
}

// Fill writes every file of HEAD, whatever is there. Checkout would look up every object once more.
func (r *Repo) Fill(ctx context.Context) error {
	if err := os.RemoveAll(filepath.Join(r.GitDir, "index")); err != nil {
		return err
	}
	return r.own().until(ctx).do("read-tree", "-u", "--reset", "--no-recurse-submodules", "HEAD")
}

// Attributes identifies the index's .gitattributes files.
func (r *Repo) Attributes() (string, error) {
	out, err := r.own().run("ls-files", "--stage", "-z", "--", ":(glob)**/.gitattributes")
	return fmt.Sprintf("%x", sha256.Sum256([]byte(out))), err
}

// Advance is Checkout for files that match the index. It looks only at those that differ in the commit.
func (r *Repo) Advance(commit string) error {
	c, head := r.own(), r.head()
	c.env = []string{"GIT_REFLOG_ACTION=checkout"} // for MadeHere
	// A reset would move a branch, and it fails if a file that setup or a task left is in the way.
	detached := head != "" && !strings.HasPrefix(head, "ref:")
	if detached && c.do("reset", "--quiet", "--merge", "--no-recurse-submodules", commit, "--") == nil {
		return nil
	}
	return r.Checkout(commit)
}

// head returns what the file HEAD holds, or "".
func (r *Repo) head() string {
	head, _ := os.ReadFile(filepath.Join(r.GitDir, "HEAD"))
	return strings.TrimSpace(string(head))
}

// Clean removes the untracked files that git does not ignore, except those in keep.
func (r *Repo) Clean(keep []string) error {
	args := []string{"clean", "-ffdq"}
	escape := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `)
	for _, path := range keep {
		args = append(args, "--exclude=/"+escape.Replace(path))
	}
	return r.own().do(args...)
}

// ErrPartlyStaged means that git could not read some files, and staged the rest.
var ErrPartlyStaged = errors.New("some files could not be saved")

// StageAll makes the index match the files.
func (r *Repo) StageAll() error {
	err := r.own().do("add", "--all", "--ignore-errors")
	if saidNo(err) {
		return fmt.Errorf("%w: %w", ErrPartlyStaged, err)
	}
	return err
}

// Stage makes the index match these files.
func (r *Repo) Stage(paths []string) error { return r.updateIndex(paths, "--add", "--remove") }

// Unstage takes paths out of the index and leaves the files.
func (r *Repo) Unstage(paths []string) error { return r.updateIndex(paths, "--force-remove") }

// Revert gives the entries' paths their old content in the index, and leaves the files.
func (r *Repo) Revert(entries []Entry) error {
	var records []string
	for _, e := range entries {
		records = append(records, e.Mode+" "+e.Old+"\t"+e.Path)
	}
	if len(records) == 0 {
		return nil
	}
	return r.own().paths(records).do("update-index", "-z", "--index-info")
}

// RawIDs returns the ids that files would have as blobs, without filters or converted line ends.
func (r *Repo) RawIDs(paths []string) (ids []string, err error) {
	for some := range slices.Chunk(paths, 100) {
		out, err := r.call().run(append([]string{"hash-object", "--no-filters", "--"}, some...)...)
		if err != nil {
			return nil, err
		}
		ids = append(ids, strings.Fields(out)...)
	}
	return ids, nil
}

// Unhide clears the assume-unchanged and skip-worktree marks. A file that is
// absent under such a mark, as in a sparse checkout, is not a deletion, so it comes back.
func (r *Repo) Unhide() error {
	entries, err := r.own().list("ls-files", "-v", "-z")
	var hidden []string
	for _, entry := range entries {
		if tag := entry[0]; tag == 'S' || tag == 's' || tag == 'h' {
			hidden = append(hidden, entry[2:])
		}
	}
	if err != nil || len(hidden) == 0 {
		return err
	}
	if err := errors.Join(r.updateIndex(hidden, "--no-assume-unchanged"), r.updateIndex(hidden, "--no-skip-worktree")); err != nil {
		return err
	}
	absent := slices.DeleteFunc(hidden, func(path string) bool {
		_, err := os.Lstat(filepath.Join(r.Root, path))
		return err == nil
	})
	return r.own().input(strings.Join(absent, "\x00")).do("checkout-index", "-z", "--stdin")
}

func (r *Repo) updateIndex(paths []string, flags ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return r.own().paths(paths).do(slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"})...)
}

// MadeHere lists the commits that HEAD last came to other than by a checkout.
func (r *Repo) MadeHere() (commits []string) {
	for _, move := range r.reflog("HEAD") {
		if move.action != "" && !strings.HasPrefix(move.action, "checkout:") {
			commits = append(commits, move.commit)
		}
	}
	return commits
}

// WriteTree stores the index as a tree.
func (r *Repo) WriteTree() (string, error) { return r.own().line("write-tree") }

// Detach points HEAD at a commit, leaving the index, the files and every branch alone.
func (r *Repo) Detach(commit string) error {
	if r.head() == commit {
		return nil
	}
	return r.call().do("update-ref", "--no-deref", "HEAD", commit)
}

// CommitArgv is the `git commit` that runs the hooks in a folder, with the
// message on standard input. Hooks are other people's programs, so the caller
// runs it as one.
func CommitArgv(hooks string) []string {
	return slices.Concat([]string{"git"}, overrides, []string{"-c", "core.hooksPath=" + hooks,
		"commit", "--quiet", "--no-gpg-sign", "--allow-empty", "--cleanup=whitespace", "--file=-"})
}
