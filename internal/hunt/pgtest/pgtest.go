// Package pgtest starts a real Postgres for tests and benchmarks: in a
// temporary directory, and reachable only through a socket in it.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"

	"weighbridge/internal/proc"
)

// Password is that of the server's one user.
const Password = "hunter2-s3cret"

// Server is a running Postgres. Close must be called.
type Server struct {
	bin, dir  string
	asUser    []string // the words that run a command as someone other than root, which Postgres refuses
	process   *proc.Process
	databases int
}

// Start makes a cluster and starts its server, with Postgres's default settings.
func Start(ctx context.Context) (_ *Server, err error) {
	s := new(Server)
	if s.bin, err = findPostgres(); err != nil {
		return nil, err
	}
	// A socket's path is short, so this cannot be a test's own directory.
	if s.dir, err = os.MkdirTemp("/tmp", "weighbridge-pg-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	if err := s.leaveRoot(); err != nil {
		return nil, err
	}
	password := filepath.Join(s.dir, "password")
	if err := os.WriteFile(password, []byte(Password), 0o644); err != nil {
		return nil, err
	}
	initdb := s.command("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--username=hunter", "--auth=scram-sha-256", "--pwfile="+password)
	if err := initdb.Run(ctx); err != nil {
		return nil, err
	}
	return s, s.start(ctx)
}

func findPostgres() (string, error) {
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(debian) > 0 {
		return filepath.Dir(debian[len(debian)-1]), nil
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		return "", errors.New("found no Postgres server; on Debian: apt install postgresql")
	}
	return filepath.Dir(initdb), nil
}

func (s *Server) leaveRoot() error {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	if err != nil {
		return err
	}
	s.asUser = []string{"setpriv", "--reuid", nobody.Uid, "--regid", nobody.Gid, "--clear-groups", "--pdeathsig", "keep"}
	uid, _ := strconv.Atoi(nobody.Uid)
	return os.Chown(s.dir, uid, -1)
}

func (s *Server) command(program string, args ...string) proc.Command {
	words := append(append([]string{}, s.asUser...), filepath.Join(s.bin, program), "-D", filepath.Join(s.dir, "data"))
	return proc.Command{Args: append(words, args...), Dir: s.dir}
}

func (s *Server) start(ctx context.Context) (err error) {
	postgres := s.command("postgres", "-k", s.dir, "-p", "5432", "-c", "listen_addresses=")
	if s.process, err = postgres.Start(context.WithoutCancel(ctx)); err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		if err = s.exec(ctx, "SELECT 1"); err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://hunter:%s@/%s?host=%s&port=5432", Password, database, url.QueryEscape(s.dir))
}

func (s *Server) exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// NewDatabase makes an empty database and returns its URL, password included.
func (s *Server) NewDatabase(ctx context.Context) (string, error) {
	s.databases++
	name := "hunt" + strconv.Itoa(s.databases)
	return s.url(name), s.exec(ctx, "CREATE DATABASE "+name)
}

// Restart stops the server without a checkpoint, as a crash would, and starts it again.
func (s *Server) Restart(ctx context.Context) error {
	s.stop()
	return s.start(ctx)
}

func (s *Server) stop() {
	if s.process != nil {
		_ = syscall.Kill(s.process.Pid(), syscall.SIGQUIT) // "immediate shutdown", which also ends its children
		_ = s.process.Wait()
		s.process = nil
	}
}

// Close stops the server and removes its files.
func (s *Server) Close() {
	s.stop()
	_ = os.RemoveAll(s.dir)
}
