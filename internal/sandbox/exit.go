package sandbox

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reprise-bot/reprise/internal/network"
)

// Exit is the one way out of an offline sandbox. This same binary starts in there first, and
// forwards from the sandbox's loopback to a socket, so a binary that uses one must call [Main].
type Exit struct {
	Socket  string // a Unix socket that speaks HTTP, also as a proxy
	Address string // where on its loopback the command finds that socket
	// Ports are hosts on the server's loopback, which programs never ask a proxy for.
	// Each appears at the same address inside, through a tunnel.
	Ports []network.Host
}

const (
	forwardFlag = "--reprise-forwarder"

	forwarderInside = "/reprise/forwarder"
	socketInside    = "/reprise/gateway.sock"

	cannotStart = 126 // as in a shell
	acceptPause = 50 * time.Millisecond
)

// around adds the forwarder to the view, and returns the command that runs argv under it.
func (e *Exit) around(argv []string, v *view) ([]string, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("finding the server's own program: %w", err)
	}
	v.mounts[forwarderInside], v.mounts[socketInside] = mount{readOnly, self}, mount{readOnly, e.Socket}
	addresses := []string{e.Address}
	for _, port := range e.Ports {
		addresses = append(addresses, port.String())
	}
	return slices.Concat([]string{forwarderInside, forwardFlag, strings.Join(addresses, ",")}, argv), nil
}

// Main turns this process into a forwarder and never returns, if an [Exit] started it.
// Otherwise it returns at once. Call it first in main and in TestMain.
func Main() {
	if len(os.Args) < 4 || os.Args[1] != forwardFlag {
		return
	}
	code, err := forwardFor(os.Args[3:], network.ParseHosts(strings.Split(os.Args[2], ",")...))
	if err != nil {
		fmt.Fprintln(os.Stderr, "starting in the sandbox:", err)
	}
	syscall.Exit(code) // os.Exit would let a race build sleep
}

// forwardFor runs a program, and forwards until it ends. The first address is the socket's own.
func forwardFor(argv []string, addresses []network.Host) (exitCode int, err error) {
	taken := map[network.Host]bool{}
	for i, to := range addresses {
		inside := network.Host{Name: strings.Replace(to.Name, "localhost", "127.0.0.1", 1), Port: to.Port}
		if taken[inside] {
			continue
		}
		taken[inside] = true
		listener, err := net.Listen("tcp", inside.String())
		switch {
		case err == nil:
			go forward(listener, to, i > 0)
		case i == 0:
			return cannotStart, err
		default: // such as a port below 1024, which can still be had through the proxy
			fmt.Fprintln(os.Stderr, "an allowed port is missing from the sandbox's loopback:", err)
		}
	}
	// The program gets these signals too, and the sandbox would end with us before it has had its grace.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	program := exec.Cmd{Path: argv[0], Args: argv, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}
	if err := program.Run(); program.ProcessState == nil {
		return cannotStart, err
	}
	if status := program.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return program.ProcessState.ExitCode(), nil
}

func forward(listener net.Listener, to network.Host, tunnel bool) {
	for {
		inside, err := listener.Accept()
		if err != nil { // out of descriptors, for now
			time.Sleep(acceptPause)
			continue
		}
		go func() {
			defer inside.Close()
			outside, err := net.Dial("unix", socketInside)
			if err != nil {
				return
			}
			defer outside.Close()
			if !tunnel || network.Connect(outside, to, nil) == nil {
				network.Join(inside, outside)
			}
		}()
	}
}
