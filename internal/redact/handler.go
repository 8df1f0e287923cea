package redact

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
)

// Handler returns a handler that redacts messages and attributes before next
// sees them. Attributes given to Logger.With are redacted at that moment.
func (r *Redactor) Handler(next slog.Handler) slog.Handler { return handler{r, next} }

type handler struct {
	redactor *Redactor
	next     slog.Handler
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.next.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	clean := slog.NewRecord(record.Time, record.Level, h.redactor.String(record.Message), record.PC)
	for attr := range record.Attrs {
		clean.AddAttrs(h.attr(attr))
	}
	return h.next.Handle(ctx, clean)
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.redactor, h.next.WithAttrs(h.attrs(attrs))}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.redactor, h.next.WithGroup(h.redactor.String(name))}
}

func (h handler) attrs(attrs []slog.Attr) []slog.Attr {
	clean := make([]slog.Attr, len(attrs))
	for i, attr := range attrs {
		clean[i] = h.attr(attr)
	}
	return clean
}

func (h handler) attr(attr slog.Attr) slog.Attr {
	return slog.Attr{Key: h.redactor.String(attr.Key), Value: h.value(attr.Value.Resolve())}
}

func (h handler) value(v slog.Value) slog.Value {
	switch v.Kind() {
	case slog.KindString:
		return slog.StringValue(h.redactor.String(v.String()))
	case slog.KindGroup:
		return slog.GroupValue(h.attrs(v.Group())...)
	case slog.KindAny:
		// The value keeps its type unless some way of printing it shows a secret.
		for _, text := range printings(v.Any()) {
			if clean := h.redactor.String(text); clean != text {
				return slog.StringValue(clean)
			}
		}
	}
	return v
}

func printings(value any) []string {
	if bytes, ok := value.([]byte); ok {
		return []string{string(bytes)}
	}
	encoded, _ := json.Marshal(value)
	return []string{fmt.Sprintf("%+v", value), string(encoded)}
}
