package store

import (
	"bytes"
	"compress/gzip"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// patience is how long the store waits for a database that has gone away.
const patience = 10 * time.Minute

// transact runs work in a transaction, and again if the database was away. A commit
// whose answer is lost may have happened, so work must be harmless to repeat.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	return s.patiently(ctx, func() error { return s.once(ctx, work) })
}

func (s *Store) once(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := work(tx); err != nil {
		_ = tx.Rollback() // the first error says more
		return err
	}
	return tx.Commit()
}

func (s *Store) patiently(ctx context.Context, work func() error) error {
	start := time.Now()
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, time.Second) {
		err := work()
		switch {
		case err == nil:
			if s.outage.CompareAndSwap(true, false) {
				s.notify("%s is back", s)
			}
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case !isPassing(err) || time.Since(start) > patience:
			return fmt.Errorf("%s: %w", s, err)
		}
		if time.Since(start) > time.Second && s.outage.CompareAndSwap(false, true) {
			s.notify("waiting for %s: %v", s, err)
		}
		sleep(ctx, pause)
	}
}

// isPassing reports whether an error is one of a lost connection, a restart or a lock.
func isPassing(err error) bool {
	if server := new(pgconn.PgError); errors.As(err, &server) {
		class := server.Code[:min(2, len(server.Code))]
		return class == "08" || class == "40" || class == "57" || server.Code == "53300" // too many connections
	}
	if file := new(sqlite.Error); errors.As(err, &file) {
		return file.Code()&0xff == sqlite3.SQLITE_BUSY
	}
	return errors.As(err, new(net.Error)) || errors.As(err, new(*pgconn.ConnectError)) || pgconn.SafeToRetry(err) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, driver.ErrBadConn) || errors.Is(err, sql.ErrConnDone) ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

func (s *Store) notify(format string, args ...any) {
	if s.Notify != nil {
		s.Notify(fmt.Sprintf(format, args...))
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// scan returns a query's rows. fields says where the columns of one go.
func scan[T any](ctx context.Context, q querier, fields func(*T) []any, query string, args ...any) ([]T, error) {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []T
	for rows.Next() {
		var row T
		if err := rows.Scan(fields(&row)...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

func only[T any](value *T) []any { return []any{value} }

func column[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	return scan(ctx, q, only[T], query, args...)
}

// read is scan outside a transaction, and waits for a database that is away.
func read[T any](ctx context.Context, s *Store, fields func(*T) []any, query string, args ...any) (all []T, err error) {
	err = s.patiently(ctx, func() error {
		all, err = scan(ctx, s.db, fields, query, args...)
		return err
	})
	return all, err
}

func affected(result sql.Result, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	n, err := result.RowsAffected()
	return n > 0, err
}

// mostListed keeps a statement far below either database's limit on parameters.
const mostListed = 500

// arguments numbers the parameters of a statement as it is put together.
type arguments []any

// list adds values, and returns "($3, $4)".
func list[T any](args *arguments, values ...T) string {
	marks := make([]string, len(values))
	for i, value := range values {
		*args = append(*args, value)
		marks[i] = "$" + strconv.Itoa(len(*args))
	}
	return "(" + strings.Join(marks, ", ") + ")"
}

// storable returns text as Postgres takes it: valid UTF-8 without NUL.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func compress(data []byte) []byte {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid, and a Buffer cannot fail
	_, _ = w.Write(data)
	_ = w.Close()
	return packed.Bytes()
}

func decompress(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(r)
}
