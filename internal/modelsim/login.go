package modelsim

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

// accessLife is how long a ChatGPT login's access token lasts.
const accessLife = 10 * 24 * time.Hour

// logins is ChatGPT's side of a Codex login, where each refresh token works once.
type logins struct {
	access   map[string]time.Time // with their ends
	refresh  map[string]bool      // true until used
	renewals int
}

type tokens struct {
	ID      string `json:"id_token"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Account string `json:"account_id"`
}

func (l *logins) issue(life time.Duration) tokens {
	end := time.Now().Add(life)
	jwt := func() string {
		claims := fill(`{"jti":%s,"exp":%s,"email":"someone@example.com","https://api.openai.com/auth":{"chatgpt_plan_type":"plus","chatgpt_account_id":"account"}}`,
			newID("jwt"), end.Unix())
		encode := base64.RawURLEncoding.EncodeToString
		return encode([]byte(`{"alg":"none"}`)) + "." + encode(claims) + "." + encode([]byte("made-up"))
	}
	t := tokens{ID: jwt(), Access: jwt(), Refresh: newID("rt"), Account: "account"}
	l.access[t.Access], l.refresh[t.Refresh] = end, true
	return t
}

// CodexLogin returns an auth.json whose access token has that long to live, and
// the settings with which Codex uses it here in place of a key.
func (s *Server) CodexLogin(life time.Duration) (authJSON []byte, _ Settings) {
	settings := s.Settings(s.tb, "codex")
	delete(settings.Env, "OPENAI_API_KEY")
	settings.Env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = s.URL + "/oauth/token"
	settings.Env["HTTPS_PROXY"] = s.URL // which refuses the side calls that a login brings
	s.mu.Lock()
	defer s.mu.Unlock()
	return fill(`{"auth_mode":"chatgpt","OPENAI_API_KEY":null,"tokens":%s,"last_refresh":%s}`, s.logins.issue(life), time.Now().Add(life-accessLife)), settings
}

// Renewals counts the refresh tokens that have been used.
func (s *Server) Renewals() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.logins.renewals
}

func (s *Server) renewLogin(w http.ResponseWriter, r *http.Request) {
	var old tokens
	_ = json.NewDecoder(r.Body).Decode(&old) // an unreadable token is an unknown one
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.logins.refresh[old.Refresh] {
		chat{}.refuse(w, refusal{status: http.StatusUnauthorized, code: "refresh_token_reused",
			message: "Your refresh token has already been used to generate a new access token. Please try signing in again."})
		return
	}
	s.logins.refresh[old.Refresh] = false
	s.logins.renewals++
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(fill(`%s`, s.logins.issue(accessLife)))
}
