// Package deploy holds the container, Compose and systemd files, and their tests. It has no code.
package deploy
