package githubsim

import (
	"net/http"
	"strings"

	"github.com/gorilla/mux"
)

type route struct {
	pattern string // method and path; ~ stands for a repository
	guard   func(*call) *refusal
	handle  func(*call) reply
}

func apiRoutes() []route {
	metadata, contents, checks := inRepo("metadata"), inRepo("contents"), inRepo("checks")
	issues, pulls := inRepo("issues"), inRepo("pull_requests")
	return []route{
		{"GET /app", asApp, getApp},
		{"GET /app/hook/config", asApp, getHookConfig},
		{"GET /app/hook/deliveries", asApp, listDeliveries},
		{"GET /app/hook/deliveries/{id}", asApp, getDelivery},
		{"POST /app/hook/deliveries/{id}/attempts", asApp, redeliver},
		{"GET /app/installations", asApp, listInstallations},
		{"GET /app/installations/{id}", asApp, getInstallation},
		{"POST /app/installations/{id}/access_tokens", asApp, createToken},
		{"POST /app-manifests/{code}/conversions", anyone, convertManifest},
		{"GET /installation/repositories", asInstallation, listInstallationRepos},
		{"GET /users/{login}", asInstallation, getUser},
		{"GET /user/{id:[0-9]+}", asInstallation, getUserByID},
		{"GET /search/issues", asInstallation, searchIssues},
		{"GET /user", asUser, getCurrentUser},
		{"GET /user/installations", asUser, listUserInstallations},
		{"GET /user/installations/{id}/repositories", asUser, listUserRepos},

		{"GET ~", metadata, getRepo},
		{"GET ~/installation", asApp, getRepoInstallation},
		{"GET ~/collaborators/{login}/permission", metadata, getPermission},
		{"GET ~/contents/{path:.+}", contents, getFile},
		{"GET ~/check-runs/{id}", checks, getCheckRun},
		{"GET ~/check-runs/{id}/annotations", checks, listAnnotations},
		{"GET ~/commits/{ref:.+}/check-runs", checks, listCheckRuns},
		{"GET ~/commits/{ref:.+}/status", inRepo("statuses"), getCombinedStatus},
		{"GET ~/actions/jobs/{id}", inRepo("actions"), getJob},
		{"GET ~/actions/jobs/{id}/logs", inRepo("actions"), getJobLog},
		{"POST ~/git/commits", contents, createCommit},
		{"GET ~/git/ref/{ref:.+}", contents, getRef},
		{"DELETE ~/git/refs/{ref:.+}", contents, deleteRef},
		{"GET ~/rules/branches/{branch:.+}", metadata, listBranchRules},
		{"GET ~/labels", issues, listRepoLabels},
		{"POST ~/labels", issues, createLabel},

		{"GET ~/issues", issues, listIssues},
		{"POST ~/issues", issues, createIssue},
		{"GET ~/issues/events", issues, listIssueEvents},
		{"GET ~/issues/comments", issues, listRepoComments},
		{"GET ~/issues/comments/{comment}", issues, getComment},
		{"PATCH ~/issues/comments/{comment}", issues, editComment},
		{"POST ~/issues/comments/{comment}/reactions", issues, createReaction},
		{"GET ~/issues/{number}", issues, getIssue},
		{"PATCH ~/issues/{number}", issues, editIssue},
		{"GET ~/issues/{number}/comments", issues, listComments},
		{"POST ~/issues/{number}/comments", issues, createComment},
		{"GET ~/issues/{number}/labels", issues, listLabels},
		{"POST ~/issues/{number}/labels", issues, addLabels},
		{"DELETE ~/issues/{number}/labels/{name}", issues, removeLabel},

		{"GET ~/pulls", pulls, listPulls},
		{"POST ~/pulls", pulls, createPull},
		{"GET ~/pulls/comments", pulls, listRepoComments},
		{"GET ~/pulls/comments/{comment}", pulls, getComment},
		{"PATCH ~/pulls/comments/{comment}", pulls, editComment},
		{"POST ~/pulls/comments/{comment}/reactions", pulls, createReaction},
		{"GET ~/pulls/{number}", pulls, getPull},
		{"PATCH ~/pulls/{number}", pulls, editPull},
		{"POST ~/pulls/{number}/requested_reviewers", pulls, requestReviewers},
		{"GET ~/pulls/{number}/comments", pulls, listComments},
		{"POST ~/pulls/{number}/comments/{comment}/replies", pulls, createComment},
		{"GET ~/pulls/{number}/reviews", pulls, listReviews},
		{"POST ~/pulls/{number}/reviews", pulls, createReview},
		{"GET ~/pulls/{number}/reviews/{id}", pulls, getReview},
	}
}

func (s *Sim) router() http.Handler {
	router := mux.NewRouter().UseEncodedPath()
	for _, rt := range apiRoutes() {
		method, path, _ := strings.Cut(rt.pattern, " ")
		paths := []string{path}
		if rest, inRepo := strings.CutPrefix(path, "~"); inRepo {
			paths = []string{"/repos/{owner}/{repo}" + rest, "/repositories/{repo_id}" + rest}
		}
		for _, path := range paths {
			router.Methods(method).Path(apiPrefix + path).Handler(s.serveAPI(rt))
		}
	}
	router.Methods(http.MethodPost).Path(graphQLPath).Handler(s.serveAPI(route{guard: asInstallation, handle: serveGraphQL}))
	router.PathPrefix(apiPrefix).Handler(s.serveAPI(route{guard: func(*call) *refusal { return notFound() }}))
	router.HandleFunc("/job-logs/{id}", s.serveJobLog).Methods(http.MethodGet)
	router.HandleFunc("/{owner}/{repo}.git/{action:info/refs|git-upload-pack|git-receive-pack}", s.serveGit)
	s.routeLFS(router)
	s.routeAttachments(router)

	router.HandleFunc("/login/oauth/authorize", s.serveAuthorize).Methods(http.MethodGet)
	router.HandleFunc("/login/oauth/access_token", s.serveAccessToken).Methods(http.MethodPost)
	router.HandleFunc("/settings/apps/new", s.serveNewApp).Methods(http.MethodPost)
	router.HandleFunc("/organizations/{org}/settings/apps/new", s.serveNewApp).Methods(http.MethodPost)
	router.HandleFunc("/settings/apps/create", s.serveCreateApp).Methods(http.MethodGet)
	router.HandleFunc("/apps/"+s.App.Slug+"/installations/new", s.serveInstall).Methods(http.MethodGet)
	return router
}
