package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/orch/orch/runner/proc"
)

// RemoteURL returns a remote's URL as it is configured, or "" if there is no such remote.
func (r *Repo) RemoteURL(name string) (string, error) {
	return r.call().line("config", "--default=", "--get", "remote."+name+".url")
}

// Fetch updates a remote's tracking refs.
func (r *Repo) Fetch(ctx context.Context, remote string) error {
	return r.call().until(ctx).do("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--end-of-options", remote)
}

// Push pushes one branch and nothing else, without force. Unlike orch's
// plumbing it runs as the person's own push would: with their hooks, and on
// their terminal, where git and ssh ask for credentials.
func (r *Repo) Push(ctx context.Context, remote, branch string, output io.Writer) error {
	ref := "refs/heads/" + branch
	cmd, err := call{ctx: ctx, dir: r.Root}.command("push", "--set-upstream", "--no-follow-tags", "--end-of-options", remote, ref+":"+ref)
	if err != nil {
		return err
	}
	cmd.Env, cmd.SysProcAttr, cmd.Stdout, cmd.Stderr = proc.Environ(), nil, output, output
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 5*time.Second
	if err = cmd.Run(); ctx.Err() != nil {
		return ctx.Err()
	} else if errors.As(err, new(*exec.ExitError)) {
		return fmt.Errorf("git could not push %s to %s, for the reason above; orch never forces", branch, remote)
	}
	return err
}

// PushRefs carries out refspecs on a remote, without hooks and without pushing anything else.
func (r *Repo) PushRefs(ctx context.Context, remote string, refspecs []string) error {
	return r.call().until(ctx).do(append([]string{"push", "--quiet", "--no-follow-tags", "--no-signed", "--recurse-submodules=no", "--end-of-options", remote}, refspecs...)...)
}

// FetchRefs fetches refspecs from a remote, and nothing else.
func (r *Repo) FetchRefs(ctx context.Context, remote string, refspecs []string) error {
	return r.call().until(ctx).do(append([]string{"fetch", "--quiet", "--no-tags", "--no-prune", "--refmap=", "--no-write-fetch-head", "--no-write-commit-graph",
		"--no-auto-maintenance", "--no-recurse-submodules", "--end-of-options", remote}, refspecs...)...)
}

// RemoteRefs lists a remote's refs whose names start with prefix.
func (r *Repo) RemoteRefs(ctx context.Context, remote, prefix string) (names []string, err error) {
	out, err := r.call().until(ctx).run("ls-remote", "--refs", "--end-of-options", remote, prefix+"*")
	for line := range strings.Lines(out) {
		if _, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names, err
}
