package githubsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	gh "github.com/google/go-github/v60/github"
)

func getApp(c *call) reply { return ok(c.sim.appJSON()) }

func getHookConfig(c *call) reply {
	address := c.sim.registration.webhookURL
	if address == "" {
		return notFound()
	}
	return ok(gh.HookConfig{URL: &address, ContentType: new("json"), InsecureSSL: new("0"), Secret: new("********")})
}

type deliveryJSON struct {
	gh.HookDelivery
	InstallationID *int64 `json:"installation_id"`
	RepositoryID   *int64 `json:"repository_id"`
}

func (d Delivery) json() deliveryJSON {
	status := "OK"
	if d.Status == 0 {
		status = "failed to connect to host"
	} else if d.Status >= http.StatusMultipleChoices {
		status = fmt.Sprint("Invalid HTTP Response: ", d.Status)
	}
	return deliveryJSON{
		HookDelivery: gh.HookDelivery{
			ID: &d.ID, GUID: &d.GUID, DeliveredAt: timestamp(d.at), Redelivery: &d.Redelivery, Duration: new(0.01),
			Status: &status, StatusCode: &d.Status, Event: &d.Event, Action: &d.Action,
		},
		InstallationID: orNull(d.installationID), RepositoryID: orNull(d.repositoryID),
	}
}

func listDeliveries(c *call) reply {
	log := slices.Clone(c.sim.hooks.log)
	slices.Reverse(log)
	cursor := func(d Delivery) string { return "v1_" + strconv.FormatInt(d.ID, 10) }
	log = log[1+slices.IndexFunc(log, func(d Delivery) bool { return cursor(d) == c.query("cursor") }):]
	if size := c.pageSize(); len(log) > size {
		log = log[:size]
		c.header.Set("Link", c.link("next", url.Values{"cursor": {cursor(log[size-1])}}))
	}
	return ok(each(log, Delivery.json))
}

func (c *call) delivery() (Delivery, bool) {
	id := c.id("id")
	if i := slices.IndexFunc(c.sim.hooks.log, func(d Delivery) bool { return d.ID == id }); i >= 0 {
		return c.sim.hooks.log[i], true
	}
	return Delivery{}, false
}

func getDelivery(c *call) reply {
	d, found := c.delivery()
	if !found {
		return notFound()
	}
	headers := map[string]string{}
	for name, values := range c.sim.webhookHeader(d.Webhook) {
		headers[name] = values[0]
	}
	type message struct {
		Headers map[string]string `json:"headers"`
		Payload any               `json:"payload"`
	}
	return ok(struct {
		deliveryJSON
		Request  message `json:"request"`
		Response message `json:"response"`
	}{d.json(), message{headers, json.RawMessage(d.Payload)}, message{}})
}

func redeliver(c *call) reply {
	d, found := c.delivery()
	if !found {
		return notFound()
	}
	c.sim.hooks.pending = append(c.sim.hooks.pending, outgoing{Webhook: d.Webhook})
	return result{http.StatusAccepted, struct{}{}}
}

func listInstallations(c *call) reply {
	return ok(page(c, c.sim.installations, c.sim.installationJSON))
}

func getInstallation(c *call) reply {
	inst := c.sim.findInstallation(c.id("id"))
	if inst == nil {
		return notFound()
	}
	return ok(c.sim.installationJSON(inst))
}

func getRepoInstallation(c *call) reply {
	if refused := findRepo(c); refused != nil {
		return refused
	}
	if c.repo.installation == nil {
		return notFound()
	}
	return ok(c.sim.installationJSON(c.repo.installation))
}

func createToken(c *call) reply {
	s := c.sim
	var want struct {
		Repositories  []string          `json:"repositories"`
		RepositoryIDs []int64           `json:"repository_ids"`
		Permissions   map[string]string `json:"permissions"`
	}
	if refused := c.decode(&want); refused != nil {
		return refused
	}
	inst := s.findInstallation(c.id("id"))
	if inst == nil {
		return notFound()
	}
	if inst.suspended() {
		return suspended()
	}
	for name, level := range want.Permissions {
		if !grants(s.granted(inst), name, level == "write") {
			return &refusal{status: http.StatusUnprocessableEntity, message: "The permissions requested are not granted to this installation."}
		}
	}
	if want.Permissions == nil {
		want.Permissions = s.granted(inst)
	}
	t := &token{installation: inst, usableAt: s.now().Add(s.opts.TokenLag), expiresAt: s.now().Add(s.opts.TokenLifetime), permissions: want.Permissions}
	if wanted := len(want.Repositories) + len(want.RepositoryIDs); wanted > 0 {
		t.repos = filter(s.reposOf(inst), func(r *Repo) bool {
			return slices.Contains(want.RepositoryIDs, r.ID) || slices.Contains(want.Repositories, r.name)
		})
		if len(t.repos) < wanted {
			return &refusal{status: http.StatusUnprocessableEntity, message: "There is at least one repository that does not exist or is not accessible to the parent installation."}
		}
	}
	value := s.newTokenValue()
	s.tokens[value] = t
	return created(struct {
		Token        string            `json:"token"`
		ExpiresAt    time.Time         `json:"expires_at"`
		Permissions  map[string]string `json:"permissions"`
		Repositories []*repoJSON       `json:"repositories,omitempty"`
	}{value, t.expiresAt.Truncate(time.Second), want.Permissions, each(t.repos, (*Repo).json)})
}

type repoListJSON struct {
	TotalCount   int         `json:"total_count"`
	Repositories []*repoJSON `json:"repositories"`
}

func listInstallationRepos(c *call) reply {
	repos := filter(c.sim.repos, c.token.covers)
	return ok(repoListJSON{len(repos), page(c, repos, (*Repo).json)})
}

func getUser(c *call) reply {
	user := c.sim.findUser(c.text("login"))
	if user == nil {
		return notFound()
	}
	return ok(c.sim.profileJSON(user))
}

func getUserByID(c *call) reply {
	user := find(c.sim.users, func(u *User) bool { return u.ID == c.id("id") })
	if user == nil {
		return notFound()
	}
	return ok(c.sim.profileJSON(user))
}

func getCurrentUser(c *call) reply { return ok(c.sim.profileJSON(c.user)) }

// userRepos returns those of an installation's repositories in which the caller has a role.
func (c *call) userRepos(inst *installation) []*Repo {
	return filter(c.sim.reposOf(inst), func(r *Repo) bool { return r.roles[c.user] != None })
}

func listUserInstallations(c *call) reply {
	all := filter(c.sim.installations, func(i *installation) bool { return len(c.userRepos(i)) > 0 })
	return ok(struct {
		TotalCount    int                `json:"total_count"`
		Installations []installationJSON `json:"installations"`
	}{len(all), page(c, all, c.sim.installationJSON)})
}

func listUserRepos(c *call) reply {
	inst := c.sim.findInstallation(c.id("id"))
	if inst == nil {
		return notFound()
	}
	repos := c.userRepos(inst)
	return ok(repoListJSON{len(repos), page(c, repos, func(r *Repo) *repoJSON {
		j := r.json()
		j.Permissions = r.roleOf(c.user).json()
		return j
	})})
}
