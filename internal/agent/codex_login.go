package agent

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// A ChatGPT login's refresh token works once, so a copy that renewed itself
// would end the original and every other copy. Sessions therefore get copies
// without it, and the original is renewed between turns, where no model has a say.
const (
	// renewBefore is how long an access token must last for a turn to start with it. A new one lasts ten days.
	renewBefore  = 48 * time.Hour
	renewTimeout = time.Minute
	// renewalFolder is Codex's home for that, in the session's private folder.
	renewalFolder = ".codex-renewal"
	maxLoginBytes = 1 << 20
	lockInterval  = 50 * time.Millisecond
)

type codexLogin struct {
	Tokens struct {
		Access  string `json:"access_token"`
		Refresh string `json:"refresh_token"`
	} `json:"tokens"`
}

func parseCodexLogin(data []byte) (login codexLogin) {
	decode(data, &login)
	return login
}

// lasts reports whether the login works for that long without a renewal, as far as it says.
func (l codexLogin) lasts(d time.Duration) bool {
	var claims struct {
		Expires int64 `json:"exp"`
	}
	if parts := strings.Split(l.Tokens.Access, "."); len(parts) == 3 {
		payload, _ := base64.RawURLEncoding.DecodeString(parts[1])
		decode(payload, &claims)
	}
	return claims.Expires == 0 || time.Until(time.Unix(claims.Expires, 0)) > d
}

// placeLogin puts a copy of the login file, if there is one, in a private home.
func (c codex) placeLogin(ctx context.Context, t *turn) error {
	if !t.w.copiesLogin() {
		return nil
	}
	login, err := c.lendLogin(ctx, t)
	if err != nil {
		return err
	}
	if t.req.OnSecrets != nil {
		t.req.OnSecrets(t.w.Secrets())
	}
	store, err := t.w.openStore()
	if err != nil {
		return err
	}
	defer store.Close()
	return replaceFile(store, t.w.loginFile, bytes.NewReader(login), 0o600)
}

// lendLogin returns the login without its refresh token, renewed first if it would end soon.
func (c codex) lendLogin(ctx context.Context, t *turn) ([]byte, error) {
	lock := flock.New(t.w.spec.LoginFile, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, lockInterval); err != nil {
		return nil, fmt.Errorf("opening agents.%s.login_file: %w", t.w.spec.Name, err)
	}
	defer lock.Close()
	data, err := t.w.readLogin()
	if err != nil {
		return nil, err
	}
	if login := parseCodexLogin(data); !login.lasts(renewBefore) {
		var renewed []byte
		file, err := os.OpenFile(t.w.spec.LoginFile, os.O_WRONLY, 0)
		if err == nil {
			defer file.Close()
			renewed, err = c.renew(ctx, t.w, data)
		}
		switch {
		case err == nil:
			// In place, since the file may be a mount of its own.
			_, err = file.WriteAt(renewed, 0)
			if err = errors.Join(err, file.Truncate(int64(len(renewed))), file.Sync()); err != nil {
				return nil, fmt.Errorf("writing the renewed login to agents.%s.login_file: %w", t.w.spec.Name, err)
			}
			data = renewed
		case login.lasts(0):
			t.step(StepNotice, "The login ends soon, and could not be renewed: "+err.Error(), "")
		default:
			return nil, t.w.newFailure(RefusedKey, "it has ended, and could not be renewed: "+err.Error())
		}
	}
	return withField(data, "tokens", func(tokens json.RawMessage) json.RawMessage {
		return withField(tokens, "refresh_token", func(json.RawMessage) json.RawMessage { return []byte(`""`) })
	}), nil
}

// renewRequests ask Codex's app server to renew its login. The answer has the id 2.
const renewRequests = `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"reprise","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"account/read","params":{"refreshToken":true}}
`

// renew has Codex itself renew a login, in a new home. It goes on if the run is
// stopped meanwhile, since the old refresh token may be spent by then.
func (codex) renew(ctx context.Context, w workspace, login []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), renewTimeout)
	defer cancel()
	home, err := os.OpenRoot(w.HostHome)
	if err != nil {
		return nil, err
	}
	defer home.Close()
	defer func() { _ = home.RemoveAll(renewalFolder) }() // the next renewal removes what is left
	name := path.Join(renewalFolder, w.loginFile)
	if err := errors.Join(home.RemoveAll(renewalFolder), replaceFile(home, name, bytes.NewReader(login), 0o600)); err != nil {
		return nil, err
	}

	// The server drops its work when its input ends.
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	defer ours.Close()
	if _, err := ours.WriteString(renewRequests); err != nil {
		return nil, err
	}
	folder := path.Join(w.Home, renewalFolder)
	cmd := w.command(launch{
		args: append([]string{"app-server"}, codexOwnSettings(w)...),
		env:  environment{"CODEX_HOME": folder, "HOME": folder},
	})
	stderr := &tail{limit: maxDetailBytes}
	cmd.Stdin, cmd.Stderr = theirs, stderr
	cmd.Stdout = &lineWriter{handle: func(line []byte) {
		var answer struct {
			ID int `json:"id"`
		}
		if decode(line, &answer) && answer.ID == 2 {
			ours.Close()
		}
	}}
	_, runErr := w.exec(ctx, cmd)

	file, err := openRegular(home, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	renewed, err := io.ReadAll(io.LimitReader(file, maxLoginBytes))
	if now := parseCodexLogin(renewed); err != nil || now.Tokens.Refresh == "" || now == parseCodexLogin(login) {
		return nil, errors.Join(err, runErr, fmt.Errorf("codex got no new token. %s", stderr))
	}
	return renewed, nil
}
