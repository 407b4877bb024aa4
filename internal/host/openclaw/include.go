package openclaw

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/titanous/json5"

	"lcmd/internal/env"
	"lcmd/internal/files"
)

// deepestInclude is OpenClaw's own limit.
const deepestInclude = 10

// includer reads JSON5 files and resolves their $include directives.
type includer struct {
	roots []string
	// chain is the files being read, outermost first.
	chain []string
}

func (in includer) read(path string) (any, error) {
	switch {
	case slices.Contains(in.chain, path):
		return nil, fmt.Errorf("%s includes itself", path)
	case len(in.chain) > deepestInclude:
		return nil, fmt.Errorf("%s: $include is nested more than %d deep", path, deepestInclude)
	}
	data, err := env.ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("read OpenClaw's config: %w", err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		return object{}, nil
	}
	var value any
	if err := json5.Unmarshal(append(data, '\n'), &value); err != nil {
		if syntax, ok := errors.AsType[*json5.SyntaxError](err); ok {
			offset := min(max(int(syntax.Offset)-1, 0), len(data))
			path = fmt.Sprintf("%s:%d", path, 1+bytes.Count(data[:offset], []byte("\n")))
		}
		return nil, fmt.Errorf("%s: not valid JSON5: %w", path, err)
	}
	in.chain = append(slices.Clone(in.chain), path)
	return in.resolve(value)
}

func (in includer) resolve(value any) (_ any, err error) {
	switch v := value.(type) {
	case object:
		return in.resolveObject(v)
	case []any:
		for i, entry := range v {
			v[i], err = in.resolve(entry)
			if err != nil {
				return nil, err
			}
		}
	}
	return value, nil
}

func (in includer) resolveObject(fields object) (_ any, err error) {
	directive, includes := fields["$include"]
	delete(fields, "$include")
	for key, inner := range fields {
		fields[key], err = in.resolve(inner)
		if err != nil {
			return nil, err
		}
	}
	if !includes {
		return fields, nil
	}
	names, ok := directive.([]any)
	if !ok {
		names = []any{directive}
	}
	var merged any = object{}
	for _, name := range names {
		included, err := in.include(name)
		if err != nil {
			return nil, err
		}
		merged = merge(merged, included)
	}
	if len(fields) == 0 {
		return merged, nil
	}
	return merge(merged, fields), nil
}

func (in includer) include(name any) (any, error) {
	from := in.chain[len(in.chain)-1]
	path, ok := name.(string)
	if !ok {
		return nil, fmt.Errorf("%s: $include must be a path or a list of paths", from)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("%s: $include: %w", from, err)
	}
	for _, root := range in.roots {
		if relative, err := filepath.Rel(files.Resolve(root), files.Resolve(path)); err == nil && filepath.IsLocal(relative) {
			return in.read(path)
		}
	}
	return nil, fmt.Errorf("%s: $include of %s leaves the config folder; OPENCLAW_INCLUDE_ROOTS can allow that", from, path)
}

// merge lays top over base as OpenClaw does: objects by key, and lists end to end.
func merge(base, top any) any {
	switch over := top.(type) {
	case []any:
		if under, ok := base.([]any); ok {
			return append(under, over...)
		}
	case object:
		if under, ok := base.(object); ok && under != nil {
			for key, value := range over {
				under[key] = merge(under[key], value)
			}
			return under
		}
	}
	return top
}
