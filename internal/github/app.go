package github

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// User is a person, an organisation or an App's account. It is zero when the account was deleted.
type User struct {
	ID        int64  `json:"id"`
	Login     string `json:"login"`
	Type      string `json:"type"` // User, Organization or Bot
	AvatarURL string `json:"avatar_url"`
}

// is reports whether u is this App's account. No person's login has the brackets of one.
func (u User) is(bot User) bool {
	return u.ID != 0 && u.ID == bot.ID || strings.EqualFold(u.Login, bot.Login)
}

// App describes the App as GitHub has it.
type App struct {
	ID          int64             `json:"id"`
	Slug        string            `json:"slug"`
	Name        string            `json:"name"`
	Owner       User              `json:"owner"`
	HTMLURL     string            `json:"html_url"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	ServerTime  time.Time         `json:"-"` // GitHub's clock when it answered
}

// App reads the App's registration. ServerTime is set even when GitHub refuses
// the call, since a wrong clock is one reason why it does.
func (c *Client) App(ctx context.Context) (App, error) {
	var app App
	resp, err := c.asApp(ctx, request{path: "app", into: &app})
	if resp != nil {
		app.ServerTime = serverTime(resp, time.Time{})
	}
	return app, during("reading the App", err)
}

// HookConfig says where and how GitHub sends the App's webhooks.
type HookConfig struct {
	URL         string `json:"url"`
	ContentType string `json:"content_type"`
}

// HookConfig reads the App's webhook settings. They are zero when it has no webhook.
func (c *Client) HookConfig(ctx context.Context) (HookConfig, error) {
	config, err := fetch[HookConfig](ctx, c.asApp, "reading the App's webhook settings", request{path: "app/hook/config"})
	if IsNotFound(err) {
		return HookConfig{}, nil
	}
	return config, err
}

// BotUser returns the account that the App acts as. Any installation will do for the look-up.
// The ID is zero if GitHub hides the account, which is no reason to fail a run.
func (c *Client) BotUser(ctx context.Context, installationID int64) (User, error) {
	a, err := c.currentApp()
	if err != nil {
		return User{}, err
	}
	if bot := a.bot.Load(); bot != nil {
		return *bot, nil
	}
	app, err := c.App(ctx)
	if err != nil {
		return User{}, err
	}
	bot, err := fetch[User](ctx, c.as(installationID), "reading the App's account", request{path: "users/" + url.PathEscape(app.Slug+"[bot]")})
	if IsNotFound(err) {
		return User{Login: app.Slug + "[bot]", Type: "Bot"}, nil // not remembered: the account may yet appear
	}
	if err == nil {
		a.bot.Store(&bot)
	}
	return bot, err
}

// UserByID returns an account under the login that it has now.
func (c *Client) UserByID(ctx context.Context, installationID, id int64) (User, error) {
	return fetch[User](ctx, c.as(installationID), fmt.Sprintf("reading account %d", id), request{path: fmt.Sprintf("user/%d", id)})
}

// CommitEmail returns the address by which GitHub credits a commit to the user.
func (c *Client) CommitEmail(user User) string {
	address := user.Login + "@users.noreply." + cmp.Or(c.webURL.Hostname(), "localhost")
	if user.ID == 0 {
		return address
	}
	return fmt.Sprintf("%d+%s", user.ID, address)
}

// Installation is the App's presence on one account.
type Installation struct {
	ID          int64             `json:"id"`
	Account     User              `json:"account"`
	Permissions map[string]string `json:"permissions"` // what the account's owner has accepted
	HTMLURL     string            `json:"html_url"`
	SuspendedAt time.Time         `json:"suspended_at"` // zero unless suspended
}

// Installations lists where the App is installed.
func (c *Client) Installations(ctx context.Context) ([]Installation, error) {
	return list[Installation](ctx, c.asApp, "listing the App's installations", request{path: "app/installations"})
}

// InstallationOf returns the installation that covers a repository.
func (c *Client) InstallationOf(ctx context.Context, repo Repo) (Installation, error) {
	return fetch[Installation](ctx, c.asApp, "finding the App's installation on "+repo.String(), request{path: repo.path("/installation")})
}

// Delivery is one attempt to send a webhook.
type Delivery struct {
	ID             int64     `json:"id"`
	GUID           string    `json:"guid"` // X-GitHub-Delivery, shared by every attempt
	DeliveredAt    time.Time `json:"delivered_at"`
	Redelivery     bool      `json:"redelivery"`
	Status         string    `json:"status"`
	StatusCode     int       `json:"status_code"` // 0 when no connection was made
	Event          string    `json:"event"`
	Action         string    `json:"action"`
	InstallationID int64     `json:"installation_id"`
	RepositoryID   int64     `json:"repository_id"`
}

// Deliveries returns one page of the App's delivery log, newest first. The
// first page's cursor is "", and so is the cursor after the last.
func (c *Client) Deliveries(ctx context.Context, cursor string) (page []Delivery, next string, err error) {
	query := url.Values{"per_page": {strconv.Itoa(pageSize)}}
	if cursor != "" {
		query.Set("cursor", cursor)
	}
	resp, err := c.asApp(ctx, request{path: "app/hook/deliveries", query: query, into: &page})
	if err != nil {
		return nil, "", during("reading the delivery log", err)
	}
	return page, resp.Cursor, nil
}

// DeliveryPayload returns the JSON body of a logged delivery.
func (c *Client) DeliveryPayload(ctx context.Context, id int64) (json.RawMessage, error) {
	type delivery struct {
		Request struct {
			Payload json.RawMessage `json:"payload"`
		} `json:"request"`
	}
	reply, err := fetch[delivery](ctx, c.asApp, fmt.Sprintf("reading delivery %d", id), request{path: fmt.Sprintf("app/hook/deliveries/%d", id)})
	return reply.Request.Payload, err
}
