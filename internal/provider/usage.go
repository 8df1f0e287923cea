package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
)

const (
	bytesPerToken = 4 // for estimates
	maxEventBytes = 32 << 20
	maxTokens     = 1 << 32 // in one figure, so that no sum overflows
)

// Tokens counts a call's tokens. None is in two fields.
type Tokens struct {
	Input, Output  int64
	CacheRead      int64
	CacheWrite     int64
	CacheWriteHour int64 // to a cache that lasts an hour
}

// Used is what a call has used so far.
type Used struct {
	Tokens
	Model     string // as the provider names it, if it has
	Estimated bool   // the provider never gave the final figures
}

// Reply follows the body of a successful reply, to find what the call used.
type Reply struct {
	request Request
	report  func(Used)

	used    Used
	final   bool // the figures are whole, or the call failed and has none
	pending []byte
	events  int64
}

// Follow returns a reader of the reply, which reports whenever the figures change.
func (r Request) Follow(report func(Used)) *Reply {
	r.Body = nil
	return &Reply{request: r, report: report}
}

// Write takes the next bytes of a stream of server-sent events.
func (r *Reply) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		if line[len(line)-1] != '\n' {
			if len(r.pending) < maxEventBytes {
				r.pending = append(r.pending, line...)
			}
			break
		}
		if len(r.pending) > 0 {
			line, r.pending = append(r.pending, line...), nil
		}
		r.line(line)
	}
	return len(p), nil
}

// signs spare most events from being parsed. A quote in the model's own text is escaped, and so matches none.
var signs = [][]byte{[]byte(`"output_tokens"`), []byte(`"prompt_tokens"`), []byte(`"promptTokenCount"`), []byte(`"error":{`), []byte(`"error": {`)}

func (r *Reply) line(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		r.events++
		if slices.ContainsFunc(signs, func(sign []byte) bool { return bytes.Contains(data, sign) }) {
			r.event(data)
		}
	}
}

// Whole takes a body that is no stream of events: one reply, or Gemini's list of its pieces.
func (r *Reply) Whole(body []byte) {
	var pieces []json.RawMessage
	if json.Unmarshal(body, &pieces) != nil {
		pieces = []json.RawMessage{body}
	}
	for _, piece := range pieces {
		r.event(piece)
	}
	r.events = int64(len(body) / bytesPerToken)
}

// End estimates what a reply left unsaid: the input by its size, and a token of output for each event.
func (r *Reply) End() {
	if r.line(r.pending); r.final {
		return
	}
	if r.used.Tokens == (Tokens{}) {
		r.used.Input = int64(r.request.textBytes / bytesPerToken)
	}
	r.used.Output, r.used.Estimated = max(r.used.Output, r.events), true
	r.report(r.used)
}

// message is a reply or an event of any API, as far as it tells of usage.
type message struct {
	Type  string    `json:"type"`
	Model string    `json:"model"`
	Usage *usage    `json:"usage"`
	Error *struct{} `json:"error"`

	Message  *message `json:"message"`  // Anthropic's first event
	Response *message `json:"response"` // OpenAI's last

	ModelVersion string       `json:"modelVersion"`
	Metadata     *geminiUsage `json:"usageMetadata"`
	Candidates   []struct {
		FinishReason string `json:"finishReason"`
	} `json:"candidates"`
}

type usage struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`

	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
	Creation   struct {
		Hour int64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`

	Prompt        int64        `json:"prompt_tokens"`
	Completion    int64        `json:"completion_tokens"`
	InputDetails  inputDetails `json:"input_tokens_details"`
	PromptDetails inputDetails `json:"prompt_tokens_details"`
}

type inputDetails struct {
	Read  int64 `json:"cached_tokens"`
	Write int64 `json:"cache_write_tokens"`
}

type geminiUsage struct {
	Prompt   int64 `json:"promptTokenCount"`
	Tools    int64 `json:"toolUsePromptTokenCount"`
	Cached   int64 `json:"cachedContentTokenCount"`
	Answer   int64 `json:"candidatesTokenCount"`
	Thoughts int64 `json:"thoughtsTokenCount"`
}

func (r *Reply) event(data []byte) {
	var outer message
	_ = json.Unmarshal(data, &outer) // a field of an unexpected type stays empty
	m := cmp.Or(outer.Message, outer.Response, &outer)
	tokens, final := m.tokens(r.request.API, r.used.Tokens)
	r.final = r.final || final && outer.Type != "message_start" || m.Error != nil
	if tokens = tokens.bounded(); tokens != r.used.Tokens {
		r.used = Used{Tokens: tokens, Model: cmp.Or(m.Model, m.ModelVersion, r.used.Model)}
		r.report(r.used)
	}
}

// tokens returns the call's figures after this message, and whether they can be its last.
func (m *message) tokens(api API, before Tokens) (_ Tokens, final bool) {
	u, g := m.Usage, m.Metadata
	switch {
	case api == Gemini && g != nil:
		final = len(m.Candidates) == 0 || m.Candidates[0].FinishReason != ""
		return Tokens{Input: g.Prompt - g.Cached + g.Tools, CacheRead: g.Cached, Output: g.Answer + g.Thoughts}, final
	case api == OpenAI && u != nil:
		cache := cmp.Or(u.InputDetails, u.PromptDetails)
		return Tokens{
			Input: cmp.Or(u.Input, u.Prompt) - cache.Read - cache.Write, CacheRead: cache.Read, CacheWrite: cache.Write, Output: cmp.Or(u.Output, u.Completion),
		}, true
	case api == Anthropic && u != nil: // each figure is a running total, and may be left out
		hour := cmp.Or(u.Creation.Hour, before.CacheWriteHour)
		return Tokens{
			Input: cmp.Or(u.Input, before.Input), CacheRead: cmp.Or(u.CacheRead, before.CacheRead), Output: cmp.Or(u.Output, before.Output),
			CacheWrite: cmp.Or(u.CacheWrite, before.CacheWrite+before.CacheWriteHour) - hour, CacheWriteHour: hour,
		}, true
	}
	return before, false
}

func (t Tokens) bounded() Tokens {
	for _, n := range []*int64{&t.Input, &t.Output, &t.CacheRead, &t.CacheWrite, &t.CacheWriteHour} {
		*n = min(max(*n, 0), maxTokens)
	}
	return t
}
