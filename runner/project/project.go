// Package project reads a repository as orch sees it: its settings, with
// defaults and what can be detected, and its plans, checked against them.
package project

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/schemas"
	"github.com/orch/orch/spec"
)

// Project is one checkout.
type Project struct {
	// Root is the checkout's absolute top folder.
	Root string
	// Config is orch.hcl with every default and detected command filled in.
	// Checks stays nil when there is no gate to be had.
	Config *spec.Config
	// Prompts holds the personas and prompt templates.
	Prompts *prompt.Library

	// repo is set if the caller had it open.
	repo *git.Repo
	// index, if set, is the repository whose index stands in for the files,
	// and fetched holds those that were read ahead, with nil for one that it lacks.
	index   *git.Repo
	fetched map[string][]byte
	listing listing
	// search is set if the caller began it.
	search Search
	// problems are those of the settings and the personas.
	problems hcl.Diagnostics
	// pasts holds a *pastItems for the path of each backlog that has been read.
	pasts sync.Map
	// peeked is the checklist that FindBacklog looked at last.
	peeked atomic.Pointer[parsedBacklog]
	// knowledge is loaded by Roles.
	knowledge knowledge
}

// Round is a valid plan with the brief beside it, if there is one.
type Round struct {
	// Plan.Path is relative to the root, with slashes.
	Plan  *spec.Plan
	Brief *spec.Brief
}

// Load reads the settings of the checkout at root. With errors, the project is
// good only for finding further problems.
func Load(root string) (*Project, hcl.Diagnostics) {
	return (&Project{Root: root}).load()
}

// LoadRepo is Load for a checkout that is open already.
func LoadRepo(repo *git.Repo) (*Project, hcl.Diagnostics) {
	return (&Project{Root: repo.Root, repo: repo}).load()
}

// Prepare starts the part of loading that is the same for every project, for a caller that is about to wait.
func Prepare() { go schemas.Get("plan") }

func (p *Project) load() (*Project, hcl.Diagnostics) {
	p.Prompts, p.problems = prompt.Load(p.Root)
	p.loadConfig()
	return p, p.problems
}

// loadStaged is load for a project that reads every file from git's index.
func (p *Project) loadStaged() error {
	staged, err := p.index.Staged()
	if err != nil {
		return err
	}
	// Personas and prompts are loaded from a folder, so the staged ones get one.
	dir, err := os.MkdirTemp("", "orch-staged-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, file := range append(staged, prompt.RegistryPath) {
		if !isSettings(file) {
			continue
		}
		src, err := p.ReadFile(file)
		if copied := filepath.Join(dir, file); err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(copied), 0o700), os.WriteFile(copied, src, 0o600))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	p.Prompts, p.problems = prompt.Load(dir)
	p.loadConfig()
	return nil
}

// Abs returns where a path that is relative to the root lies on disk.
func (p *Project) Abs(path string) string { return filepath.Join(p.Root, path) }

// ReadFile returns the content of a path that is relative to the root.
func (p *Project) ReadFile(path string) ([]byte, error) {
	if src, asked := p.fetched[path]; src != nil {
		return src, nil
	} else if asked {
		return nil, fs.ErrNotExist
	}
	if p.index != nil {
		return p.index.ReadStaged(path)
	}
	return spec.ReadFile(p.Abs(path))
}

func problem(at hcl.Range, summary, remedy string) hcl.Diagnostics {
	return hcl.Diagnostics{{Severity: hcl.DiagError, Summary: summary, Detail: remedy, Subject: &at}}
}

func startOf(path string) hcl.Range {
	return hcl.Range{Filename: path, Start: hcl.InitialPos, End: hcl.InitialPos}
}

// locate returns the range of a key, or the fallback when the key has none.
func locate(ranges map[string]hcl.Range, key string, fallback hcl.Range) hcl.Range {
	if at, ok := ranges[key]; ok {
		return at
	}
	return fallback
}

func unreadable(path string, err error) hcl.Diagnostics {
	if failure := (*fs.PathError)(nil); errors.As(err, &failure) {
		err = failure.Err
	}
	return problem(startOf(path), fmt.Sprintf("cannot read the file: %v", err), "Make it a regular file that you may read.")
}
