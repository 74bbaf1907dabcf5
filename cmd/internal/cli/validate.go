package cli

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/orch/orch/cmd/internal/render"
	"github.com/orch/orch/runner/git"
	"github.com/orch/orch/runner/project"
)

func validateCommand() *cli.Command {
	return &cli.Command{
		Name:      "validate",
		Usage:     "Report every problem in plans, briefs, backlogs and settings",
		ArgsUsage: "[FILE...]",
		Description: `Without files, it checks all that git does not ignore. Files that are not orch's pass.
Another tool's checklist, such as specs/*/tasks.md, is checked when it is named.

Example:
  orch validate docs/plan.md
  orch validate --staged`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "json", Usage: "print the problems as JSON"},
			&cli.BoolFlag{Name: "staged", Usage: "check what is about to be committed, reading git's index"},
		},
		Action: validate,
	}
}

func validate(c *cli.Context) error {
	var v render.Validation
	var err error
	switch {
	case c.Bool("staged"):
		err = validateStaged(&v, c.Args().Slice())
	case c.NArg() > 0:
		err = validateFiles(&v, c.Args().Slice())
	default:
		err = validateAll(&v)
	}
	switch {
	case err != nil:
		return err
	case c.Bool("json"):
		err = v.WriteJSON(os.Stdout)
	case len(v.Problems) > 0:
		v.Write(os.Stderr)
	case !c.Bool("staged"): // a hook with nothing to say says nothing
		v.Write(os.Stdout)
	}
	if err == nil && !v.Valid() {
		return exit(exitInvalid)
	}
	return err
}

func validateAll(v *render.Validation) error {
	repo, err := openRepo(".")
	if errors.Is(err, git.ErrNoRepo) {
		return fmt.Errorf("%w, or name the files to check", err)
	} else if err != nil {
		return err
	}
	p, _ := project.LoadRepo(repo) // its problems are among the findings
	found, err := p.ValidateAll()
	v.Add("", found.Files, found.Problems, p.ReadFile)
	return err
}

// validateFiles checks each file against the settings of the checkout that holds it.
func validateFiles(v *render.Validation, args []string) error {
	roots := map[string]string{} // by folder
	places, byRoot := map[string]place{}, map[string][]string{}
	searches := map[string]project.Search{} // by root
	for _, arg := range args {
		file, err := findFile(arg)
		if err != nil {
			v.Problems = append(v.Problems, render.Problem{File: arg, Severity: "error", Summary: errors.Unwrap(err).Error()})
			continue
		}
		dir := filepath.Dir(file)
		if roots[dir] == "" {
			var search project.Search
			if len(places) == 0 { // Later files are most likely in the same checkout.
				search = project.SearchAround(file)
			}
			at, err := placeOf(file)
			if err != nil {
				return err
			} else if search != nil {
				searches[at.root] = search
			}
			roots[dir], places[at.root] = at.root, at
		}
		path, _ := relative(roots[dir], file)
		byRoot[roots[dir]] = append(byRoot[roots[dir]], path)
	}
	here, err := realPath(".")
	if err != nil {
		return err
	}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		p, found, err := project.ValidateFiles(root, places[root].repo, searches[root], byRoot[root])
		if err != nil {
			return err
		}
		prefix := ""
		if _, inside := relative(root, here); !inside {
			prefix, _ = relative(here, root)
		}
		v.Add(prefix, found.Files, found.Problems, p.ReadFile)
	}
	return nil
}

func validateStaged(v *render.Validation, args []string) error {
	repo, err := openRepo(".")
	if err != nil {
		return err
	}
	files, err := stagedFiles(repo, args)
	if err != nil || !slices.ContainsFunc(files, project.MayOwn) {
		return err
	}
	p, found, err := project.ValidateStaged(repo, files)
	v.Add("", found.Files, found.Problems, p.ReadFile)
	return err
}

// stagedFiles returns the named files, which need not be on disk, or else all that are staged.
func stagedFiles(repo *git.Repo, args []string) ([]string, error) {
	if len(args) == 0 {
		return repo.Staged()
	}
	here, err := realPath(".")
	if err != nil {
		return nil, err
	}
	var files []string
	for _, arg := range args {
		file, err := realPath(arg)
		if err != nil {
			file = filepath.Join(here, arg)
		}
		path, inside := relative(repo.Root, file)
		if _, err := repo.ReadStaged(path); !inside || errors.Is(err, os.ErrNotExist) {
			return nil, exitf(exitInvalid, "%s is not in git's index; add it, or leave out --staged", arg)
		}
		files = append(files, path)
	}
	return files, nil
}
