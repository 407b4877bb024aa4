package mapper

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const largestSchema = 1 << 20

// Schema is a JSON schema. A nil Schema takes any text.
type Schema struct {
	text     string
	compiled *jsonschema.Schema
}

// LoadSchema reads a schema from a file, or from source itself if that starts with a brace.
func LoadSchema(source string) (*Schema, error) {
	name := "the schema"
	var text io.Reader = strings.NewReader(source)
	if !strings.HasPrefix(strings.TrimSpace(source), "{") {
		file, err := os.Open(source)
		if err != nil {
			return nil, fmt.Errorf("read the schema: %w", err)
		}
		defer file.Close()
		name += " " + source
		text = file
	}
	data, err := io.ReadAll(io.LimitReader(decoded(text), largestSchema+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", name, err)
	}
	s, err := compile(data)
	if err != nil {
		return nil, fmt.Errorf("%s %w", name, err)
	}
	return s, nil
}

func compile(data []byte) (*Schema, error) {
	if len(data) > largestSchema {
		return nil, errors.New("is larger than 1 MiB")
	}
	text, err := compact(data)
	if err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			err = fmt.Errorf("line %d: %w", bytes.Count(data[:syntax.Offset], []byte("\n"))+1, err)
		}
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if _, isObject := document.(map[string]any); err != nil || !isObject {
		return nil, errors.New(`must be a JSON object, such as {"type": "string"}`)
	}
	const address = "lcmd:///schema"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	// A model is shown this one document, so no other may count.
	compiler.UseLoader(jsonschema.SchemeURLLoader{})
	s := &Schema{text: string(text)}
	err = cmp.Or(checkNumbers(document), compiler.AddResource(address, document))
	if err == nil {
		s.compiled, err = compiler.Compile(address)
	}
	if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		other := strings.TrimPrefix(outside.URL, "lcmd:///")
		return nil, fmt.Errorf("refers to %s, but must stand alone; put what it needs under $defs", other)
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		err = faults(invalid.Err)
	}
	if err != nil {
		return nil, fmt.Errorf("is not a valid JSON schema: %s", strings.ReplaceAll(err.Error(), address, ""))
	}
	return s, nil
}

// String is the schema on one line, or "".
func (s *Schema) String() string {
	if s == nil {
		return ""
	}
	return s.text
}

// result turns an answer into a line's result. An error completes "the answer ...".
func (s *Schema) result(answer string) (json.RawMessage, error) {
	answer = strings.TrimSpace(answer)
	switch {
	case answer == "":
		return nil, errors.New("is empty")
	case s == nil && !utf8.ValidString(answer):
		return nil, errors.New("is not UTF-8")
	case s == nil:
		return marshal(answer)
	}
	value, err := compact([]byte(answer))
	if err != nil {
		return nil, fmt.Errorf("is not JSON: %w", err)
	}
	if err := s.check(value); err != nil {
		return nil, fmt.Errorf("does not follow the schema: %w", err)
	}
	return value, nil
}

func (s *Schema) check(value json.RawMessage) error {
	if s == nil {
		return nil
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	if err := checkNumbers(document); err != nil {
		return err
	}
	return faults(s.compiled.Validate(document))
}

// checkNumbers refuses exponents of 10,000 and more: the validator crashes on the largest.
func checkNumbers(value any) (err error) {
	switch value := value.(type) {
	case json.Number:
		_, exponent, _ := strings.Cut(strings.ToLower(string(value)), "e")
		if len(strings.TrimLeft(exponent, "+-0")) > 4 {
			return fmt.Errorf("the number %s is out of range", clip(string(value), 10))
		}
	case []any:
		for _, each := range value {
			err = cmp.Or(err, checkNumbers(each))
		}
	case map[string]any:
		for _, each := range value {
			err = cmp.Or(err, checkNumbers(each))
		}
	}
	return err
}

// faults puts the first few findings of a validation on one line.
func faults(err error) error {
	invalid, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	const most = 8
	var found []string
	var visit func(*jsonschema.ValidationError)
	visit = func(e *jsonschema.ValidationError) {
		if len(e.Causes) == 0 && len(found) < most {
			found = append(found, clip(strings.TrimPrefix(e.Error(), "at '': "), 100))
		}
		for _, cause := range e.Causes {
			visit(cause)
		}
	}
	visit(invalid)
	return errors.New(strings.Join(found, "; "))
}
