package provider

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"

	"lcmd/internal/model"

	"github.com/tidwall/gjson"
)

const (
	batchedPath = "/v1/chat/completions"
	// nameKey holds a batch's name in its metadata.
	nameKey = "lcmd"
)

func inputName(batch model.Batch) string { return "lcmd-" + batch.Name + ".jsonl" }

func (o *openAI) submit(ctx context.Context, batch *model.Batch, requests map[string]model.Request) error {
	upload, err := o.inputFile(inputName(*batch), requests)
	if err != nil {
		return err
	}
	batch.File, err = o.create(ctx, "files", upload)
	if err != nil {
		return err
	}
	batch.ID, err = o.createFrom(ctx, "batches", object{
		"input_file_id": batch.File, "endpoint": batchedPath, "completion_window": "24h", "metadata": object{nameKey: batch.Name},
	})
	if err != nil && !mayHaveArrived(err) {
		_ = o.removeFile(ctx, batch.File) // the first error says more
		batch.File = ""
	}
	return err
}

func (o *openAI) find(ctx context.Context, batch *model.Batch) (mayExist bool, err error) {
	listed, err := o.listBackTo(ctx, *batch, "batches", "after")
	for _, state := range listed {
		if state.Get("metadata."+nameKey).Str == batch.Name {
			batch.ID = state.Get("id").Str
			batch.File = cmp.Or(state.Get("input_file_id").Str, batch.File)
			return true, nil
		}
	}
	return false, err
}

// inputFile is the form that uploads requests, one to a line.
func (o *openAI) inputFile(name string, requests map[string]model.Request) (payload, error) {
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	if err := form.WriteField("purpose", "batch"); err != nil {
		return payload{}, err
	}
	file, err := form.CreateFormFile("file", name)
	if err != nil {
		return payload{}, err
	}
	lines := json.NewEncoder(file)
	for id, request := range requests {
		body := o.body(request, o.newerLimit.Load())
		if !o.refusesStore.Load() {
			body["store"] = false
		}
		if err := lines.Encode(object{"custom_id": id, "method": http.MethodPost, "url": batchedPath, "body": body}); err != nil {
			return payload{}, err
		}
	}
	err = form.Close()
	return payload{form.FormDataContentType(), data.Bytes()}, err
}

func (o *openAI) stateOf(ctx context.Context, batch model.Batch) (gjson.Result, error) {
	return o.get(ctx, o.base.JoinPath("batches", url.PathEscape(batch.ID)))
}

func resultFiles(state gjson.Result) []string {
	files := []string{state.Get("output_file_id").Str, state.Get("error_file_id").Str}
	return slices.DeleteFunc(files, func(id string) bool { return id == "" })
}

func (o *openAI) fileURL(id string) *url.URL { return o.base.JoinPath("files", url.PathEscape(id)) }

func (o *openAI) collect(ctx context.Context, batch model.Batch) (*batchAnswers, error) {
	state, err := o.stateOf(ctx, batch)
	status := state.Get("status").Str
	if err != nil || !slices.Contains([]string{"completed", "failed", "expired", "cancelled"}, status) {
		return nil, err
	}
	answers := &batchAnswers{byID: map[string]answer{}, isRefused: status == "failed"}
	answers.counted = int(state.Get("request_counts.completed").Int())
	answers.trouble = cmp.Or(state.Get("errors.data.0.message").Str, status)
	for _, file := range resultFiles(state) {
		lines, err := o.getLines(ctx, o.fileURL(file).JoinPath("content"))
		if len(answers.byID) > 0 {
			err = unlessGone(err) // the file of errors is not worth these answers
		}
		if err != nil {
			return nil, err
		}
		for _, line := range lines {
			o.readResult(line, answers)
		}
	}
	return answers, nil
}

func (o *openAI) readResult(line gjson.Result, into *batchAnswers) {
	r := response{status: int(line.Get("response.status_code").Int()), body: []byte(line.Get("response.body").Raw)}
	var completion chatCompletion
	err := json.Unmarshal(r.body, &completion)
	if err == nil && r.status == http.StatusOK && len(completion.Choices) > 0 {
		into.byID[line.Get("custom_id").Str] = completion.answer(o.opts.APIKey)
		return
	}
	if r.wantsNewerLimit() {
		o.newerLimit.Store(true)
	}
	into.trouble = cmp.Or(line.Get("response.body.error.message").Str, line.Get("error.message").Str, into.trouble)
}

// remove deletes a batch's files. The batch itself holds no text, and cannot be deleted.
func (o *openAI) remove(ctx context.Context, batch model.Batch) error {
	files, err := o.filesOf(ctx, batch)
	errs := []error{unlessGone(err)}
	for _, file := range files {
		errs = append(errs, o.removeFile(ctx, file))
	}
	return errors.Join(errs...)
}

// filesOf looks for an upload by its name if its id was never learnt.
func (o *openAI) filesOf(ctx context.Context, batch model.Batch) (files []string, err error) {
	if batch.ID != "" {
		state, err := o.stateOf(ctx, batch)
		return append(resultFiles(state), batch.File), err
	}
	if batch.File != "" {
		return []string{batch.File}, nil
	}
	listed, err := o.listBackTo(ctx, batch, "files", "after")
	for _, file := range listed {
		if file.Get("filename").Str == inputName(batch) {
			files = append(files, file.Get("id").Str)
		}
	}
	return files, err
}

func (o *openAI) removeFile(ctx context.Context, id string) error {
	if id == "" {
		return nil
	}
	_, err := o.fetch(ctx, http.MethodDelete, o.fileURL(id), payload{})
	return unlessGone(err)
}
