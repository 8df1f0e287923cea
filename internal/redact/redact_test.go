package redact

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/slogtest"
)

const key = "-----BEGIN TEST KEY-----\nTUlJRXBBSUJBQUtDQVFF\nc2Vjb25kIGxpbmUgb2Yg\nZW5k\n-----END TEST KEY-----\n"

func TestString(t *testing.T) {
	r := New("webhook-secret\r\n", "secret-overlap", `p@ss "w<rd"`, key, "short", "", "          ")
	body := strings.Repeat("aB3", 12)
	long := "ghs_12345_eyJ" + strings.Repeat("a-b_C", 50) + "." + strings.Repeat("d_e-F", 50) + ".sig-"
	for _, tc := range []struct{ text, want string }{
		{"a short note on ghs_ and ghp_tokens", "a short note on ghs_ and ghp_tokens"},
		{"webhook-secret, webhook-secret", "#, #"},
		{"(webhook-secret-overlap)", "(#)"},
		{`p@ss \"w<rd\" p@ss \"w\u003crd\" p%40ss+%22w%3Crd%22`, "# # #"},
		{key, "#\n"},
		{strings.ReplaceAll(key, "\n", `\n`), `#\n`},
		{"2: c2Vjb25kIGxpbmUgb2Yg\r\n", "2: #\r\n"},
		{"-----BEGIN TEST KEY-----", "-----BEGIN TEST KEY-----"},
		{"ghp_" + body + " gho_" + body + " ghu_" + body + " ghr_" + body + " ghs_" + body + ".", "# # # # #."},
		{"github_pat_11ABC_" + body, "#"},
		{"https://x-access-token:" + long + "@example.com", "https://x-access-token:#@example.com"},
		{`\n` + long + ".", `\n#.`},
	} {
		if got, want := r.String(tc.text), strings.ReplaceAll(tc.want, "#", Mask); got != want {
			t.Errorf("%q: got %q, want %q", tc.text, got, want)
		}
	}
	if known := r.Known(); !slices.Contains(known, "TUlJRXBBSUJBQUtDQVFF") || slices.Contains(known, "short") {
		t.Error("Known must list each line of a key, and no short value")
	}
}

func TestAddWhileInUse(t *testing.T) {
	var r Redactor
	var wg sync.WaitGroup
	for i := range 50 {
		wg.Go(func() {
			secret := fmt.Sprintf("secret-%03d", i)
			r.Add(secret)
			if got := r.String(secret); got != Mask {
				t.Errorf("got %q", got)
			}
		})
	}
	wg.Wait()
}

type lazy string

func (l lazy) LogValue() slog.Value { return slog.StringValue(string(l)) }

func TestHandlerMasksEveryPart(t *testing.T) {
	secret := "hunter2-hunter2"
	var out bytes.Buffer
	for _, next := range []slog.Handler{slog.NewTextHandler(&out, nil), slog.NewJSONHandler(&out, nil)} {
		out.Reset()
		slog.New(New(secret).Handler(next)).With("with", secret).WithGroup("run").Info("got "+secret,
			"error", errors.New(secret), "bytes", []byte(secret), "list", []string{secret}, "lazy", lazy(secret),
			"pointer", struct{ Token *string }{&secret}, slog.Group("group", "inner", secret), "count", 3)
		if got := out.String(); strings.Contains(got, secret) || strings.Count(got, Mask) != 8 {
			t.Errorf("got %s", got)
		}
	}
}

func TestHandlerKeepsSlogsContract(t *testing.T) {
	var out bytes.Buffer
	slogtest.Run(t, func(*testing.T) slog.Handler {
		out.Reset()
		return New().Handler(slog.NewJSONHandler(&out, nil))
	}, func(t *testing.T) (record map[string]any) {
		if err := json.Unmarshal(out.Bytes(), &record); err != nil {
			t.Fatal(err)
		}
		return record
	})
}

func TestOrdinaryLinesOfASecretAreMaskedButProveNothing(t *testing.T) {
	const line = `"type": "service_account",`
	r := New("{\n  " + line + "\n  \"id\": 1\n}")
	if r.String(line) != Mask || slices.Contains(r.Known(), line) {
		t.Errorf("masked as %q; known: %q", r.String(line), r.Known())
	}
}
