package git

import (
	"fmt"
	"io"
)

// Limit returns a writer that fails with ErrTooLarge once it is given more than limit bytes.
func Limit(w io.Writer, limit int64) io.Writer { return &limitWriter{w: w, limit: limit} }

type limitWriter struct {
	w              io.Writer
	limit, written int64
}

func (l *limitWriter) Write(p []byte) (int, error) {
	if l.written += int64(len(p)); l.written > l.limit {
		return 0, fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, l.limit)
	}
	return l.w.Write(p)
}

// watchedWriter remembers a failed write, which an Exec might report only as an exit code.
type watchedWriter struct {
	w    io.Writer
	stop func()
	err  error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	if err != nil {
		w.err = err
		w.stop()
	}
	return n, err
}

// tailWriter keeps the end of what it is given, where git puts the cause of a failure.
type tailWriter struct{ tail []byte }

func (t *tailWriter) Write(p []byte) (int, error) {
	t.tail = append(t.tail, p...)
	t.tail = t.tail[max(0, len(t.tail)-maxStderr):]
	return len(p), nil
}
