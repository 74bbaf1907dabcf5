package git

import (
	"fmt"
	"strings"
)

// Change is one commit on top of a base. It is empty when Commit is Base.
type Change struct {
	Base   string `json:"base"`
	Commit string `json:"commit"`
	Tree   string `json:"tree"`
}

// Empty reports whether the change changes nothing.
func (c Change) Empty() bool { return c.Commit == c.Base }

// Commit is a commit object.
type Commit struct {
	ID, Tree, Parent, Message string
}

// Unchanged returns the empty change on top of the commit.
func (c Commit) Unchanged() Change { return Change{Base: c.ID, Commit: c.ID, Tree: c.Tree} }

// ReadCommit reads the commit that rev names.
func (r *Repo) ReadCommit(rev string) (Commit, error) {
	out, err := r.call().run("rev-list", "-1", "--no-commit-header", "--format=%H %T %P%n%B", "--end-of-options", rev, "--")
	if err != nil {
		return Commit{}, err
	}
	header, message, _ := strings.Cut(out, "\n")
	ids := append(strings.Fields(header), "")
	if len(ids) < 3 {
		return Commit{}, fmt.Errorf("%s is not a commit", rev)
	}
	return Commit{ID: ids[0], Tree: ids[1], Parent: ids[2], Message: strings.TrimRight(message, "\n") + "\n"}, nil
}

// Messages returns the message of each commit, by its id.
func (r *Repo) Messages(ids []string) (map[string]string, error) {
	messages := map[string]string{}
	if len(ids) == 0 {
		return messages, nil
	}
	out, err := r.call().input(strings.Join(ids, "\n")+"\n").run("rev-list", "--no-walk", "--no-commit-header", "--format=%H %B%x00", "--stdin")
	for record := range strings.SplitSeq(out, "\x00\n") {
		id, message, _ := strings.Cut(record, " ")
		messages[id] = strings.TrimRight(message, "\n") + "\n"
	}
	return messages, err
}

// CommitTree makes a commit object without moving any ref.
func (r *Repo) CommitTree(tree, parent, message string, sign bool) (string, error) {
	return r.call().input(message).line("commit-tree", signing(sign), "-p", parent, tree)
}

// CommitMerge is CommitTree with two parents.
func (r *Repo) CommitMerge(tree, into, from, message string, sign bool) (string, error) {
	return r.call().input(message).line("commit-tree", signing(sign), "-p", into, "-p", from, tree)
}

func signing(sign bool) string {
	if sign {
		return "--gpg-sign"
	}
	return "--no-gpg-sign"
}

// ReadChange reads a commit as a change to its parent, of which it must have exactly one.
func (r *Repo) ReadChange(rev string) (Change, error) {
	out, err := r.call().run("rev-list", "-1", "--no-commit-header", "--format=%H %T %P", "--end-of-options", rev, "--")
	ids := strings.Fields(out)
	if err != nil {
		return Change{}, err
	} else if len(ids) != 3 {
		return Change{}, fmt.Errorf("%s is not a commit with one parent", rev)
	}
	return Change{Commit: ids[0], Tree: ids[1], Base: ids[2]}, nil
}

// CommitData makes a commit without a parent that holds one file.
func (r *Repo) CommitData(name string, data []byte) (string, error) {
	blob, err := r.call().input(string(data)).line("hash-object", "-w", "--stdin")
	if err != nil {
		return "", err
	}
	tree, err := r.call().input("100644 blob " + blob + "\t" + name + "\n").line("mktree")
	if err != nil {
		return "", err
	}
	return r.call().line("commit-tree", "--no-gpg-sign", "-m", name, tree)
}

// ReadData returns the file of a commit that CommitData made, whatever its size.
func (r *Repo) ReadData(commit, name string) ([]byte, error) {
	out, err := r.call().run("cat-file", "blob", commit+":"+name)
	return []byte(out), err
}
