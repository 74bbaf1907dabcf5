// Package git is the one place that runs git.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/orch/orch/runner/proc"
)

// ErrNoRepo means that a folder is not inside a git checkout.
var ErrNoRepo = errors.New("not inside a git repository; run `git init`, or change to your project's folder")

// Repo is one checkout of a repository.
type Repo struct {
	// Root is the top folder, GitDir this checkout's git directory, and
	// CommonDir the one that all checkouts share. All are absolute.
	Root, GitDir, CommonDir string
	// Locks are file locks that git's processes share, so that a lock outlasts
	// a killed orch for as long as its last git command does.
	Locks []*os.File

	drivers drivers
}

// Copy returns the same checkout, with nothing remembered of its settings.
func (r *Repo) Copy() *Repo {
	return &Repo{Root: r.Root, GitDir: r.GitDir, CommonDir: r.CommonDir, Locks: slices.Clip(r.Locks)}
}

// Open finds the checkout that holds dir.
func Open(dir string) (*Repo, error) {
	out, err := call{dir: dir}.run("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if failure := (*Error)(nil); errors.As(err, &failure) && strings.Contains(failure.Stderr, "not a git repository") {
		return nil, ErrNoRepo
	} else if failure != nil && strings.Contains(failure.Stderr, "must be run in a work tree") {
		return nil, errors.New("this folder holds git's own data; change to a checkout of your project")
	}
	if err != nil {
		return nil, err
	}
	paths := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if len(paths) != 3 {
		return nil, errTooOld
	}
	return &Repo{Root: paths[0], GitDir: paths[1], CommonDir: paths[2]}, nil
}

// Init makes a repository of the files in dir, with one commit, and with
// settings of its own so that it needs none of the person's.
func Init(dir, message string) (*Repo, error) {
	c := call{dir: dir, flags: overrides}
	for _, args := range [][]string{
		{"init", "--quiet", "--template=", "--initial-branch=main"},
		{"config", "user.name", "orch"}, {"config", "user.email", "orch@example.invalid"},
		{"config", "commit.gpgSign", "false"}, {"config", "core.hooksPath", ".git/hooks"}, {"config", "core.autocrlf", "false"},
		{"add", "--all", "--force"}, {"commit", "--quiet", "--message", message},
	} {
		if err := c.do(args...); err != nil {
			return nil, err
		}
	}
	return Open(dir)
}

// Error is a git command that failed.
type Error struct {
	Command string
	Code    int
	Stderr  string
}

func (e *Error) Error() string { return fmt.Sprintf("git %s: %s", e.Command, e.Stderr) }

// saidNo reports whether git exited 1, which many commands use for "no".
func saidNo(err error) bool {
	var failure *Error
	return errors.As(err, &failure) && failure.Code == 1
}

// overrides keep orch's own plumbing from running hooks, leaving daemons behind or recoding messages.
var overrides = []string{"-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false", "-c", "gc.auto=0", "-c", "maintenance.auto=false",
	"-c", "i18n.commitEncoding=UTF-8", "-c", "i18n.logOutputEncoding=UTF-8"}

var (
	program = sync.OnceValues(func() (string, error) { return exec.LookPath("git") })
	environ = sync.OnceValue(func() []string {
		return append(proc.Environ(), "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0", "LANGUAGE=en")
	})
)

// call is how one git command is run.
type call struct {
	ctx   context.Context
	dir   string
	flags []string
	env   []string
	stdin string
	locks []*os.File
}

func (r *Repo) call() call {
	// Naming the git directory keeps a worktree whose .git file was removed
	// from being mistaken for whatever repository lies above it.
	return call{dir: r.Root, locks: r.Locks, flags: append([]string{"--git-dir", r.GitDir, "--work-tree", r.Root}, overrides...)}
}

func (c call) config(settings ...string) call {
	for _, setting := range settings {
		c.flags = append(slices.Clip(c.flags), "-c", setting)
	}
	return c
}

// until makes the call end with ctx.
func (c call) until(ctx context.Context) call {
	c.ctx = ctx
	return c
}

func (c call) input(stdin string) call {
	c.stdin = stdin
	return c
}

func (c call) command(args ...string) (*exec.Cmd, error) {
	path, err := program()
	if err != nil {
		return nil, errors.New("git is not on PATH; install git 2.38 or newer")
	}
	if c.ctx == nil {
		c.ctx = context.Background()
	}
	cmd := exec.CommandContext(c.ctx, path, slices.Concat(c.flags, args)...)
	cmd.Dir, cmd.ExtraFiles = c.dir, c.locks
	cmd.Env = slices.Concat(environ(), c.env)
	// In its own session, git is spared the Ctrl-C that orch needs it for.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	}
	return cmd, nil
}

// run returns git's output, also when it fails.
func (c call) run(args ...string) (string, error) {
	cmd, err := c.command(args...)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err = cmd.Run()
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) {
		err = &Error{Command: args[0], Code: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	}
	return stdout.String(), err
}

func (c call) do(args ...string) error {
	_, err := c.run(args...)
	return err
}

func (c call) line(args ...string) (string, error) {
	out, err := c.run(args...)
	return strings.TrimSuffix(out, "\n"), err
}

// list returns the NUL-terminated fields of git's output.
func (c call) list(args ...string) ([]string, error) {
	out, err := c.run(args...)
	if out == "" {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), err
}

func (c call) paths(paths []string) call {
	if len(paths) == 0 {
		return c
	}
	return c.input(strings.Join(paths, "\x00") + "\x00")
}
