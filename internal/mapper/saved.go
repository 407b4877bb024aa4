package mapper

import "encoding/json"

// saved is a row in the state file, which keeps it until the output does.
// A run passes over its own, so that a line which occurs twice is asked twice, however the calls are timed.
type saved struct {
	Run      string          `json:"run,omitempty"`
	Result   json.RawMessage `json:"result"`
	Fallback string          `json:"fallback,omitempty"`
}

func (r *run) save(row Row, by string) error {
	text, err := marshal(saved{by, row.Result, row.Fallback})
	if err != nil {
		return err
	}
	return r.State.SaveAnswer(r.scope, r.scope+row.ID, string(text))
}

// withSavedResult gives row the result that an earlier run saved for it, if there is one.
func (r *run) withSavedResult(row Row) (Row, error) {
	text, err := r.State.Answer(r.scope + row.ID)
	var s saved
	if text != "" && json.Unmarshal([]byte(text), &s) == nil && s.Run != r.id && r.isSound(s.Result) {
		row.Result, row.Fallback = s.Result, s.Fallback
	}
	return row, err
}
