package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/orch/orch/runner/git"
)

const fetchTimeout = 30 * time.Second

// UsualBases are the branches that a plan starts from unless told otherwise, best first.
var UsualBases = [][]string{{"develop"}, {"dev"}, {"main", "master"}}

// findBase returns the branch that a plan starts from, and its commit.
func (r *planRun) findBase(ctx context.Context, name string) (string, string, error) {
	current, err := r.Repo.CurrentBranch()
	if err != nil {
		return "", "", err
	}
	if name == "" && !slices.Contains(slices.Concat(UsualBases...), current) {
		name = current
	}
	remote := r.settings.RemoteOf(cmp.Or(name, current))
	if remote != "" {
		limited, cancel := context.WithTimeout(ctx, fetchTimeout)
		defer cancel()
		if err := r.Repo.Fetch(limited, remote); ctx.Err() != nil {
			return "", "", ctx.Err()
		} else if err != nil {
			r.notice("could not fetch %s, so the base may be out of date: %v", remote, err)
		}
	}
	ranks := [][]string{{name}}
	if name == "" {
		ranks = UsualBases
	}
	var names []string
	for _, choice := range slices.Concat(ranks...) {
		names = append(names, twins(choice, remote)...)
	}
	refs, err := r.Repo.Refs(names...)
	if err != nil {
		return "", "", err
	}
	for _, choices := range ranks {
		var newest git.Ref
		chosen := ""
		for _, choice := range choices {
			ref, err := r.fresher(refs, choice, remote)
			if err != nil {
				return "", "", err
			}
			if ref.Date > newest.Date {
				newest, chosen = ref, choice
			}
		}
		if chosen != "" {
			if name == "" && current == "" && !r.Repo.Contains(newest.Commit, "HEAD") {
				r.notice("HEAD is detached and has commits that %s lacks; the plan starts from %[1]s without them, unless you set `base`", chosen)
			}
			return chosen, newest.Commit, nil
		}
	}
	commit, err := r.Repo.Resolve(cmp.Or(name, "HEAD"))
	switch {
	case err != nil || commit != "":
		return name, commit, err
	case name == "" || name == current:
		return "", "", errors.New("this repository has no commits yet; commit something for the plan to start from")
	}
	return "", "", fmt.Errorf("the base %q is no branch, tag or commit here; fetch it, or change `base` in the plan", name)
}

// twins returns the full names of a branch, here and on the remote.
func twins(branch, remote string) []string {
	return []string{"refs/heads/" + branch, "refs/remotes/" + cmp.Or(remote, "origin") + "/" + branch}
}

// fresher returns whichever of a branch and its remote twin, among all, contains the other.
func (r *planRun) fresher(all []git.Ref, branch, remote string) (git.Ref, error) {
	names := twins(branch, remote)
	refs := slices.DeleteFunc(slices.Clone(all), func(ref git.Ref) bool { return !slices.Contains(names, ref.Name) })
	switch {
	case len(refs) == 0:
		return git.Ref{}, nil
	case len(refs) == 1 || r.Repo.Contains(refs[0].Commit, refs[1].Commit):
		return refs[0], nil
	case r.Repo.Contains(refs[1].Commit, refs[0].Commit):
		return refs[1], nil
	}
	twin := strings.TrimPrefix(names[1], "refs/remotes/")
	return git.Ref{}, fmt.Errorf("the base %s and %s have diverged; merge or rebase them, or choose in the plan with `base: %s` or `base: %s`", branch, twin, names[0], twin)
}
