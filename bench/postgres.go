package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// nobody is the user and group that PostgreSQL gets in place of root, which it refuses.
const nobody = 65534

// postgres starts a new server with PostgreSQL's default durability, and returns its URL.
func (r *rig) postgres(ctx context.Context) (string, error) {
	bin, err := postgresPrograms()
	if err != nil {
		return "", err
	}
	address, err := freeAddress()
	if err != nil {
		return "", err
	}
	dir, err := r.folder()
	if err != nil {
		return "", err
	}
	var owner syscall.SysProcAttr
	if os.Geteuid() == 0 {
		owner.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return "", err
		}
	}
	create := exec.CommandContext(ctx, filepath.Join(bin, "initdb"), "-D", "data", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
	create.Dir, create.SysProcAttr = dir, &owner
	if err := complete(create); err != nil {
		return "", err
	}

	serve := exec.Command(filepath.Join(bin, "postgres"), "-D", "data", "-h", address.IP.String(), "-p", strconv.Itoa(address.Port), "-k", "")
	serve.Dir, serve.SysProcAttr = dir, &owner
	url := fmt.Sprintf("postgres://postgres@%s/postgres?sslmode=disable", address)
	_, err = r.start(ctx, serve, address.String(), os.Interrupt, func(*server) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	})
	return url, err
}

func postgresPrograms() (dir string, err error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(initdb), nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin"); len(found) > 0 {
		return found[len(found)-1], nil
	}
	return "", errors.New("initdb is neither on PATH nor in /usr/lib/postgresql: install PostgreSQL, or leave nodes out of -rows")
}
