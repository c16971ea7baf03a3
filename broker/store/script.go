package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"
)

// scriptBytes is how much a script gathers before it is sent; with one more
// row of the largest size, escaped, it stays below the servers' default max_allowed_packet.
const scriptBytes = 1 << 20

type mysqlWriter struct{ db *sql.DB }

func (w mysqlWriter) pool() *sql.DB { return w.db }

func (mysqlWriter) scrub(context.Context) (bool, error) { return true, nil }

func (mysqlWriter) defined() {}

func (mysqlWriter) lend(context.Context) session { return nil }

func (w mysqlWriter) close() error { return w.db.Close() }

func (w mysqlWriter) open(ctx context.Context) (session, error) {
	conn, err := w.db.Conn(ctx)
	return &script{ctx: ctx, conn: conn}, err
}

// script is a session on a server. Statements whose result nobody waits for
// travel with the next one, so that a transaction takes two round trips.
type script struct {
	ctx  context.Context
	conn *sql.Conn
	text []byte
	args []any
	size int
}

func (s *script) begin() error { return s.post("START TRANSACTION") }

func (s *script) release(failed bool) {
	if failed {
		if _, err := s.conn.ExecContext(s.ctx, "ROLLBACK"); err != nil {
			discard(s.conn)
			return
		}
	}
	_ = s.conn.Close()
}

func (s *script) start(text string) {
	if len(s.text) > 0 {
		s.text = append(s.text, ';')
	}
	s.text = append(s.text, text...)
}

func (s *script) bind(args []any) {
	s.args = append(s.args, args...)
	for _, arg := range args {
		s.size += 24
		switch arg := arg.(type) {
		case []byte:
			s.size += len(arg)
		case string:
			s.size += len(arg)
		}
	}
}

func (s *script) send() (int64, error) {
	if len(s.text) == 0 {
		return 0, nil
	}
	count, err := affected(s.conn.ExecContext(s.ctx, string(s.text), s.args...))
	s.text, s.args, s.size = s.text[:0], s.args[:0], 0
	if failure, ok := errors.AsType[*mysql.MySQLError](err); ok && failedWith(err, duplicateKey, syntaxError) {
		// These messages quote values, and errors are logged.
		err = &mysql.MySQLError{Number: failure.Number, Message: fmt.Sprintf("statement refused (%s)", failure.SQLState)}
	}
	return count, err
}

func (s *script) post(query string, args ...any) (err error) {
	s.start(query)
	s.bind(args)
	if s.size >= scriptBytes {
		_, err = s.send()
	}
	return err
}

func (s *script) exec(query string, args ...any) (int64, error) {
	s.start(query)
	s.bind(args)
	return s.send()
}

func (s *script) query(query string, args ...any) (*sql.Rows, error) {
	if _, err := s.send(); err != nil {
		return nil, err
	}
	return s.conn.QueryContext(s.ctx, query, args...)
}

func (s *script) insert(into rows) error {
	if len(into.cells) == 0 {
		return nil
	}
	row := placeholders(into.width)
	for cells := into.cells; len(cells) > 0; {
		s.start(into.head)
		for separator := ""; len(cells) > 0 && s.size < scriptBytes; cells, separator = cells[into.width:], "," {
			s.text = append(append(s.text, separator...), row...)
			s.bind(cells[:into.width])
		}
		s.text = append(s.text, into.tail...)
		if s.size >= scriptBytes {
			if _, err := s.send(); err != nil {
				return err
			}
		}
	}
	return nil
}
