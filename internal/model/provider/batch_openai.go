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

const batchedPath = "/v1/chat/completions"

func (o *openAI) submit(ctx context.Context, requests map[string]model.Request) (model.Batch, error) {
	upload, err := o.inputFile(requests)
	if err != nil {
		return model.Batch{}, err
	}
	file, err := o.create(ctx, "files", upload)
	if err != nil {
		return model.Batch{}, err
	}
	id, err := o.createFrom(ctx, "batches", object{"input_file_id": file, "endpoint": batchedPath, "completion_window": "24h"})
	if err != nil {
		_ = o.removeFile(ctx, file) // the first error says more
	}
	return model.Batch{ID: id, Files: []string{file}}, err
}

// inputFile is the form that uploads requests, one to a line.
func (o *openAI) inputFile(requests map[string]model.Request) (payload, error) {
	var data bytes.Buffer
	form := multipart.NewWriter(&data)
	if err := form.WriteField("purpose", "batch"); err != nil {
		return payload{}, err
	}
	file, err := form.CreateFormFile("file", "lcmd.jsonl")
	if err != nil {
		return payload{}, err
	}
	lines := json.NewEncoder(file)
	for key, request := range requests {
		body := o.body(request, o.newerLimit.Load())
		if !o.refusesStore.Load() {
			body["store"] = false
		}
		if err := lines.Encode(object{"custom_id": key, "method": http.MethodPost, "url": batchedPath, "body": body}); err != nil {
			return payload{}, err
		}
	}
	err = form.Close()
	return payload{form.FormDataContentType(), data.Bytes()}, err
}

func (o *openAI) stateOf(ctx context.Context, batch model.Batch) (gjson.Result, error) {
	state, err := o.fetch(ctx, http.MethodGet, o.base.JoinPath("batches", url.PathEscape(batch.ID)), payload{})
	return gjson.ParseBytes(state), err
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
	answers := &batchAnswers{byKey: map[string]answer{}, trouble: cmp.Or(state.Get("errors.data.0.message").Str, status)}
	for _, file := range resultFiles(state) {
		lines, err := o.fetch(ctx, http.MethodGet, o.fileURL(file).JoinPath("content"), payload{})
		if unlessGone(err) != nil {
			return nil, err
		}
		for line := range bytes.Lines(lines) {
			o.readResult(gjson.ParseBytes(line), answers)
		}
	}
	return answers, nil
}

func (o *openAI) readResult(line gjson.Result, into *batchAnswers) {
	r := response{status: int(line.Get("response.status_code").Int()), body: []byte(line.Get("response.body").Raw)}
	var completion chatCompletion
	err := json.Unmarshal(r.body, &completion)
	if err == nil && r.status == http.StatusOK && len(completion.Choices) > 0 {
		into.byKey[line.Get("custom_id").Str] = completion.answer(o.opts.APIKey)
		return
	}
	if r.wantsNewerLimit() {
		o.newerLimit.Store(true)
	}
	into.trouble = cmp.Or(line.Get("response.body.error.message").Str, line.Get("error.message").Str, into.trouble)
}

// remove deletes a batch's files. The batch itself holds no text, and cannot be deleted.
func (o *openAI) remove(ctx context.Context, batch model.Batch) error {
	state, err := o.stateOf(ctx, batch)
	errs := []error{unlessGone(err)}
	for _, file := range slices.Concat(batch.Files, resultFiles(state)) {
		errs = append(errs, o.removeFile(ctx, file))
	}
	return errors.Join(errs...)
}

func (o *openAI) removeFile(ctx context.Context, id string) error {
	_, err := o.fetch(ctx, http.MethodDelete, o.fileURL(id), payload{})
	return unlessGone(err)
}
