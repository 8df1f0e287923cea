package testenv

import (
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Postgres returns the URL of a new, empty database, dropped when the test
// ends. The tests of one binary share a private server that ends with the binary.
func Postgres(tb testing.TB) string {
	tb.Helper()
	requirePostgres(tb)
	cluster, err := sharedCluster()
	if err != nil {
		tb.Fatal(err)
	}
	name := cluster.createDatabase(tb)
	tb.Cleanup(func() {
		if err := cluster.run("dropdb", "--force", name); err != nil {
			tb.Error(err)
		}
	})
	return cluster.url(name)
}

var sharedCluster = sync.OnceValues(newCluster)

// A Cluster is a PostgreSQL server on loopback that a test may stop and start.
type Cluster struct {
	dir   string
	port  int
	owner *syscall.Credential // nil unless the tests run as root, which PostgreSQL refuses

	janitor  *exec.Cmd
	lifeline io.Closer // closing it, as the kernel does when we die, sets the janitor off
}

// PostgresCluster starts a server for this test alone and removes it when the test ends.
func PostgresCluster(tb testing.TB) *Cluster {
	tb.Helper()
	requirePostgres(tb)
	cluster, err := newCluster()
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(cluster.remove)
	return cluster
}

// Database returns the URL of a new, empty database. It stays valid across Stop and Start.
func (c *Cluster) Database(tb testing.TB) string {
	tb.Helper()
	return c.url(c.createDatabase(tb))
}

// Stop ends the server as a crash would: connections break, committed data stays.
func (c *Cluster) Stop(tb testing.TB) {
	tb.Helper()
	if err := c.run("pg_ctl", "stop", "--mode=immediate"); err != nil {
		tb.Fatal(err)
	}
}

// Start brings a stopped server back on its port and waits until it takes connections.
func (c *Cluster) Start(tb testing.TB) {
	tb.Helper()
	if err := c.start(); err != nil {
		tb.Fatal(err)
	}
}

// janitorScript waits for its input to close, then clears the cluster away.
const janitorScript = `read -r _; "$1" stop --mode=immediate; rm -rf "$2" || { sleep 5; rm -rf "$2"; }`

func newCluster() (_ *Cluster, err error) {
	c := new(Cluster)
	// Not TMPDIR: it may be one test's folder, or closed to the cluster's owner.
	if c.dir, err = os.MkdirTemp("/tmp", "reprise-postgres-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			c.remove()
		}
	}()
	if os.Geteuid() == 0 {
		if err := c.giveTo("nobody"); err != nil {
			return nil, err
		}
	}
	janitor := c.command("/bin/sh", "-c", janitorScript, "janitor", filepath.Join(postgresBin(), "pg_ctl"), c.dir)
	if c.lifeline, err = janitor.StdinPipe(); err != nil {
		return nil, err
	}
	if err := janitor.Start(); err != nil {
		return nil, err
	}
	c.janitor = janitor

	if err := c.run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"); err != nil {
		return nil, err
	}
	// Another process can take a free port before the server does.
	for range 3 {
		if c.port, err = freePort(); err != nil {
			return nil, err
		}
		if err = c.start(); err == nil {
			return c, nil
		}
	}
	return nil, err
}

func (c *Cluster) giveTo(name string) error {
	account, err := user.Lookup(name)
	if err != nil {
		return err
	}
	var uid, gid int
	if _, err := fmt.Sscan(account.Uid+" "+account.Gid, &uid, &gid); err != nil {
		return fmt.Errorf("reading the ids of %s: %w", name, err)
	}
	c.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return os.Chown(c.dir, uid, gid)
}

func (c *Cluster) start() error {
	const settings = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= " +
		"-c fsync=off -c full_page_writes=off -c max_connections=300 -c shared_buffers=32MB"
	logFile := filepath.Join(c.dir, "log")
	if err := c.run("pg_ctl", "start", "--timeout=120", "--log="+logFile, "--options="+settings); err != nil {
		log, _ := os.ReadFile(logFile)
		return fmt.Errorf("%w\n%s", err, log)
	}
	return nil
}

func (c *Cluster) remove() {
	if c.janitor != nil {
		_ = c.lifeline.Close()
		_ = c.janitor.Wait()
	}
	_ = os.RemoveAll(c.dir)
}

func (c *Cluster) createDatabase(tb testing.TB) string {
	tb.Helper()
	name := "test_" + strings.ToLower(rand.Text())
	if err := c.run("createdb", name); err != nil {
		tb.Fatal(err)
	}
	return name
}

func (c *Cluster) url(database string) string {
	return fmt.Sprintf("postgres://postgres@127.0.0.1:%d/%s?sslmode=disable", c.port, database)
}

func (c *Cluster) run(tool string, args ...string) error {
	if out, err := c.command(filepath.Join(postgresBin(), tool), args...).CombinedOutput(); err != nil {
		return fmt.Errorf("running %s: %w\n%s", tool, err, out)
	}
	return nil
}

// command runs in its own session, so that Ctrl-C leaves the janitor to do its work.
func (c *Cluster) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = c.dir
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "LC_ALL=C", "PGUSER=postgres", "PGHOST=127.0.0.1",
		"PGDATA=" + filepath.Join(c.dir, "data"),
	}
	if c.port != 0 {
		cmd.Env = append(cmd.Env, "PGPORT="+strconv.Itoa(c.port))
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: c.owner}
	return cmd
}

// PostgresTool runs one of PostgreSQL's client programs, such as pg_dump.
func PostgresTool(tb testing.TB, tool string, args ...string) {
	tb.Helper()
	if out, err := exec.Command(filepath.Join(postgresBin(), tool), args...).CombinedOutput(); err != nil {
		tb.Fatalf("running %s: %v\n%s", tool, err, out)
	}
}

func requirePostgres(tb testing.TB) {
	tb.Helper()
	if postgresBin() == "" {
		Missing(tb, "PostgreSQL's initdb is neither in /usr/lib/postgresql/*/bin nor on PATH")
	}
}

// postgresBin is the folder of PostgreSQL's programs, or "" when there is none.
var postgresBin = sync.OnceValue(func() string {
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb)
	}
	return ""
})

func freePort() (int, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port, nil
}
