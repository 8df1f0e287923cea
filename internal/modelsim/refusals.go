package modelsim

import (
	"cmp"
	"fmt"
	"net/http"
	"time"
)

// cause is a reason for a refusal that each provider words in its own way.
type cause int

const (
	statusOnly cause = iota
	rateLimited
	overloaded
	outOfCredit
	tooLong
	noPictures
)

// Fail answers with an HTTP error.
func Fail(status int) Reply { return Reply{refusal: &refusal{status: status}} }

// RateLimited refuses the request, and names a wait as the provider would.
func RateLimited(wait time.Duration) Reply {
	return Reply{refusal: &refusal{cause: rateLimited, wait: wait}}
}

// Overloaded says that the provider is at capacity.
func Overloaded() Reply { return Reply{refusal: &refusal{cause: overloaded}} }

// OutOfCredit says that the account is empty.
func OutOfCredit() Reply { return Reply{refusal: &refusal{cause: outOfCredit}} }

// TooLong says that the conversation does not fit the model.
func TooLong() Reply { return Reply{refusal: &refusal{cause: tooLong}} }

// NoPictures refuses a request for its pictures.
func NoPictures() Reply { return Reply{refusal: &refusal{cause: noPictures}} }

type refusal struct {
	cause   cause
	wait    time.Duration
	status  int
	code    string // the provider's name for the error
	message string
}

func badRequest(err error) Reply {
	return Reply{refusal: &refusal{status: http.StatusBadRequest, message: err.Error()}}
}

// worded fills in a refusal from a provider's table, which has its causes and its usual statuses.
func (r refusal) worded(table []refusal) refusal {
	for _, known := range table {
		if known.cause == r.cause && (r.cause != statusOnly || known.status == r.status) {
			r.status, r.code, r.message = known.status, cmp.Or(r.code, known.code), cmp.Or(r.message, known.message)
		}
	}
	r.message = cmp.Or(r.message, http.StatusText(r.status))
	return r
}

func (r refusal) send(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(r.status)
	_, _ = w.Write(body)
}

func (r refusal) setRetryAfter(w http.ResponseWriter) {
	if r.wait > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(int(r.wait.Seconds())))
	}
}

var anthropicErrors = []refusal{
	{status: 400, code: "invalid_request_error"},
	{status: 401, code: "authentication_error", message: "invalid x-api-key"},
	{status: 429, code: "rate_limit_error", message: "Rate limit reached"},
	{status: 500, code: "api_error"},
	{cause: rateLimited, status: 429, code: "rate_limit_error", message: "This request would exceed the rate limit for your organization of 30,000 input tokens per minute."},
	{cause: overloaded, status: 529, code: "overloaded_error", message: "Overloaded"},
	{cause: outOfCredit, status: 400, code: "invalid_request_error", message: "Your credit balance is too low to access the Anthropic API. Please go to Plans & Billing to upgrade or purchase credits."},
	{cause: tooLong, status: 400, code: "invalid_request_error", message: "prompt is too long: 215000 tokens > 200000 maximum"},
	{cause: noPictures, status: 400, code: "invalid_request_error", message: "Could not process image"},
}

func (anthropic) refuse(w http.ResponseWriter, r refusal) {
	r = r.worded(anthropicErrors)
	r.setRetryAfter(w)
	r.send(w, fill(`{"type":"error","error":{"type":%s,"message":%s}}`, r.code, r.message))
}

var openAIErrors = []refusal{
	{status: 400, code: "invalid_request_error"},
	{status: 401, code: "invalid_api_key", message: "Incorrect API key provided."},
	{status: 429, code: "rate_limit_exceeded", message: "Rate limit reached"},
	{status: 500, code: "server_error"},
	{cause: rateLimited, status: 429, code: "rate_limit_exceeded", message: "Rate limit reached for this model on tokens per min (TPM): Limit 30000, Used 29000, Requested 2000."},
	{cause: overloaded, status: 503, code: "server_is_overloaded", message: "Our servers are currently overloaded. Please try again later."},
	{cause: outOfCredit, status: 429, code: "insufficient_quota", message: "You exceeded your current quota, please check your plan and billing details. " +
		"For more information on this error, read the docs: https://platform.openai.com/docs/guides/error-codes/api-errors."},
	{cause: tooLong, status: 400, code: "context_length_exceeded", message: "Your input exceeds the context window of this model. Please adjust your input and try again."},
	{cause: noPictures, status: 400, code: "invalid_request_error", message: "Invalid content type. image_url is only supported by certain models."},
}

func (chat) refuse(w http.ResponseWriter, r refusal) {
	if r = r.worded(openAIErrors); r.wait > 0 {
		r.message += fmt.Sprintf(" Please try again in %s.", r.wait)
	}
	r.setRetryAfter(w)
	r.send(w, fill(`{"error":{"message":%s,"type":%s,"param":null,"code":%s}}`, r.message, r.code, r.code))
}

// refuse tells of a conversation's length only once the stream has begun.
func (responses) refuse(w http.ResponseWriter, r refusal) {
	if r.cause != tooLong {
		chat{}.refuse(w, r)
		return
	}
	r = r.worded(openAIErrors)
	w.Header().Set("Content-Type", "text/event-stream")
	eventWriter{Writer: w}.send(`{"type":"response.failed","response":{"id":%s,"status":"failed","error":{"code":%s,"message":%s}}}`, newID("resp"), r.code, r.message)
}

var geminiErrors = []refusal{
	{status: 400, code: "INVALID_ARGUMENT"},
	{status: 401, code: "UNAUTHENTICATED", message: "Request had invalid authentication credentials."},
	{status: 429, code: "RESOURCE_EXHAUSTED", message: "Resource has been exhausted (e.g. check quota)."},
	{status: 500, code: "INTERNAL"},
	// Google's words for a passing limit are OpenAI's for an empty account.
	{cause: rateLimited, status: 429, code: "RESOURCE_EXHAUSTED", message: "You exceeded your current quota, please check your plan and billing details. " +
		"For more information on this error, head to: https://ai.google.dev/gemini-api/docs/rate-limits."},
	{cause: overloaded, status: 503, code: "UNAVAILABLE", message: "The model is overloaded. Please try again later."},
	{cause: outOfCredit, status: 429, code: "RESOURCE_EXHAUSTED", message: "Your prepayment credits are depleted. Please go to AI Studio to manage your project and billing."},
	{cause: tooLong, status: 400, code: "INVALID_ARGUMENT", message: "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576)."},
	{cause: noPictures, status: 400, code: "INVALID_ARGUMENT", message: "Unable to process input image. Please retry or report in https://developers.generativeai.google/guide/troubleshooting"},
}

func (gemini) refuse(w http.ResponseWriter, r refusal) {
	details := fill(`[]`)
	if r = r.worded(geminiErrors); r.wait > 0 {
		wait := fmt.Sprintf("%.0fs", r.wait.Seconds())
		r.message += "\nPlease retry in " + wait + "."
		details = fill(`[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":%s}]`, wait)
	}
	r.send(w, fill(`{"error":{"code":%s,"message":%s,"status":%s,"details":%s}}`, r.status, r.message, r.code, details))
}
