// Package store keeps campaigns in SQLite or Postgres: their tasks, the River
// queue that hands those out, and what they found. It knows nothing of checking.
//
// A task's row, not its job, says whether it is done. A result is written only
// into an unfinished row, so a job may run any number of times and count once.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"
	_ "modernc.org/sqlite" // registers the driver
)

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// Notify is told of trouble that the store rides out, such as a server's restart. It may be nil.
	Notify func(message string)

	db       *sql.DB
	driver   riverdriver.Driver[*sql.Tx]
	dialect  dialect
	name     string
	settings string      // the rest of a URL, such as ?sslmode=require, as far as it holds no secret
	outage   atomic.Bool // set while the database is away, so that the user is told once
}

// dialect holds the SQL that differs between the two databases.
type dialect struct {
	tables     string // lists the names of the tables
	now        string
	secondsAgo string // a format for a time in the past
	lastWorker string // the last element of river_job.attempted_by
}

func sqliteDialect() dialect {
	return dialect{
		tables:     "SELECT name FROM sqlite_master WHERE type = 'table'",
		now:        "datetime('now', 'subsec')",
		secondsAgo: "datetime('now', 'subsec', '-%f seconds')",
		lastWorker: "attempted_by ->> '$[#-1]'",
	}
}

func postgresDialect() dialect {
	return dialect{
		tables:     "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()",
		now:        "now()",
		secondsAgo: "now() - interval '%f seconds'",
		lastWorker: "attempted_by[cardinality(attempted_by)]",
	}
}

// Mode says what Open does where there is no campaign database yet.
type Mode bool

// The modes of Open.
const (
	Create    Mode = true
	MustExist Mode = false
)

var (
	urlScheme       = regexp.MustCompile(`^([a-zA-Z][a-zA-Z0-9+.-]*)://`)
	postgresSetting = regexp.MustCompile(`(^|\s)(host|dbname|user|password)\s*=`)
)

// Open opens an SQLite file or a postgres:// URL, and brings its schema up to date.
// No error, and nothing that the store says later, holds the password.
func Open(ctx context.Context, location string, mode Mode) (s *Store, err error) {
	switch scheme := urlScheme.FindStringSubmatch(location); {
	case location == "":
		err = errors.New("the database's name is empty")
	case scheme != nil && (scheme[1] == "postgres" || scheme[1] == "postgresql"), scheme == nil && postgresSetting.MatchString(location):
		s, err = openPostgres(location)
	case scheme != nil, strings.HasPrefix(location, "postgres:"), strings.HasPrefix(location, "postgresql:"):
		err = errors.New("a database is an SQLite file or a URL that begins with postgres://")
	default:
		s, err = openSQLite(location, mode)
	}
	if err != nil {
		return nil, err
	}
	if err := s.prepare(ctx, mode); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", s, err)
	}
	return s, nil
}

func openSQLite(path string, mode Mode) (*Store, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("%s is a directory, not a database", path)
	case err != nil && mode == MustExist:
		return nil, fmt.Errorf("%s: %w", path, ErrNoCampaign)
	}
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return nil, fmt.Errorf("cannot make %s: %w", path, err)
	}
	address := url.URL{Scheme: "file", Path: absolute, RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=synchronous(normal)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // as River's driver asks
	return &Store{db: db, driver: riversqlite.New(db), dialect: sqliteDialect(), name: path}, nil
}

// postgresConnections is small so that many workers fit a server's max_connections; each use is brief.
const postgresConnections = 4

func openPostgres(location string) (*Store, error) {
	// A password with a bare / ? or # would end up in the host or the database's name, and so in messages.
	rest := urlScheme.ReplaceAllString(location, "")
	end := strings.IndexAny(rest, "/?#")
	config, err := pgx.ParseConfig(location)
	if err != nil || rest != location && end >= 0 && strings.Contains(rest[end:], "@") {
		// pgx's message quotes the URL.
		return nil, errors.New("cannot read the Postgres URL: write postgres://USER:PASSWORD@HOST:PORT/DATABASE?SETTING=VALUE, with any of @/?#% in its parts percent-encoded")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	name := url.URL{Scheme: "postgres", User: url.User(config.User), Path: "/" + config.Database}
	if port := strconv.Itoa(int(config.Port)); strings.HasPrefix(config.Host, "/") {
		name.RawQuery = "host=" + config.Host + "&port=" + port
	} else {
		name.Host = net.JoinHostPort(config.Host, port)
	}
	db := stdlib.OpenDB(*config)
	db.SetMaxOpenConns(postgresConnections)
	db.SetMaxIdleConns(postgresConnections)
	return &Store{db: db, driver: riverdatabasesql.New(db), dialect: postgresDialect(), name: name.String(), settings: publicSettings(location, name.RawQuery != "")}, nil
}

// publicSettings returns those of a URL that may decide whether, and where, its tables are found.
func publicSettings(location string, afterOthers bool) string {
	address, err := url.Parse(location)
	if err != nil {
		return ""
	}
	settings := address.Query()
	maps.DeleteFunc(settings, func(name string, _ []string) bool {
		return !slices.Contains([]string{"sslmode", "sslrootcert", "sslcert", "sslkey", "search_path", "options"}, name)
	})
	query := strings.ReplaceAll(settings.Encode(), "+", "%20")
	switch {
	case query == "":
		return ""
	case afterOthers:
		return "&" + query
	}
	return "?" + query
}

// String names the database, without any password.
func (s *Store) String() string { return s.name }

// Location returns what opens the database from any directory, without any password.
func (s *Store) Location() string {
	if absolute, err := filepath.Abs(s.name); s.isSQLite() && err == nil {
		return absolute
	}
	return s.name + s.settings
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) isSQLite() bool { return s.dialect == sqliteDialect() }
