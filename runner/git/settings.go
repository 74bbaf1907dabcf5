package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

var errTooOld = errors.New("orch needs git 2.38 or newer; upgrade git")

// Settings is what orch must know of a repository before it commits there.
type Settings struct {
	Version string
	// Sign is commit.gpgSign.
	Sign bool
	// Hooks is the folder of the commit hooks, or "" when none would run.
	Hooks string
	// Config holds git's configuration, by key.
	Config map[string]string
}

// Settings reads the repository's configuration, and fails with the remedy
// where a commit could not be made.
func (r *Repo) Settings() (Settings, error) {
	var s Settings
	var hooks string
	var old, unread, unhooked, committer, author error
	// A run waits for these answers, and none depends on another.
	var asking sync.WaitGroup
	asking.Go(func() { s.Version, old = version() })
	asking.Go(func() { s.Config, unread = r.config() })
	asking.Go(func() { hooks, unhooked = r.HooksDir() })
	asking.Go(func() { committer = r.call().do("var", "GIT_COMMITTER_IDENT") })
	asking.Go(func() { author = r.call().do("var", "GIT_AUTHOR_IDENT") })
	asking.Wait()
	if err := cmp.Or(old, unread, unhooked); err != nil {
		return s, err
	}
	s.Sign = !slices.Contains([]string{"", "false", "no", "off", "0"}, strings.ToLower(s.Config["commit.gpgsign"]))
	hooked := hasCommitHook(hooks)
	for key := range s.Config {
		hooked = hooked || strings.HasPrefix(key, "hook.")
	}
	if hooked {
		s.Hooks = hooks
	}
	if committer != nil || author != nil {
		return s, errors.New("git does not know who commits; set `git config user.name` and `git config user.email`")
	}
	return s, r.checkLFS(s.Config)
}

func (r *Repo) config() (map[string]string, error) {
	entries, err := call{dir: r.Root}.list("config", "--list", "-z")
	config := make(map[string]string, len(entries))
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = value
	}
	return config, err
}

func version() (string, error) {
	out, err := call{}.line("version")
	if err != nil {
		return "", err
	}
	version := strings.TrimPrefix(out, "git version ")
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major*100+minor < 238 {
		return "", errTooOld
	}
	return version, nil
}

func hasCommitHook(dir string) bool {
	return slices.ContainsFunc([]string{"pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"}, func(name string) bool {
		info, err := os.Stat(filepath.Join(dir, name))
		return err == nil && info.Mode()&0o111 != 0
	})
}

// UsesLFS reports whether the repository keeps files in Git LFS.
func (r *Repo) UsesLFS() bool {
	return r.call().do("grep", "--cached", "--quiet", "-E", `^[^#]*filter=lfs`, "--", ":(glob)**/.gitattributes") == nil
}

// checkLFS refuses a repository whose large files would be committed raw, or not checked out.
func (r *Repo) checkLFS(config map[string]string) error {
	filter := strings.Fields(config["filter.lfs.process"] + " " + config["filter.lfs.clean"])
	if len(filter) > 0 {
		if _, err := exec.LookPath(filter[0]); err == nil {
			return nil
		}
	}
	if !r.UsesLFS() {
		return nil
	}
	return errors.New("this repository uses Git LFS, which is not set up here; install git-lfs and run `git lfs install`")
}

// RemoteOf returns the remote that a branch comes from, or "".
func (s Settings) RemoteOf(branch string) string {
	first, _, _ := strings.Cut(branch, "/")
	for _, remote := range []string{s.Config["branch."+branch+".remote"], first, "origin"} {
		if s.Config["remote."+remote+".url"] != "" {
			return remote
		}
	}
	return ""
}
