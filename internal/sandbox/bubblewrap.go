package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/internal/environ"
	"github.com/reprise-bot/reprise/internal/network"
)

const trialTimeout = 30 * time.Second

var isolation = []string{"--unshare-all", "--cap-drop", "ALL", "--new-session", "--die-with-parent"}

// systemPaths are shown read-only. Listing what to show, not what to hide,
// keeps out homes, /var, /run and the host's sockets in them.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys",
	"/nix/store", "/gnu/store", "/snap", "/var/lib/ca-certificates",
	"/etc/resolv.conf", "/etc/hosts", // often links into /run
}

// systemSecrets are patterns for what a server that runs as root could otherwise read.
var systemSecrets = []string{"/etc/shadow*", "/etc/gshadow*", "/etc/ssh/ssh_host_*_key", "/etc/ssl/private"}

// detect tries bubblewrap, because many systems have it installed and forbid what it needs.
func detect(ctx context.Context) (bwrap string, _ Status) {
	if runtime.GOOS != "linux" {
		return "", Status{None, "bubblewrap runs only on Linux", "name a wrapper command, such as a container runtime, in the settings"}
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return "", Status{None, "bubblewrap (bwrap) is not on PATH", "install it, for example with: apt install bubblewrap"}
	}
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	trial := exec.CommandContext(ctx, bwrap, slices.Concat(isolation, systemView().arguments(), []string{"--share-net", "--", "/bin/sh", "-c", ":"})...)
	trial.Env = []string{}
	if out, err := trial.CombinedOutput(); err != nil {
		return "", Status{
			None,
			"bubblewrap is installed but does not work: " + cmp.Or(strings.TrimSpace(string(out)), err.Error()),
			"let this user create user namespaces (on Ubuntu, with an AppArmor profile for bwrap; " +
				"in a container, with seccomp, AppArmor and system paths unconfined)",
		}
	}
	return bwrap, Status{Kind: Bubblewrap}
}

func systemView() *view {
	v := &view{
		mounts: map[string]mount{
			"/proc": {access: proc}, "/dev": {access: devices},
			"/tmp": {access: scratch}, "/var/tmp": {access: scratch}, "/run": {access: empty},
		},
		links: make(map[string]string),
	}
	for _, path := range systemPaths {
		v.offer(path)
	}
	return v
}

func (c *Confined) underBubblewrap(bwrap string, command Command, p Policy, masks []foundMask) error {
	dir, err := resolve(command.Dir)
	if err != nil {
		return fmt.Errorf("opening the working folder: %w", err)
	}
	path := searchPath(command.Env)
	program, err := findProgram(command.Argv[0], dir.real, path)
	if err != nil {
		return err
	}
	v := systemView()
	if err := v.apply(dir, p); err != nil {
		return err
	}
	v.offerToolchains(append([]string{program}, p.Programs...), path)
	for _, m := range masks {
		if err := c.mask(v, dir.real, m); err != nil {
			return err
		}
	}
	v.pinParents()
	workDir := dir.real
	if p.Fixed {
		workDir, program = FixedDir, moved(program, dir.real, FixedDir)
		v.move(dir.real, FixedDir)
		if home, err := resolve(p.Home); p.Home != "" && err == nil {
			v.move(home.real, FixedHome)
		}
	}
	options := []string{"--chdir", workDir}
	if tmp := environ.Get(command.Env, "TMPDIR"); tmp != "" && v.accessTo(tmp) != writable {
		options = append(options, "--setenv", "TMPDIR", "/tmp")
	}
	argv := append([]string{program}, command.Argv[1:]...)
	switch {
	case !p.Offline:
		options = append(options, "--share-net")
	case p.Exit == nil:
		c.Env = network.WithProxy(c.Env, "")
	default:
		c.Env = network.WithProxy(c.Env, "http://"+p.Exit.Address)
		if argv, err = p.Exit.around(argv, v); err != nil {
			return err
		}
	}
	c.Argv = slices.Concat([]string{bwrap}, isolation, v.arguments(), options, []string{"--"}, argv)
	return nil
}

// apply adds the working folder and the policy's paths to the view.
func (v *view) apply(dir route, p Policy) error {
	hiddenPaths := slices.Clone(p.Hidden)
	for _, pattern := range systemSecrets {
		matches, _ := filepath.Glob(pattern)
		hiddenPaths = append(hiddenPaths, matches...)
	}
	hide, hideErr := resolveExisting(hiddenPaths)
	write, writeErr := resolveExisting(p.Writable)
	read, readErr := resolveExisting(p.ReadOnly)
	blank, blankErr := resolveExisting(p.Scratch)
	if err := errors.Join(hideErr, writeErr, readErr, blankErr); err != nil {
		return err
	}
	for _, r := range hide {
		v.hide(r)
	}

	own := []route{dir}
	var scratchHome *route
	if p.Home != "" {
		home, err := resolve(p.Home)
		if err != nil {
			return fmt.Errorf("opening the home folder: %w", err)
		}
		if v.hides(home.real) {
			scratchHome = &home
		} else {
			own = append(own, home)
		}
	}
	write = append(write, own...)
	v.writable = write
	for _, r := range own {
		if v.planted(r) {
			return fmt.Errorf("%s is reached through a symbolic link that an agent could have written", r.given)
		}
	}
	blank = slices.DeleteFunc(blank, func(r route) bool { return !r.isDir })
	if err := errors.Join(v.grant(read, readOnly), v.grant(blank, scratch), v.grant(write, writable)); err != nil {
		return err
	}
	if scratchHome != nil {
		v.add(*scratchHome, scratch)
	}
	return nil
}
