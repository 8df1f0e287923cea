// Package e2e tests the built binary as its users meet it: through webhooks, the
// CLI, the API and a browser, against a stand-in GitHub and a loopback model.
package e2e
