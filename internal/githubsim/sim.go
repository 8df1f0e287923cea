// Package githubsim is a stateful stand-in for GitHub, served over loopback HTTP, for tests and the demo.
//
// A program under test reaches it as it would Enterprise Server, through
// [Sim.APIURL] and [Sim.WebURL]. Go code plays the people:
//
//	sim, err := githubsim.Start(githubsim.Options{WebhookURL: url})
//	repo, err := sim.AddRepo("acme/app", githubsim.Files{"README.md": "# App\n"})
//	alice := repo.AddMember("alice", githubsim.Write)
//	issue := repo.OpenIssue(alice, "Add login", "")
//	issue.Comment(alice, "@agent use JWT")
//	err = sim.Wait(ctx, func() bool { return issue.HasLabel("agent:review") })
//
// People's actions are not checked against their roles, so a test can stage
// anything. Each sends its webhooks in the background, in order. Everything
// is safe for concurrent use.
package githubsim

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"maps"
	mathrand "math/rand/v2"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	apiPrefix = "/api/v3"

	// recheckInterval lets Wait notice changes outside the stand-in.
	recheckInterval = 50 * time.Millisecond
)

// Options configure a stand-in. The zero value works.
type Options struct {
	WebhookURL    string        // "" sends none until SetWebhookURL
	TokenLifetime time.Duration // of installation tokens; default one hour
	TokenLag      time.Duration // for which a new installation token is refused, as before it has replicated
	MaxPageSize   int           // default 100
	MaxPageDepth  int           // of the issues list, without its cursor; default 100
	RateLimit     int           // requests an hour for each installation; default unreachably many
	NotInstalled  bool          // leave new repositories without the App, for Install or the install page
	Latency       time.Duration // that each request takes on top
	Seed          uint64        // for faults that strike by chance
}

// App holds the credentials of the stand-in's one App. The manifest flow hands out the same ones.
type App struct {
	ID            int64
	Slug          string
	PrivateKey    []byte // PEM
	WebhookSecret string
	ClientID      string
	ClientSecret  string
}

// Sim is a running stand-in.
type Sim struct {
	App    App
	Bot    *User  // the App's account
	APIURL string // ends in a slash
	WebURL string // ends in a slash

	opts   Options
	key    *rsa.PublicKey
	dir    string
	server *http.Server
	stop   context.CancelFunc
	sender sync.WaitGroup

	mu            sync.Mutex
	changed       chan struct{} // closed and replaced by every change
	random        *mathrand.Rand
	lastID        int64
	lastStamp     time.Time
	skew          time.Duration
	registration  registration
	users         []*User
	repos         []*Repo
	installations []*installation
	tokens        map[string]*token
	userTokens    map[string]*User
	oauthCodes    map[string]oauthGrant
	manifestCodes map[string]bool
	attachments   map[string]attachment // by id
	faults        []*Fault
	requests      []Request
	hooks         hookQueue
}

// registration is what the App's owner can change.
type registration struct {
	name         string
	owner        *User
	deleted      bool
	private      bool // only its owner installs it, and only that account's members sign in
	permissions  map[string]string
	events       []string
	webhookURL   string
	setupURL     string
	callbackURLs []string // none allows any
	createdAt    time.Time
}

// Start serves a new, empty GitHub on a loopback port.
func Start(opts Options) (*Sim, error) {
	opts.TokenLifetime = cmp.Or(opts.TokenLifetime, time.Hour)
	opts.MaxPageSize = cmp.Or(opts.MaxPageSize, 100)
	opts.MaxPageDepth = cmp.Or(opts.MaxPageDepth, 100)
	opts.RateLimit = cmp.Or(opts.RateLimit, 1_000_000)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, fmt.Errorf("making the App's key: %w", err)
	}
	dir, err := makeGitRoot()
	if err != nil {
		return nil, fmt.Errorf("making a folder for repositories: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the stand-in GitHub: %w", err), os.RemoveAll(dir))
	}
	base := "http://" + listener.Addr().String()
	ctx, stop := context.WithCancel(context.Background())
	s := &Sim{
		App: App{
			ID:            424242,
			Slug:          "reprise",
			PrivateKey:    pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
			WebhookSecret: rand.Text(),
			ClientID:      "Iv23" + rand.Text()[:16],
			ClientSecret:  rand.Text(),
		},
		APIURL: base + apiPrefix + "/", WebURL: base + "/",
		opts: opts, key: &key.PublicKey, dir: dir, stop: stop,
		changed:       make(chan struct{}),
		random:        mathrand.New(mathrand.NewPCG(opts.Seed, 0)),
		lastID:        3_000_000_000, // past 32 bits, like GitHub's comment ids
		tokens:        map[string]*token{},
		userTokens:    map[string]*User{},
		oauthCodes:    map[string]oauthGrant{},
		manifestCodes: map[string]bool{},
		attachments:   map[string]attachment{},
	}
	s.registration = registration{
		name:        "Reprise",
		owner:       &User{ID: 1, Login: "operator", Type: "User"},
		permissions: map[string]string{"metadata": "read", "contents": "write", "issues": "write", "pull_requests": "write", "checks": "read", "actions": "read", "statuses": "read"},
		events:      []string{"issues", "issue_comment", "pull_request", "pull_request_review", "pull_request_review_comment", "check_run", "repository", "status"},
		webhookURL:  opts.WebhookURL,
		createdAt:   s.stamp(),
	}
	s.Bot = s.account(s.App.Slug+"[bot]", "Bot")
	s.server = &http.Server{Handler: delayed(s.router(), opts.Latency), ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	go func() { _ = s.server.Serve(listener) }() // ends with Close
	s.sender.Go(func() { s.sendWebhooks(ctx) })
	return s, nil
}

// Close stops serving and deletes the repositories.
func (s *Sim) Close() error {
	s.stop()
	err := s.server.Close()
	s.sender.Wait()
	defer s.lock()()
	return errors.Join(err, os.RemoveAll(s.dir))
}

// lock is for reading: defer s.lock()().
func (s *Sim) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

// change is lock for writing. Unlocking wakes those who wait.
func (s *Sim) change() (unlock func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

func (s *Sim) nextChange() <-chan struct{} {
	defer s.lock()()
	return s.changed
}

// Wait returns once done does, which it asks after every change. done may call the stand-in.
func (s *Sim) Wait(ctx context.Context, done func() bool) error {
	for {
		changed := s.nextChange()
		if done() {
			return nil
		}
		select {
		case <-changed:
		case <-time.After(recheckInterval):
		case <-ctx.Done():
			return fmt.Errorf("waiting on the stand-in GitHub: %w", context.Cause(ctx))
		}
	}
}

func (s *Sim) now() time.Time { return time.Now().Add(s.skew).UTC() }

// stamp returns the time of an action: whole seconds, never running backwards.
func (s *Sim) stamp() time.Time {
	if now := s.now().Truncate(time.Second); now.After(s.lastStamp) {
		s.lastStamp = now
	}
	return s.lastStamp
}

// Tick makes the next action's timestamp strictly later than every earlier one, and than the present.
func (s *Sim) Tick() {
	defer s.lock()()
	s.lastStamp = s.stamp().Add(time.Second)
}

// SetClockSkew puts the stand-in's clock ahead of this machine's, or behind it.
func (s *Sim) SetClockSkew(skew time.Duration) {
	defer s.lock()()
	s.skew = skew
}

func (s *Sim) newID() int64 {
	s.lastID++
	return s.lastID
}

// SetPermission changes what the App may do: "read", "write", or "" for nothing. Existing tokens lose, but do not gain.
func (s *Sim) SetPermission(name, level string) {
	defer s.change()()
	permissions := maps.Clone(s.registration.permissions)
	permissions[name] = level
	maps.DeleteFunc(permissions, func(_, level string) bool { return level == "" })
	s.registration.permissions = permissions
}

// User is an account.
type User struct {
	ID    int64
	Login string
	Type  string // User, Organization or Bot
}

// AddUser returns the account with this login, made if need be. It has no role
// anywhere yet. A login that ends in [bot] is another App's.
func (s *Sim) AddUser(login string) *User {
	defer s.change()()
	if strings.HasSuffix(login, "[bot]") {
		return s.account(login, "Bot")
	}
	return s.account(login, "User")
}

func (s *Sim) account(login, kind string) *User {
	user := s.findUser(login)
	if user == nil {
		user = &User{ID: s.newID(), Login: login, Type: kind}
		s.users = append(s.users, user)
	}
	return user
}

// RenameUser gives a person another login, and frees the old one. No webhook tells of it.
func (s *Sim) RenameUser(user *User, login string) {
	defer s.change()()
	user.Login = login
}

func (s *Sim) findUser(login string) *User {
	return find(s.users, func(u *User) bool { return strings.EqualFold(u.Login, login) })
}

func find[T any](all []*T, match func(*T) bool) *T {
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i]
	}
	return nil
}

func filter[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return !keep(v) })
}

// each maps a slice. The result is never nil, so it encodes as a JSON array.
func each[T, U any](all []T, convert func(T) U) []U {
	converted := make([]U, len(all))
	for i, v := range all {
		converted[i] = convert(v)
	}
	return converted
}

func delayed(next http.Handler, latency time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(latency)
		next.ServeHTTP(w, r)
	})
}
