package project

import (
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/spec"
)

// headSize is how much of a file is read to tell whether it is a plan.
const headSize = 256 << 10

var planEndings = []string{".md", ".markdown", ".hcl"}

// Plans lists every plan that git does not ignore, sorted.
func (p *Project) Plans() ([]string, error) {
	documents, err := p.documents()
	return each(documents, func(file string) (string, bool) { return file, p.IsPlan(file) }), err
}

// Headers is Plans with what spec.ParseHeader reads of each. It looks only once,
// so it suits a command that does not wait for changes.
func (p *Project) Headers() ([]*spec.Plan, error) {
	p.listing.Do(func() { p.listing.headers, p.listing.err = p.readHeaders() })
	return slices.Clone(p.listing.headers), p.listing.err
}

// listing is the answer of Headers.
type listing struct {
	sync.Once
	headers []*spec.Plan
	err     error
}

func (p *Project) readHeaders() ([]*spec.Plan, error) {
	documents, err := p.documents()
	return each(documents, func(file string) (*spec.Plan, bool) {
		src, ok := p.readPlan(file)
		if !ok {
			return nil, false
		}
		return spec.ParseHeader(file, src), true
	}), err
}

// documents lists the files that could be plans or briefs.
func (p *Project) documents() ([]string, error) {
	repo, err := p.repository()
	if err != nil {
		return nil, err
	} else if p.search != nil {
		return p.search()
	}
	return repo.Files(documentPatterns()...)
}

func documentPatterns() (patterns []string) {
	for _, ending := range planEndings {
		patterns = append(patterns, ":(top,icase)*"+ending)
	}
	return patterns
}

// Search waits for the list of a checkout's documents.
type Search func() ([]string, error)

// SearchAround starts one for the checkout that holds a file, which need not be open yet.
// It returns nil for a file that is no plan, since only a plan has an id that could clash.
func SearchAround(file string) Search {
	dir, name := filepath.Split(file)
	if !(&Project{Root: dir}).IsPlan(name) {
		return nil
	}
	search := sync.OnceValues(func() ([]string, error) { return git.FilesAround(dir, documentPatterns()...) })
	go search() //nolint:errcheck // The second call gets the error.
	return search
}

func (p *Project) repository() (*git.Repo, error) {
	if p.repo != nil {
		return p.repo, nil
	}
	return git.Open(p.Root)
}

// IsPlan reports whether the path, relative to the root, is a regular file on
// disk that is meant as a plan, valid or not.
func (p *Project) IsPlan(file string) bool {
	_, ok := p.planHead(file)
	return ok
}

// readPlan returns the file on disk, if IsPlan holds for it.
func (p *Project) readPlan(file string) ([]byte, bool) {
	src, ok := p.planHead(file)
	if ok && len(src) == headSize {
		whole, err := spec.ReadFile(p.Abs(file))
		return whole, err == nil
	}
	return src, ok
}

func (p *Project) planHead(file string) ([]byte, bool) {
	if !mayBePlan(file) || !p.isRegular(file) {
		return nil, false
	}
	head, err := spec.ReadHead(p.Abs(file), headSize)
	return head, err == nil && spec.IsPlan(file, head)
}

func mayBePlan(file string) bool {
	return slices.Contains(planEndings, strings.ToLower(path.Ext(file)))
}

func (p *Project) isRegular(file string) bool {
	info, err := os.Lstat(p.Abs(file))
	return err == nil && info.Mode().IsRegular()
}

// each maps items to results on all processors, and keeps those for which do reports true.
func each[I, R any](items []I, do func(I) (R, bool)) []R {
	results, wanted := make([]R, len(items)), make([]bool, len(items))
	var taken atomic.Int64
	work := func() {
		for i := int(taken.Add(1)) - 1; i < len(items); i = int(taken.Add(1)) - 1 {
			results[i], wanted[i] = do(items[i])
		}
	}
	var helpers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) - 1 {
		helpers.Go(work)
	}
	work()
	helpers.Wait()
	kept := results[:0]
	for i, result := range results {
		if wanted[i] {
			kept = append(kept, result)
		}
	}
	return kept
}
