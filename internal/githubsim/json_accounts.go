package githubsim

import (
	"fmt"
	"net/url"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// The JSON types embed go-github's, and redeclare the fields that GitHub
// sends as null where the SDK would leave them out.

type null = *struct{}

func nodeID(kind string, id int64) *string { return new(fmt.Sprintf("%s_%d", kind, id)) }

func timestamp(t time.Time) *gh.Timestamp {
	if t.IsZero() {
		return nil
	}
	return &gh.Timestamp{Time: t}
}

func orNull[T comparable](v T) *T {
	var zero T
	if v == zero {
		return nil
	}
	return &v
}

func (s *Sim) userJSON(u *User) *gh.User {
	if u == nil {
		return nil
	}
	api := s.APIURL + "users/" + url.PathEscape(u.Login)
	return &gh.User{
		ID: &u.ID, NodeID: nodeID("U", u.ID), Login: &u.Login, Type: &u.Type, SiteAdmin: new(false), GravatarID: new(""),
		AvatarURL: new(fmt.Sprintf("%savatars/u/%d", s.WebURL, u.ID)), HTMLURL: new(s.WebURL + url.PathEscape(u.Login)), URL: &api,
		EventsURL: new(api + "/events{/privacy}"), FollowersURL: new(api + "/followers"), FollowingURL: new(api + "/following{/other_user}"),
		GistsURL: new(api + "/gists{/gist_id}"), OrganizationsURL: new(api + "/orgs"), ReceivedEventsURL: new(api + "/received_events"),
		ReposURL: new(api + "/repos"), StarredURL: new(api + "/starred{/owner}{/repo}"), SubscriptionsURL: new(api + "/subscriptions"),
	}
}

type profileJSON struct {
	*gh.User
	ViewType string `json:"user_view_type"`
	Name     null   `json:"name"`
	Bio      null   `json:"bio"`
	Blog     null   `json:"blog"`
	Company  null   `json:"company"`
	Email    null   `json:"email"`
	Hireable null   `json:"hireable"`
	Location null   `json:"location"`
}

func (s *Sim) profileJSON(u *User) profileJSON {
	user := s.userJSON(u)
	user.Followers, user.Following, user.PublicGists, user.PublicRepos = new(0), new(0), new(0), new(0)
	user.CreatedAt, user.UpdatedAt = timestamp(s.registration.createdAt), timestamp(s.registration.createdAt)
	return profileJSON{User: user, ViewType: "public"}
}

type appJSON struct {
	gh.App
	Permissions  map[string]string `json:"permissions"`
	Events       []string          `json:"events"`
	ClientID     string            `json:"client_id"`
	ClientSecret string            `json:"client_secret,omitempty"`
	PEM          string            `json:"pem,omitempty"`
}

func (s *Sim) appJSON() *appJSON {
	reg := s.registration
	return &appJSON{
		App: gh.App{
			ID: &s.App.ID, NodeID: nodeID("A", s.App.ID), Slug: &s.App.Slug, Name: &reg.name, Description: new(""),
			Owner:       s.userJSON(reg.owner),
			ExternalURL: &s.WebURL, HTMLURL: new(s.WebURL + "apps/" + s.App.Slug),
			CreatedAt: timestamp(reg.createdAt), UpdatedAt: timestamp(reg.createdAt),
		},
		Permissions: reg.permissions, Events: reg.events, ClientID: s.App.ClientID,
	}
}

type installationJSON struct {
	gh.Installation
	Permissions    map[string]string `json:"permissions"`
	Events         []string          `json:"events"`
	SingleFileName null              `json:"single_file_name"`
	SuspendedBy    *gh.User          `json:"suspended_by"`
	SuspendedAt    *gh.Timestamp     `json:"suspended_at"`
}

func (s *Sim) installationJSON(i *installation) installationJSON {
	j := installationJSON{
		Installation: gh.Installation{
			ID: &i.id, AppID: &s.App.ID, AppSlug: &s.App.Slug, Account: s.userJSON(i.account),
			TargetID: &i.account.ID, TargetType: &i.account.Type, RepositorySelection: new("selected"),
			AccessTokensURL: new(fmt.Sprintf("%sapp/installations/%d/access_tokens", s.APIURL, i.id)),
			RepositoriesURL: new(s.APIURL + "installation/repositories"),
			HTMLURL:         new(fmt.Sprintf("%ssettings/installations/%d", s.WebURL, i.id)),
			CreatedAt:       timestamp(i.createdAt), UpdatedAt: timestamp(i.createdAt),
		},
		Permissions: s.granted(i), Events: s.registration.events, SuspendedAt: timestamp(i.suspendedAt),
	}
	if i.suspended() {
		j.SuspendedBy = j.Account
	}
	return j
}

type repoJSON struct {
	*gh.Repository
	Description null `json:"description"`
	Homepage    null `json:"homepage"`
	Language    null `json:"language"`
	License     null `json:"license"`
	MirrorURL   null `json:"mirror_url"`
	Forks       int  `json:"forks"`
}

func (r *Repo) apiURL() string { return r.sim.APIURL + "repos/" + r.fullName() }
func (r *Repo) webURL() string { return r.sim.WebURL + r.fullName() }

// briefJSON is a repository as installation events list it.
func (r *Repo) briefJSON() *gh.Repository {
	return &gh.Repository{ID: &r.ID, NodeID: nodeID("R", r.ID), Name: new(r.name), FullName: new(r.fullName()), Private: new(r.private)}
}

func (r *Repo) json() *repoJSON {
	api, web, created := r.apiURL(), r.webURL(), timestamp(r.createdAt)
	at := func(path string) *string { return new(api + path) }
	open := len(filter(r.issues, func(i *Issue) bool { return i.open() && i.present() }))
	visibility := "public"
	if r.private {
		visibility = "private"
	}
	return &repoJSON{Repository: &gh.Repository{
		ID: &r.ID, NodeID: nodeID("R", r.ID), Name: new(r.name), FullName: new(r.fullName()), Owner: r.sim.userJSON(r.Owner),
		Private: new(r.private), Visibility: &visibility, Fork: new(r.fork), Archived: new(r.archived), Disabled: new(false),
		DefaultBranch: new(DefaultBranch), CreatedAt: created, UpdatedAt: created, PushedAt: created,
		HasIssues: new(true), HasProjects: new(false), HasWiki: new(false), HasPages: new(false), HasDownloads: new(false), HasDiscussions: new(false),
		OpenIssues: &open, OpenIssuesCount: &open, Size: new(1), ForksCount: new(0), NetworkCount: new(0),
		StargazersCount: new(0), SubscribersCount: new(0), Watchers: new(0), WatchersCount: new(0),

		URL: &api, HTMLURL: &web, SVNURL: &web, CloneURL: new(web + ".git"),
		GitURL: new(strings.Replace(web, "http", "git", 1) + ".git"), SSHURL: new("git@localhost:" + r.fullName() + ".git"),
		ArchiveURL: at("/{archive_format}{/ref}"), AssigneesURL: at("/assignees{/user}"), BlobsURL: at("/git/blobs{/sha}"),
		BranchesURL: at("/branches{/branch}"), CollaboratorsURL: at("/collaborators{/collaborator}"), CommentsURL: at("/comments{/number}"),
		CommitsURL: at("/commits{/sha}"), CompareURL: at("/compare/{base}...{head}"), ContentsURL: at("/contents/{+path}"),
		ContributorsURL: at("/contributors"), DeploymentsURL: at("/deployments"), DownloadsURL: at("/downloads"), EventsURL: at("/events"),
		ForksURL: at("/forks"), GitCommitsURL: at("/git/commits{/sha}"), GitRefsURL: at("/git/refs{/sha}"), GitTagsURL: at("/git/tags{/sha}"),
		HooksURL: at("/hooks"), IssueCommentURL: at("/issues/comments{/number}"), IssueEventsURL: at("/issues/events{/number}"),
		IssuesURL: at("/issues{/number}"), KeysURL: at("/keys{/key_id}"), LabelsURL: at("/labels{/name}"), LanguagesURL: at("/languages"),
		MergesURL: at("/merges"), MilestonesURL: at("/milestones{/number}"), NotificationsURL: at("/notifications{?since,all,participating}"),
		PullsURL: at("/pulls{/number}"), ReleasesURL: at("/releases{/id}"), StargazersURL: at("/stargazers"), StatusesURL: at("/statuses/{sha}"),
		SubscribersURL: at("/subscribers"), SubscriptionURL: at("/subscription"), TagsURL: at("/tags"), TeamsURL: at("/teams"), TreesURL: at("/git/trees{/sha}"),
	}}
}

func (role Role) json() map[string]bool {
	return map[string]bool{
		"pull": role.atLeast(Read), "triage": role.atLeast(Triage), "push": role.atLeast(Write),
		"maintain": role.atLeast(Maintain), "admin": role.atLeast(Admin),
	}
}

// association says COLLABORATOR for any role, as GitHub does: it is no access level.
func (r *Repo) association(u *User) *string {
	switch {
	case u == r.Owner:
		return new("OWNER")
	case r.roles[u] != None:
		return new("COLLABORATOR")
	default:
		return new("NONE")
	}
}
