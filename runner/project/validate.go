package project

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/prompt"
	"github.com/orch/orch/spec"
)

// Findings is the outcome of validation.
type Findings struct {
	// Files lists the files that turned out to be orch's.
	Files []string
	// Problems are sorted, and each is listed once.
	Problems hcl.Diagnostics
}

// MayOwn reports whether a file of this name could be orch's.
func MayOwn(file string) bool {
	return mayBePlan(file) || isSettings(file) || file == spec.LaoConfigName
}

// isSettings tells the files that Load reads.
func isSettings(file string) bool {
	return file == spec.ConfigName || file == prompt.RegistryPath || path.Dir(file) == prompt.PromptsDir
}

// ValidateAll checks the settings, orch's own backlog, and every plan and brief that git does not ignore.
func (p *Project) ValidateAll() (Findings, error) {
	documents, err := p.documents()
	if err != nil {
		return Findings{}, err
	}
	checked := each(documents, func(file string) (verdict, bool) {
		if isBrief(file) {
			return verdict{}, false
		} else if src, ok := p.readPlan(file); ok {
			return p.judge(file, src, nil)
		}
		if spec.IsOwnBacklog(file) && p.isRegular(file) {
			return p.examine(file)
		}
		return verdict{}, false
	})
	covered := map[string]bool{}
	for _, v := range checked {
		covered[v.brief] = true
	}
	briefs := each(documents, func(file string) (verdict, bool) {
		if !isBrief(file) || !p.isRegular(file) {
			return verdict{}, false
		} else if covered[file] {
			return verdict{file: file}, true
		}
		return p.examine(file)
	})
	return p.gather(slices.Concat(checked, briefs, each([]string{spec.ConfigName, prompt.RegistryPath}, p.examine)), nil), nil
}

func isBrief(file string) bool { return path.Base(file) == spec.BriefName }

// ValidateFiles loads the project at root and checks the given files, whose paths are
// relative to it. Files that are not orch's pass. repo is nil if root is no checkout, and search may be.
func ValidateFiles(root string, repo *git.Repo, search Search, files []string) (*Project, Findings, error) {
	p := &Project{Root: root, repo: repo, search: search}
	p.listAhead(files)
	p.load() //nolint:errcheck // Its problems are among the findings.
	found, err := p.validate(files)
	return p, found, err
}

// ValidateStaged is ValidateFiles for what is in git's index. It also checks the plans
// that rest on the files: the one beside a brief, and all of them for the settings.
func ValidateStaged(repo *git.Repo, files []string) (*Project, Findings, error) {
	p := &Project{Root: repo.Root, repo: repo, index: repo}
	p.listAhead(files)
	if err := p.loadStaged(); err != nil {
		return p, Findings{}, err
	}
	found, err := p.validate(files)
	return p, found, err
}

// listAhead has git look for the plans whose ids could clash, while the settings are read.
func (p *Project) listAhead(files []string) {
	if slices.ContainsFunc(files, p.IsPlan) {
		go p.Headers() //nolint:errcheck // The second call gets the error.
	}
}

func (p *Project) validate(files []string) (Findings, error) {
	if err := p.fetch(files); err != nil {
		return Findings{}, err
	}
	checked := each(files, p.examine)
	if len(checked) == 0 {
		return Findings{}, nil
	}
	if p.index == nil && !slices.ContainsFunc(checked, func(v verdict) bool { return v.id != "" }) {
		return p.gather(checked, nil), nil
	}
	plans, err := p.Headers()
	if err != nil && !errors.Is(err, git.ErrNoRepo) {
		return Findings{}, err
	}
	named := map[string]bool{}
	for _, v := range checked {
		named[v.file] = true
	}
	var resting, rivals []string
	onDisk := map[string]*spec.Plan{}
	for _, plan := range plans {
		switch file := plan.Path; {
		case named[file]:
		case p.index != nil && (named[spec.ConfigName] || named[prompt.RegistryPath] || named[briefBeside(file)]):
			resting = append(resting, file)
		case !isSettings(file) && !isBrief(file) && path.Base(file) != spec.ConfigName:
			rivals, onDisk[file] = append(rivals, file), plan
		}
	}
	if err := p.fetch(resting, rivals...); err != nil {
		return Findings{}, err
	}
	others := each(rivals, func(file string) (verdict, bool) { return p.identify(onDisk[file]) })
	return p.gather(append(checked, each(resting, p.examine)...), others), nil
}

// fetch reads ahead from the index, with one git process: files with the briefs beside them, and others alone.
func (p *Project) fetch(files []string, others ...string) (err error) {
	for _, file := range files {
		if MayOwn(file) {
			others = append(others, file, briefBeside(file))
		}
	}
	if p.index != nil && len(others) > 0 {
		p.fetched, err = p.index.ReadAllStaged(others)
	}
	return err
}

// identify finds only the id of a plan on disk, which may differ in the index.
func (p *Project) identify(plan *spec.Plan) (verdict, bool) {
	if src := p.fetched[plan.Path]; p.index != nil && !bytes.Equal(src, plan.Source()) {
		if src == nil || !spec.IsPlan(plan.Path, src) {
			return verdict{}, false
		}
		plan = spec.ParseHeader(plan.Path, src)
	}
	return verdict{file: plan.Path, id: plan.ID}, true
}

// verdict is what is wrong with one of orch's files.
type verdict struct {
	file     string
	problems hcl.Diagnostics
	// id and idAt are set for a plan, and brief if its problems are among the plan's.
	id    string
	idAt  hcl.Range
	brief string
}

// examine reports false for a file that is not orch's.
func (p *Project) examine(file string) (verdict, bool) {
	if !MayOwn(file) {
		return verdict{}, false
	}
	src, err := p.ReadFile(file)
	return p.judge(file, src, err)
}

// judge is examine with the outcome of reading the file.
func (p *Project) judge(file string, src []byte, err error) (verdict, bool) {
	v, name := verdict{file: file}, path.Base(file)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return v, false
	case isSettings(file): // checked on loading
	case err != nil:
		v.problems = unreadable(file, err)
	case name == spec.ConfigName:
		_, v.problems = spec.ParseConfig(file, src)
	case name == spec.BriefName:
		_, v.problems = spec.ParseBrief(file, src)
	case spec.IsPlan(file, src):
		var r *Round
		if r, v.problems = p.parse(file, src); r.Plan != nil {
			v.id, v.idAt = r.Plan.ID, locate(r.Plan.Ranges, "id", startOf(file))
			v.problems = append(v.problems, CheckPlaceholders(r.Plan.Tasks)...)
		}
		if r.Brief != nil {
			v.brief = r.Brief.Path
		}
	case spec.IsBacklog(file):
		// Such a name is common, and a file without boxes is somebody's notes.
		if _, v.problems = p.ParseBacklog(file, src); hasNoTasks(v.problems) {
			return v, false
		}
	case !p.isKnowledge(file):
		return v, false
	}
	return v, true
}

// gather reports on the checked files. The others only compete for plan ids.
func (p *Project) gather(checked, others []verdict) Findings {
	owners := map[string][]string{}
	for _, v := range slices.Concat(checked, others) {
		owners[v.id] = append(owners[v.id], v.file)
	}
	found := Findings{Problems: slices.Concat(p.problems, p.RoleErrors())}
	for _, v := range checked {
		found.Files = append(found.Files, v.file)
		found.Problems = append(found.Problems, v.problems...)
		if i := slices.IndexFunc(owners[v.id], func(file string) bool { return file != v.file }); v.id != "" && i >= 0 {
			found.Problems = append(found.Problems, problem(v.idAt,
				fmt.Sprintf("duplicate plan id `%s`: %s has it too", v.id, owners[v.id][i]),
				"Give one of them an `id` of its own.")...)
		}
	}
	slices.Sort(found.Files)
	found.Files = slices.Compact(found.Files)

	// A brief is read for its own sake and again with its plan.
	seen := map[string]bool{}
	found.Problems = slices.DeleteFunc(found.Problems, func(d *hcl.Diagnostic) bool {
		text := d.Error()
		repeated := seen[text]
		seen[text] = true
		return repeated
	})
	spec.Sort(found.Problems)
	return found
}
