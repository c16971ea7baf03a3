package transfer

import (
	"bufio"
	"context"
	"errors"
	"io"

	"storagebroker/client"
	"storagebroker/cmd/storage-broker/internal/recordfile"
	"storagebroker/rql"
)

// Export writes the records that a query finds.
type Export struct {
	Broker *client.Client
	// Role is empty to let the broker choose.
	Entity, Role string
	Target       recordfile.Target
	// Names says what Query may name.
	Names rql.Options
	Query string
	// AsOf is the moment to export. Without one, Snapshot asks for that of the first page, if the role may read the past.
	AsOf     string
	Snapshot bool
	// Table is empty for NDJSON.
	Table recordfile.TableFormat
	// Progress is told how many records have been read.
	Progress func(done int)
}

// Run returns how many records it wrote to out.
func (ex *Export) Run(ctx context.Context, out io.Writer) (int, error) {
	query, err := rql.Parse(ex.Query, ex.Names)
	switch {
	case err != nil:
		return 0, err
	case query.Final != nil:
		return 0, errors.New("the query gives one value, not records; use `storage-broker call ENTITY read`")
	case ex.Table != "" && query.Values != nil:
		return 0, errors.New("a table needs records; use select() instead of values()")
	case ex.Table != "":
		return ex.writeTable(ctx, query, out)
	}
	lines := bufio.NewWriterSize(out, 256<<10)
	count, err := ex.each(ctx, query, func(row []byte) error {
		_, _ = lines.Write(row) // An error is kept for the next write.
		return lines.WriteByte('\n')
	})
	if err != nil {
		return count, err
	}
	return count, lines.Flush()
}

func (ex *Export) writeTable(ctx context.Context, query *rql.Query, out io.Writer) (int, error) {
	target, columns := tableOf(ex.Target, query)
	table, err := recordfile.NewTableWriter(ex.Table, target, columns)
	if err != nil {
		return 0, err
	}
	defer func() { _ = table.Close() }()
	count, err := ex.each(ctx, query, table.Add)
	if err == nil {
		err = table.Finish(ctx, out)
	}
	return count, err
}
