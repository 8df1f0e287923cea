package modelsim_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reprise-bot/reprise/internal/modelsim"
)

// The real CLIs check the wire formats, in internal/agent.

func post(t *testing.T, s *modelsim.Server, key, messages string) (status int, body string) {
	return postTo(t, s.URL+"/v1/messages", key, `{"tools":[{"name":"Bash"}],"messages":[`+messages+`]}`)
}

func postTo(t *testing.T, url, key, document string) (status int, body string) {
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(document))
	req.Header.Set("X-Api-Key", key)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		t.Error(err)
		return 0, ""
	}
	defer resp.Body.Close()
	content, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(content)
}

func TestStepsStartAgainAtEachPrompt(t *testing.T) {
	s := modelsim.New(t, modelsim.Steps(modelsim.Shell("make"), modelsim.Say("Built.")))
	var messages string
	for _, turn := range []struct{ add, want string }{
		{`{"role":"user","content":"first"}`, "make"},
		{`,{"role":"assistant","content":[{"type":"tool_use"}]},{"role":"user","content":[{"type":"tool_result"}]}`, "Built."},
		{`,{"role":"assistant","content":"Built."},{"role":"user","content":"second"}`, "make"},
	} {
		messages += turn.add
		if _, body := post(t, s, modelsim.Key, messages); !strings.Contains(body, turn.want) {
			t.Errorf("answer to %s = %s, want %q", messages, body, turn.want)
		}
	}
	if last := s.Wait(t, "first", "second"); last.Prompt != "second\n" || len(s.Requests()) != 3 {
		t.Errorf("prompt = %q after %d requests", last.Prompt, len(s.Requests()))
	}
	if status, _ := post(t, s, "another key", messages); status != http.StatusUnauthorized {
		t.Errorf("another key got %d, want 401", status)
	}
}

func TestHangHoldsTheReply(t *testing.T) {
	release := make(chan struct{})
	s := modelsim.New(t, modelsim.Steps(modelsim.Hang(release, modelsim.Fail(http.StatusTooManyRequests))))
	answered := make(chan int, 1)
	go func() {
		status, _ := post(t, s, modelsim.Key, `{"role":"user","content":"hello"}`)
		answered <- status
	}()
	s.Wait(t, "hello")
	if len(answered) > 0 {
		t.Error("answered before the release")
	}
	close(release)
	if status := <-answered; status != http.StatusTooManyRequests {
		t.Errorf("status = %d, want 429", status)
	}
}

func TestToolCallsAndResultsMustPair(t *testing.T) {
	s := modelsim.New(t, nil)
	for path, f := range map[string]struct{ list, text, call, result string }{
		"/v1/messages": {"messages", `{"role":"user","content":"hi"}`,
			`{"role":"assistant","content":[{"type":"tool_use","id":"1"}]}`, `{"role":"user","content":[{"type":"tool_result","tool_use_id":"1"}]}`},
		"/v1/responses": {"input", `{"role":"user","content":"hi"}`,
			`{"type":"custom_tool_call","call_id":"1"}`, `{"type":"custom_tool_call_output","call_id":"1"}`},
		"/v1/chat/completions": {"messages", `{"role":"user","content":"hi"}`,
			`{"role":"assistant","tool_calls":[{"id":"1"}]}`, `{"role":"tool","tool_call_id":"1"}`},
		"/v1beta/models/m:streamGenerateContent": {"contents", `{"role":"user","parts":[{"text":"hi"}]}`,
			`{"role":"model","parts":[{"functionCall":{}}]}`, `{"role":"user","parts":[{"functionResponse":{}}]}`},
	} {
		for name, items := range map[string][]string{
			"paired": {f.call, f.result, f.text}, "no result": {f.call, f.text}, "ends in a call": {f.call},
			"no call": {f.result}, "two results": {f.call, f.result, f.result},
		} {
			status, body := postTo(t, s.URL+path, modelsim.Key, `{"`+f.list+`":[`+f.text+","+strings.Join(items, ",")+`]}`)
			if (status == http.StatusBadRequest) == (name == "paired") {
				t.Errorf("%s, %s: %d %s", path, name, status, body)
			}
		}
	}
}
