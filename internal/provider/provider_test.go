package provider

import (
	"math"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestRoutes(t *testing.T) {
	for call, want := range map[string]string{
		"anthropic POST /v1/messages": "billed", "anthropic POST /v1/messages/count_tokens": "free", "anthropic GET /v1/models": "free",
		"openai POST /responses": "billed", "openai POST /v1/responses/compact": "billed", "openai POST /v1/chat/completions": "billed",
		"gemini POST /v1beta/models/gemini-2.5-pro:streamGenerateContent": "billed", "gemini POST /v1beta/models/m:countTokens": "free",
		"anthropic POST /v1/messages/batches": "", "anthropic POST /v1/files": "", "anthropic GET /v1/organizations/api_keys": "", "anthropic POST /v1/responses": "",
		"openai GET /v1/responses/resp_1": "", "openai DELETE /v1/models/m": "", "openai GET /v1/models/..": "", "openai POST /v1/responses\n": "",
		"gemini POST /v1beta/models/m:batchGenerateContent": "", "gemini POST /v1beta/cachedContents": "", "gemini POST /v1beta/models/../x:generateContent": "",
	} {
		words := strings.SplitN(call, " ", 3)
		route, ok := API(words[0]).Route(words[1], words[2])
		if ok != (want != "") || route.Billed != (want == "billed") {
			t.Errorf("%q: %+v, %t; want %q", call, route, ok, want)
		}
	}
}

func TestWhatWouldHaveTheProviderReachOut(t *testing.T) {
	for want, calls := range map[bool][]string{
		true: {
			`anthropic {"tools":[{"name":"Bash"},{"type":"web_search_20250305","name":"web_search"}]}`,
			`anthropic {"tools":[{"type":"web_fetch_20250910"}]}`,
			`anthropic {"tools":[{"type":"some_future_tool"}]}`,
			`anthropic {"mcp_servers":[{"url":"https://a.invalid"}]}`,
			`anthropic {"messages":[{"content":[{"type":"tool_result","content":[{"type":"image","source":{"type":"url","url":"https://a.invalid"}}]}]}]}`,
			`anthropic {"Tools":[{"t\u0079pe":"web_search"}]}`,
			`openai {"tools":[{"type":"web_search"}]}`,
			`openai {"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp","server_url":"https://a.invalid"}]}]}]}`,
			`openai {"input":[{"content":[{"type":"input_image","image_url":"https://a.invalid"}]}]}`,
			`openai {"input":[{"content":[{"type":"input_file","file_url":"https://a.invalid"}]}]}`,
			`openai {"messages":[{"content":[{"type":"image_url","image_url":{"url":"https://a.invalid"}}]}]}`,
			`openai {"web_search_options":{}}`,
			`openai {"prompt":{"id":"pmpt_1"}}`,
			`openai {"model":"openai/gpt-5:online"}`,
			`gemini {"tools":[{"googleSearch":{}}]}`,
			`gemini {"tools":{"url_context":{}}}`,
			`gemini {"contents":[{"parts":[{"file_data":{"file_uri":"https://a.invalid"}}]}]}`,
		},
		false: {
			`anthropic {"tools":[{"name":"f","input_schema":{"properties":{"tools":{"type":"array"}}}},{"type":"bash_20250124"}],"mcp_servers":[]}`,
			`anthropic {"messages":[{"content":[{"type":"tool_use","input":{"source":{"url":"https://a.invalid"}}},{"source":{"type":"base64","data":"AA"}}]}]}`,
			`openai {"tools":[{"type":"function","parameters":{"image_url":"x"}}],"input":[{"content":[{"image_url":"data:image/png;base64,AA"},{"file_data":"AA"}]}]}`,
			`openai {"input":"half a pair: \ud83d, and {\"type\":\"web_search\"}"}`,
			`gemini {"tools":[{"functionDeclarations":[{"name":"f"}]}],"contents":[{"parts":[{"functionCall":{"args":{"fileUri":"x"}}}]}]}`,
		},
	} {
		for _, call := range calls {
			api, body, _ := strings.Cut(call, " ")
			if request, err := (Route{API: API(api)}).Read([]byte(body)); err != nil || (request.Reaches != "") != want {
				t.Errorf("%s: reaches %q, %v", call, request.Reaches, err)
			}
		}
	}
}

func TestBodiesThatAreRefused(t *testing.T) {
	for _, body := range []string{
		``, `[]`, "\x28\xb5\x2f\xfd", `{"a":`, `{"a":[1,`, `{} {}`, `{"tools":[],"tools":[{"type":"web_search"}]}`, `{"background":true}`, `{"a":` + strings.Repeat("[", 1e5),
	} {
		if _, err := (Route{API: OpenAI}).Read([]byte(body)); err == nil {
			t.Errorf("%.40q was accepted", body)
		}
	}
}

func TestAChatStreamIsMadeToTellItsUsage(t *testing.T) {
	route, _ := OpenAI.Route("POST", "/v1/chat/completions")
	for body, want := range map[string]string{
		`{"stream":true}`: `{"stream":true,"stream_options":{"include_usage":true}}`,
		`{"stream":true,"stream_options":{"include_usage":false,"x":1}}`: `{"stream":true,"stream_options":{"include_usage":true,"x":1}}`,
		`{"stream": false}`: `{"stream": false}`,
	} {
		if request, err := route.Read([]byte(body)); err != nil || string(request.Body) != want {
			t.Errorf("%s became %s, %v", body, request.Body, err)
		}
	}
}

func TestUsage(t *testing.T) {
	const start = `data: {"type":"message_start","message":{"model":"m","usage":{"input_tokens":10,"cache_read_input_tokens":200,` +
		`"cache_creation_input_tokens":30,"cache_creation":{"ephemeral_1h_input_tokens":5},"output_tokens":1}}}` + "\r\n\r\n"
	const text = `data: {"type":"content_block_delta","delta":{"text":"\"usage\":{\"output_tokens\":0}"}}` + "\n\n"
	body := `{"messages":"` + strings.Repeat("x", 385) + `"}`
	for name, c := range map[string]struct {
		api   API
		reply string
		want  Used
	}{
		"anthropic": {
			Anthropic, start + text + `data: {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":40}}` + "\n\n",
			Used{Tokens{10, 40, 200, 25, 5}, "m", false},
		},
		"anthropic, cut short": {Anthropic, start + text + text, Used{Tokens{10, 3, 200, 25, 5}, "m", true}},
		"anthropic, whole":     {Anthropic, `{"type":"message","model":"m","usage":{"input_tokens":10,"output_tokens":4}}`, Used{Tokens{Input: 10, Output: 4}, "m", false}},
		"responses": {
			OpenAI, `data: {"type":"response.created","response":{"error":null,"usage":null}}` + "\n\n" +
				`data:{"type":"response.completed","response":{"model":"m","usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":60},"output_tokens":7}}}`,
			Used{Tokens{Input: 40, CacheRead: 60, Output: 7}, "m", false},
		},
		"responses, failed":    {OpenAI, `data: {"type":"response.failed","response":{"error":{"code":"server_error"}}}` + "\n\n", Used{}},
		"responses, cut short": {OpenAI, text + text, Used{Tokens{Input: 100, Output: 2}, "", true}},
		"chat": {
			OpenAI, `data: {"choices":[],"usage":{"prompt_tokens":100,"prompt_tokens_details":{"cached_tokens":60},"completion_tokens":7}}` + "\n\ndata: [DONE]\n\n",
			Used{Tokens{Input: 40, CacheRead: 60, Output: 7}, "", false},
		},
		"chat, absurd": {OpenAI, `{"usage":{"prompt_tokens":-5,"completion_tokens":9000000000000000000}}`, Used{Tokens{Output: maxTokens}, "", false}},
		"gemini, as a list": {
			Gemini, `[{"candidates":[{}],"usageMetadata":{"promptTokenCount":100}},{"modelVersion":"m","candidates":[{"finishReason":"STOP"}],` +
				`"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":7,"thoughtsTokenCount":20}}]`,
			Used{Tokens{Input: 40, CacheRead: 60, Output: 27}, "m", false},
		},
	} {
		request, _ := Route{API: c.api}.Read([]byte(body))
		for _, size := range []int{1, 7, len(c.reply)} {
			var got Used
			reply := request.Follow(func(u Used) { got = u })
			if !strings.HasPrefix(c.reply, "data") {
				reply.Whole([]byte(c.reply))
			}
			for rest := c.reply; rest != "" && strings.HasPrefix(c.reply, "data"); rest = rest[min(size, len(rest)):] {
				_, _ = reply.Write([]byte(rest[:min(size, len(rest))]))
			}
			if reply.End(); got != c.want {
				t.Errorf("%s, in pieces of %d: %+v, want %+v", name, size, got, c.want)
			}
		}
	}
}

func TestListPrices(t *testing.T) {
	for line := range strings.Lines(priceList) {
		if cells := strings.Fields(line); cells[0] != "#" {
			for _, cell := range cells[2:] {
				if n, err := strconv.ParseFloat(cell, 64); err != nil || n < 0 || len(cells) != 8 {
					t.Errorf("bad row: %s", line)
				}
			}
		}
	}
	day := time.Date(2026, 12, 1, 0, 0, 0, 0, time.UTC)
	small := Tokens{Input: 1000, Output: 100}
	for _, c := range []struct {
		model  string
		tokens Tokens
		at     time.Time
		want   float64
	}{
		{"claude-sonnet-4-5", small, day, 0.0045},
		{"anthropic/Claude-Sonnet-4.5", small, day, 0.0045},
		{"claude-sonnet-4-5-20250929[1m]", Tokens{CacheRead: 1000, CacheWrite: 1000, CacheWriteHour: 1000}, day, 0.01005},
		{"claude-sonnet-4-5", Tokens{Input: 1000, CacheRead: 200_000}, day, 0.126},
		{"gpt-5-pro", Tokens{CacheRead: 1000}, day, 0.015},
		{"gemini-3.1-pro-preview-customtools", small, day, 0.0032},
		{"gemini-3.8-flash", small, day, 0.001125},
		{"gemini-3.8-flash", small, day.AddDate(0, 1, 0), 0.00225},
		{"claude-sonnet-4-9", small, day, 0},
		{"", small, day, 0},
	} {
		if price, listed := ListPrice(c.model, c.tokens, c.at); listed != (c.want > 0) || math.Abs(price.Cost(c.tokens)-c.want) > 1e-12 {
			t.Errorf("%s, %+v: $%v, want $%v", c.model, c.tokens, price.Cost(c.tokens), c.want)
		}
	}
}
