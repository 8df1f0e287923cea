package agent

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// minHiddenPathBytes keeps a ref such as "1" from being replaced inside other words.
const minHiddenPathBytes = 8

// FailureKind is why a run failed, as far as it changes what to do next.
type FailureKind string

const (
	// LostSession means that the agent has no conversation with this ref.
	LostSession FailureKind = "lost_session"
	// DamagedSession means that the conversation exists but failed to load.
	DamagedSession FailureKind = "damaged_session"
	// RefusedSession means that the provider will never take this conversation again.
	RefusedSession FailureKind = "refused_session"
	// RefusedPicture means that the provider or the model does not take one of the request's pictures.
	RefusedPicture FailureKind = "refused_picture"
	// RefusedKey means that credentials are missing or the provider refused them.
	RefusedKey FailureKind = "refused_key"
	// UsageLimit means that the provider wants us to come back later.
	UsageLimit FailureKind = "usage_limit"
	// ProviderDown means that the provider is overloaded, failing or out of reach.
	ProviderDown FailureKind = "provider_down"
	// NoCredit means that the account is empty, which no wait will mend.
	NoCredit FailureKind = "no_credit"
	// OverBudget means that the program has stopped itself at [Request.BudgetUSD].
	OverBudget FailureKind = "over_budget"
	// MissingProgram means that the agent is not installed.
	MissingProgram FailureKind = "missing_program"
	// OtherFailure is everything else.
	OtherFailure FailureKind = "other"
)

// Failure is an error that a person can act on. Message may quote the agent, so
// it needs masking like any of its output.
type Failure struct {
	Kind    FailureKind
	Message string
	// ResetAt is when a UsageLimit or ProviderDown ends, if the provider said.
	ResetAt time.Time
}

func (f *Failure) Error() string { return f.Message }

// reportedError is an error as a program reported it.
type reportedError struct {
	text   string
	status int         // the provider's HTTP status, if given
	kind   FailureKind // set when the program left no doubt
}

func (c reportedError) Error() string { return c.text }

var (
	lostWords    = regexp.MustCompile(`(?i)no conversation found|no rollout found|session not found|invalid session identifier|no previous sessions found`)
	damagedWords = regexp.MustCompile(`(?i)error resuming session|thread/resume|failed to (load|read|parse|resume) (the )?(session|thread|rollout|conversation)|disk image is malformed|file is not a database`)
	keyWords     = regexp.MustCompile(`(?i)(status|code|error|http)\W{1,4}401\b|unauthori[sz]ed|unauthenticated|authentication_(error|failed)|(invalid|incorrect|missing) (x-)?api.key|api.key (is )?(not valid|missing|expired)|not logged in|must specify the GEMINI_API_KEY|token could not be refreshed|manual authorization is required`)
	limitWords   = regexp.MustCompile(`(?i)(status|code|error)\W{1,4}429\b|too many requests|rate.limit|usage.limit|hit your \w* ?limit|resource.exhausted|quota exceeded|exceeded your current quota|exhausted your`)
	creditWords  = regexp.MustCompile(`(?i)(status|code|error)\W{1,4}402\b|credit balance is too low|billing_error|insufficient[_ ](quota|credits|balance|funds)|out of credits|credits are depleted|spend(ing)? cap|check your plan and billing details`)
	// Google words a limit for the minute as OpenAI does an empty account.
	googleLimitWords = regexp.MustCompile(`ai\.google\.dev/gemini-api/docs/rate-limits`)
	tooLongWords     = regexp.MustCompile(`(?i)(prompt|input) is too long|ran out of room|context_length_exceeded|exceeds? the context window|maximum context length|input token count .{0,20}exceeds|request_too_large|request too large \(max`)
	historyWords     = regexp.MustCompile(`(?i)tool_result. blocks|tool use concurrency|no tool (call|output) found|'tool_calls' must be followed|message with 'tool_calls'|function response (parts|turn)|invalid .signature. in .thinking|invalid_encrypted_content|thought.signature`)
	pictureWords     = regexp.MustCompile(`(?i)could not process image|unable to process input image|invalid_image|image exceeds|support (\w+ )?image|image(_url| inputs?| input modality) (is|are) (not|only) (supported|enabled)|not a multimodal model`)
	downWords        = regexp.MustCompile(`(?i)(status|code|error)\W{1,4}5\d\d\b|overloaded|at capacity|high demand|internal server error|service unavailable|bad gateway|(unable to|cannot) connect|connection (error|failed|refused|reset)|fetch failed|stream disconnected|request timed out`)

	resetDate  = regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) UTC`)
	resetStamp = regexp.MustCompile(`(?i)(?:resets_?at\W+|limit reached\|)(\d{10})\b`)
	resetDelay = regexp.MustCompile(`(?i)(?:try again|retry|resets?) (?:in|after) ((?:[\d.]+(?:h|ms|m|s))+)\b`)
	resetClock = regexp.MustCompile(`(?i)try again at ((?:\w{3} \d+\w\w, \d{4} )?\d+:\d\d [AP]M)`)
	ordinal    = regexp.MustCompile(`(st|nd|rd|th),`)
)

func (c reportedError) classify() FailureKind {
	switch {
	case c.kind != "":
		return c.kind
	case c.status == http.StatusUnauthorized:
		return RefusedKey
	case c.status == http.StatusPaymentRequired,
		creditWords.MatchString(c.text) && !googleLimitWords.MatchString(c.text) && resetTime(c.text, time.Now()).IsZero():
		return NoCredit
	case c.status == http.StatusTooManyRequests:
		return UsageLimit
	case tooLongWords.MatchString(c.text), historyWords.MatchString(c.text):
		return RefusedSession
	case pictureWords.MatchString(c.text):
		return RefusedPicture
	case lostWords.MatchString(c.text):
		return LostSession
	case keyWords.MatchString(c.text):
		return RefusedKey
	case limitWords.MatchString(c.text):
		return UsageLimit
	case damagedWords.MatchString(c.text):
		return DamagedSession
	case c.status >= http.StatusInternalServerError, downWords.MatchString(c.text):
		return ProviderDown
	}
	return OtherFailure
}

// passing classes an error that the program itself expects to pass.
func (c reportedError) passing() reportedError {
	if c.classify() != UsageLimit {
		c.kind = ProviderDown
	}
	return c
}

// resetTime finds the end of a usage limit in a provider's message.
func resetTime(text string, now time.Time) time.Time {
	if match := resetStamp.FindStringSubmatch(text); match != nil {
		seconds, _ := strconv.ParseInt(match[1], 10, 64)
		return time.Unix(seconds, 0)
	}
	if match := resetDate.FindStringSubmatch(text); match != nil {
		at, _ := time.Parse("2006-01-02 at 15:04", match[1])
		return at
	}
	if match := resetDelay.FindStringSubmatch(text); match != nil {
		if delay, err := time.ParseDuration(match[1]); err == nil {
			return now.Add(delay)
		}
	}
	if match := resetClock.FindStringSubmatch(text); match != nil {
		// Codex prints local time, and leaves out the date when it is today.
		clock := ordinal.ReplaceAllString(match[1], ",")
		for _, date := range []string{"", now.Format("Jan 2, 2006 ")} {
			if at, err := time.ParseInLocation("Jan 2, 2006 3:04 PM", date+clock, now.Location()); err == nil {
				return at
			}
		}
	}
	return time.Time{}
}

// newFailure words a program's error for the person who must fix it.
func (w workspace) newFailure(kind FailureKind, detail string) *Failure {
	name := w.spec.Name
	var message string
	switch kind {
	case LostSession:
		message, detail = name+" no longer has this session; start a new one", ""
	case DamagedSession:
		message = name + " could not load this session; link it again or start a new one"
	case RefusedKey:
		advice := w.loginAdvice()
		if w.Linked && w.usesHome {
			advice = fmt.Sprintf("log in again with `%s`, or check %s", w.loginHint, w.keys[0])
		}
		message = fmt.Sprintf("the key or login of %s is missing or was refused; %s", name, advice)
	case UsageLimit:
		message = name + " reached its provider's usage limit; wait, or raise the limit with the provider"
	case RefusedSession:
		message = "the provider of " + name + " refuses this session"
	case RefusedPicture:
		message = "the provider of " + name + " refuses a picture"
	case ProviderDown:
		message = "the provider of " + name + " is overloaded or out of reach"
	case NoCredit:
		message = "the account that " + name + " uses is out of credit; add some with the provider, then resume"
	default:
		message = name + " failed"
	}
	if detail != "" {
		message += ": " + shorten(w.withoutPaths(detail), maxDetailBytes)
	}
	return &Failure{Kind: kind, Message: message}
}

// withoutPaths takes the session's ref and folders out of text bound for a thread.
func (w workspace) withoutPaths(text string) string {
	for _, place := range [][2]string{{w.HostDir, "."}, {w.HostHome, "~"}, {w.Dir, "."}, {w.Home, "~"}, {w.env["HOME"], "~"}, {w.Ref, "<session>"}} {
		if len(place[0]) >= minHiddenPathBytes {
			text = strings.ReplaceAll(text, place[0], place[1])
		}
	}
	return text
}

func (a *Agent) missingProgram(program string) *Failure {
	return &Failure{Kind: MissingProgram, Message: fmt.Sprintf(
		"the program %q was not found; install it on the runner's PATH, or give its path in agents.%s.%s",
		program, a.spec.Name, a.programSetting)}
}
