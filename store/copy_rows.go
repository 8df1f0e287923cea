package store

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
)

// An INSERT is sent when it reaches either limit.
const (
	maxInsertValues = 2000
	maxInsertBytes  = 4 << 20
)

// copyTable copies all rows, and checks that both sides then count the same.
func copyTable(ctx context.Context, from, to copyTx, table string) (int64, error) {
	if err := copyRows(ctx, from, to, table); err != nil {
		return 0, err
	}
	want, err := from.count(ctx, table)
	if err != nil {
		return 0, err
	}
	got, err := to.count(ctx, table)
	if err == nil && got != want {
		err = fmt.Errorf("%d of %d rows arrived", got, want)
	}
	return got, err
}

func copyRows(ctx context.Context, from, to copyTx, table string) error {
	rows, err := from.QueryContext(ctx, "SELECT * FROM "+quoted(table))
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	batch := insertion{to: to, table: table, columns: columns}
	row, cells := make([]any, len(columns)), make([]any, len(columns))
	for i := range row {
		cells[i] = &row[i]
	}
	for rows.Next() {
		if err := rows.Scan(cells...); err != nil {
			return err
		}
		if err := batch.add(ctx, row); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return batch.flush(ctx)
}

// insertion gathers rows into INSERT statements.
type insertion struct {
	to      copyTx
	table   string
	columns []string

	values []any
	bytes  int
}

func (b *insertion) add(ctx context.Context, row []any) error {
	for _, value := range row {
		switch v := value.(type) {
		case string:
			value, b.bytes = storable(v), b.bytes+len(v)
		case []byte:
			b.bytes += len(v)
		}
		b.values = append(b.values, value)
	}
	if len(b.values) < maxInsertValues && b.bytes < maxInsertBytes {
		return nil
	}
	return b.flush(ctx)
}

func (b *insertion) flush(ctx context.Context) error {
	if len(b.values) == 0 {
		return nil
	}
	var query strings.Builder
	fmt.Fprintf(&query, "INSERT INTO %s (%s) VALUES (", quoted(b.table), quoted(b.columns...))
	for i := range b.values {
		switch {
		case i%len(b.columns) > 0:
			query.WriteString(", ")
		case i > 0:
			query.WriteString("), (")
		}
		query.WriteString(b.to.parameter(i + 1))
	}
	query.WriteString(")")
	_, err := b.to.ExecContext(ctx, query.String(), b.values...)
	b.values, b.bytes = nil, 0
	return err
}

func (tx copyTx) parameter(n int) string {
	if tx.postgres {
		return "$" + strconv.Itoa(n)
	}
	return "?"
}

// quoted returns names as a list of SQL identifiers.
func quoted(names ...string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = pgx.Identifier{name}.Sanitize()
	}
	return strings.Join(list, ", ")
}
