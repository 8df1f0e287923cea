package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
)

// A server is a child process that listens on loopback.
type server struct {
	address string
	process *os.Process
	logFile string
	exited  chan struct{}
}

func freeAddress() (*net.TCPAddr, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr), nil
}

// start runs a server in cmd.Dir, with only the variables in cmd.Env, until it
// is stopped or the rig closes. It returns once ready does so without an error.
func (r *rig) start(ctx context.Context, cmd *exec.Cmd, address string, stop os.Signal, ready func(*server) error) (*server, error) {
	s := &server{address: address, logFile: filepath.Join(cmd.Dir, "log"), exited: make(chan struct{})}
	output, err := os.Create(s.logFile)
	if err != nil {
		return nil, err
	}
	defer output.Close()
	cmd.Stdout, cmd.Stderr = output, output
	cmd.Env = append(cmd.Env, "PATH="+os.Getenv("PATH"), "HOME="+cmd.Dir)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.process = cmd.Process
	go func() { _ = cmd.Wait(); close(s.exited) }()
	r.atClose(func() { s.stop(stop) })
	return s, s.explain(until(ctx, cmd.Args[0]+" is ready", func() (bool, error) {
		select {
		case <-s.exited:
			return false, fmt.Errorf("it has ended with %s", cmd.ProcessState)
		default:
			return ready(s) == nil, nil
		}
	}))
}

func (s *server) stop(signal os.Signal) {
	_ = s.process.Signal(signal)
	<-s.exited
}

// explain adds the end of the server's log to an error.
func (s *server) explain(err error) error {
	if err == nil {
		return nil
	}
	const shownBytes = 2000
	output, _ := os.ReadFile(s.logFile)
	return fmt.Errorf("%w\n%s", err, output[max(0, len(output)-shownBytes):])
}

func (s *server) url(path string) string { return "http://" + s.address + path }

// get fetches a page as the operator, and drops it.
func (s *server) get(ctx context.Context, path string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url(path), nil)
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+adminToken)
	return send(request)
}

// send fails on any answer but a success, so that a redirect is not timed as a page.
func send(request *http.Request) error {
	client := http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return accepted(response)
}

func accepted(response *http.Response) error {
	if response.StatusCode/100 != 2 {
		reason, _ := io.ReadAll(response.Body)
		return fmt.Errorf("the server answered %s: %.200s", response.Status, reason)
	}
	_, err := io.Copy(io.Discard, response.Body)
	return err
}

// usage is what a process has used since it started. Memory is resident.
type usage struct {
	cpu              time.Duration
	memoryMB, peakMB float64
	ownMB            float64 // without the pages of program files, which the kernel can drop
}

func (s *server) usage() (usage, error) {
	process, err := procfs.NewProc(s.process.Pid)
	if err != nil {
		return usage{}, fmt.Errorf("reading /proc, which only Linux has: %w", err)
	}
	stat, err := process.Stat()
	if err != nil {
		return usage{}, err
	}
	status, err := process.NewStatus()
	return usage{
		cpu:      time.Duration(stat.CPUTime() * float64(time.Second)),
		memoryMB: float64(status.VmRSS) / (1 << 20), peakMB: float64(status.VmHWM) / (1 << 20),
		ownMB: float64(status.RssAnon) / (1 << 20),
	}, err
}

// watch waits, and returns the server's usage with only the CPU time of that wait.
func (s *server) watch(ctx context.Context, d time.Duration) (used usage, elapsed time.Duration, err error) {
	before, err := s.usage()
	if err != nil {
		return used, 0, err
	}
	began := time.Now()
	if err := pause(ctx, d); err != nil {
		return used, 0, err
	}
	used, err = s.usage()
	used.cpu -= before.cpu
	return used, time.Since(began), err
}
