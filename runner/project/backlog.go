package project

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"

	"github.com/orch/orch/planner"
	"github.com/orch/orch/spec"
)

// ErrNoBacklog says that no usual place holds a checklist to work on.
var ErrNoBacklog = errors.New("this repository has no backlog")

// FindBacklog returns the path from the root of orch's own backlog, or else of
// the only checklist of another tool that has open items.
func (p *Project) FindBacklog() (string, error) {
	var notes []string
	for _, name := range spec.BacklogNames {
		found := p.filesAt(name)
		if i := slices.Index(found, name); i >= 0 {
			found[0], found[i] = name, found[0]
		}
		for _, file := range found {
			if _, diags := p.peek(file); !hasNoTasks(diags) {
				return file, nil
			}
			notes = append(notes, file)
		}
	}
	var found []string
	for _, place := range spec.ChecklistPlaces {
		for _, file := range p.filesAt(place) {
			switch b, diags := p.peek(file); {
			case !spec.IsBacklog(file):
			case len(b.Open()) > 0:
				found = append(found, file)
			case len(b.Tasks) == 0 && diags.HasErrors() && !hasNoTasks(diags):
				notes = append(notes, file) // Its encoding or line ends may hide open items.
			}
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", fmt.Errorf("several checklists have open items; name one:\n  %s", strings.Join(found, "\n  "))
	case len(notes) > 0:
		return notes[0], nil // Reading it says what it lacks.
	}
	return "", fmt.Errorf("%w; orch looked for %s, and for open items in %s. Write BACKLOG.md with lines such as `- [ ] Add paging`, or name a checklist",
		ErrNoBacklog, strings.Join(spec.BacklogNames, ", "), strings.Join(spec.ChecklistPlaces, ", "))
}

// peek parses a file without looking anything up. One that cannot be read is empty.
func (p *Project) peek(file string) (*spec.Backlog, hcl.Diagnostics) {
	src, _ := p.ReadFile(file)
	b, diags := spec.ParseBacklog(file, src)
	p.peeked.Store(&parsedBacklog{b, diags})
	return b, diags
}

type parsedBacklog struct {
	backlog *spec.Backlog
	diags   hcl.Diagnostics
}

// takeOrParse spares the file that FindBacklog has just found a second parse.
func (p *Project) takeOrParse(file string, src []byte) (*spec.Backlog, hcl.Diagnostics) {
	if last := p.peeked.Swap(nil); last != nil && last.backlog.Path == file && bytes.Equal(last.backlog.Source(), src) {
		return last.backlog, last.diags
	}
	return spec.ParseBacklog(file, src)
}

// filesAt lists the regular files at a place, as they are spelt on disk. A `*` stands for any name.
func (p *Project) filesAt(place string) []string {
	found := []string{""}
	for name := range strings.SplitSeq(place, "/") {
		var below []string
		for _, dir := range found {
			entries, _ := os.ReadDir(p.Abs(dir)) // What is no folder holds nothing.
			for _, entry := range entries {
				if name == "*" || strings.EqualFold(name, entry.Name()) {
					below = append(below, path.Join(dir, entry.Name()))
				}
			}
		}
		found = below
	}
	return slices.DeleteFunc(found, func(file string) bool { return !p.isRegular(file) })
}

// IsChecklist reports whether a file that a person named, by its path from the root, is to be read
// as a checklist: it is no plan, and it lies in a usual place or has boxes.
func (p *Project) IsChecklist(file string) bool {
	if !p.isRegular(file) || p.IsPlan(file) || strings.EqualFold(path.Ext(file), ".hcl") {
		return false
	}
	if spec.IsBacklog(file) {
		return true
	}
	src, _ := p.ReadFile(file) // One that cannot be read has none.
	return spec.HasBoxes(src)
}

func hasNoTasks(diags hcl.Diagnostics) bool {
	return slices.ContainsFunc(diags, func(d *hcl.Diagnostic) bool { return d.Summary == spec.NoTasks })
}

// ReadBacklog reads the checklist at a path that is relative to the root, as ParseBacklog does.
func (p *Project) ReadBacklog(path string) (*spec.Backlog, hcl.Diagnostics) {
	src, err := p.ReadFile(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	return p.ParseBacklog(path, src)
}

// maxProblems ends the checks of a backlog that is wrong throughout.
const maxProblems = 200

// ParseBacklog reads a checklist and fits it to the project: it looks up names, keeps the guesses
// that could lie here, routes items to personas, and drops the needs that were closed by deleting them.
// The backlog is nil when there are errors.
func (p *Project) ParseBacklog(path string, src []byte) (*spec.Backlog, hcl.Diagnostics) {
	b, diags := p.takeOrParse(path, src)
	var routes []planner.Scope
	for _, route := range p.Config.Backlog.Routes {
		routes = append(routes, planner.NewScope(route.Paths))
	}
	foreign := p.foreignPaths()
	for _, t := range b.Tasks {
		t.SetGuess(slices.DeleteFunc(t.Item.Guess, foreign))
		// Only an item with keys has anything to look up.
		if t.Item.Mark != spec.MarkDone && t.Ranges != nil && len(diags) < maxProblems {
			diags = append(diags, p.checkTask(&Round{}, t)...)
		}
		p.route(t, routes)
	}
	diags = append(diags, p.settleNeeds(b)...)
	if spec.Sort(diags); diags.HasErrors() {
		return nil, diags
	}
	return b, diags
}

// foreignPaths returns a test for paths whose top folder this repository does not have.
func (p *Project) foreignPaths() func(string) bool {
	missing := map[string]bool{}
	return func(file string) bool {
		top, _, nested := strings.Cut(file, "/")
		if _, known := missing[top]; nested && !known {
			info, err := os.Stat(p.Abs(top))
			missing[top] = err != nil || !info.IsDir()
		}
		return nested && missing[top]
	}
}

func (p *Project) route(t *spec.Task, routes []planner.Scope) {
	if len(routes) == 0 || t.Persona != "" || t.Run != "" {
		return
	}
	scope := planner.NewScope(t.Scope())
	for i, route := range routes {
		if _, ok := planner.Overlap(scope, route); ok {
			t.Persona, t.Item.Routed = p.Config.Backlog.Routes[i].Persona, true
			return
		}
	}
}
