package setting

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/reprise-bot/reprise/resume"
)

// A Kind is a type of value, with its form in each place.
type Kind struct {
	Type        reflect.Type
	FileTag     reflect.StructTag // how package config reads it
	Schema      string            // its OpenAPI schema, as the inside of a YAML flow mapping
	Placeholder string            // stands for a flag's value
	Input       string            // the dashboard's control: see templates/setting.html

	// DecodeJSON reads a value as the API has it, and checks only its type.
	DecodeJSON func(data []byte) (any, error)

	parse      func(text string) (any, error)
	check      func(any) (any, error) // returns the canonical spelling
	toJSON     func(any) any          // nil: as it is
	jsonSuffix string                 // the unit, where the API has a bare number
	show       func(any) string
}

// Parse reads and checks a flag's value. An error is a clause such as "use true
// or false", for the caller to name the setting before.
func (k Kind) Parse(text string) (any, error) { return k.checked(k.parse(strings.TrimSpace(text))) }

// FromJSON is Parse for the API.
func (k Kind) FromJSON(data []byte) (any, error) { return k.checked(k.DecodeJSON(data)) }

func (k Kind) checked(value any, err error) (any, error) {
	if err != nil {
		return nil, err
	}
	return k.check(value)
}

// ToJSON returns a value as the API has it.
func (k Kind) ToJSON(value any) any {
	if k.toJSON == nil {
		return value
	}
	return k.toJSON(value)
}

// kindOf is a Kind whose values are of type T.
type kindOf[T any] Kind

func newKind[T any](k Kind, parse func(string) (T, error), check func(T) (T, error)) kindOf[T] {
	k.Type = reflect.TypeFor[T]()
	k.parse = func(text string) (any, error) { return parse(text) }
	k.check = func(value any) (any, error) { return check(value.(T)) }
	if k.DecodeJSON == nil {
		k.DecodeJSON = func(data []byte) (any, error) { return decode[T](data) }
	}
	if k.show == nil {
		k.show = func(value any) string { return fmt.Sprint(value) }
	}
	return kindOf[T](k)
}

func decode[T any](data []byte) (value T, err error) {
	err = json.Unmarshal(data, &value)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("it cannot be a JSON %.40s", wrong.Value)
		if number, ok := strings.CutPrefix(wrong.Value, "number "); ok {
			err = fmt.Errorf("%.40s is too large, or not a whole number", number)
		}
	}
	return value, err
}

func asIs[T any](value T) (T, error) { return value, nil }

var (
	mode = newKind(Kind{
		FileTag: `oneof:"manual command auto"`, Schema: "type: string, enum: [manual, command, auto]", Placeholder: "mode", Input: "mode",
	}, resume.ParseMode, func(typed resume.Mode) (resume.Mode, error) { return resume.ParseMode(string(typed)) })

	onOff = newKind(Kind{Schema: "type: boolean", Placeholder: "bool", Input: "checkbox"}, parseOnOff, asIs)

	// Which agents there are, and which branch names git takes, is for the server to check.
	agentName   = newKind(Kind{FileTag: `as:"agent"`, Schema: "type: string", Placeholder: "name", Input: "agent"}, asIs, trimmed)
	prefix      = newKind(Kind{FileTag: `as:"prefix"`, Schema: "type: string", Placeholder: "start", Input: "text"}, asIs, checkPrefix)
	processName = newKind(Kind{FileTag: `as:"name"`, Schema: "type: string", Placeholder: "name", Input: "process"}, asIs, checkName)

	dollars = newKind(Kind{
		Schema: "type: number", Placeholder: "USD", Input: "dollars", show: showDollars,
	}, parseDollars, notNegative)

	duration = newKind(Kind{
		Schema: "type: integer", Placeholder: "time", Input: "hours", show: showDuration,
		jsonSuffix: "_seconds", DecodeJSON: durationFromJSON, toJSON: func(d any) any { return int64(d.(time.Duration) / time.Second) },
	}, parseDuration, checkDuration)
)

func count[T int | int64]() kindOf[T] {
	return newKind(Kind{Schema: "type: integer", Placeholder: "number", Input: "count"}, parseCount[T], notNegative)
}

func parseOnOff(text string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(text))
	if err != nil {
		return false, errors.New("use true or false")
	}
	return on, nil
}

func trimmed(text string) (string, error) {
	return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")), nil
}

var namePattern = regexp.MustCompile(`^([a-z0-9][a-z0-9._-]{0,63})?$`)

func checkName(typed string) (string, error) {
	name, _ := trimmed(strings.ToLower(typed))
	if !namePattern.MatchString(name) {
		return "", errors.New("use a name of up to 64 letters, digits, dots, hyphens and underscores")
	}
	return name, nil
}

const maxPrefixBytes = 100

func checkPrefix(typed string) (string, error) {
	text, _ := trimmed(typed)
	if text = strings.Trim(text, "/"); len(text) > maxPrefixBytes {
		return "", fmt.Errorf("keep it to %d bytes", maxPrefixBytes)
	}
	return text, nil
}

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || math.IsNaN(usd) || math.IsInf(usd, 0) {
		return 0, errors.New("use an amount of dollars, such as 10 or 2.50")
	}
	return usd, nil
}

func parseCount[T int | int64](text string) (T, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.New("use a whole number, or 0 for no limit")
	}
	return T(n), nil
}

func notNegative[T int | int64 | float64](value T) (T, error) {
	if value < 0 {
		return 0, errors.New("it cannot be negative; use 0 for no limit")
	}
	return value, nil
}

const day = 24 * time.Hour

func parseDuration(text string) (time.Duration, error) {
	text = strings.ToLower(text)
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 32); err == nil && strings.HasSuffix(text, "d") {
		return ofSeconds(int64(days) * int64(day/time.Second)), nil
	}
	d, err := time.ParseDuration(text)
	if err != nil || d != 0 && d < time.Second {
		return 0, errors.New("use a time of a second or more, such as 12h or 7d, or 0 for never")
	}
	return d.Truncate(time.Second), nil
}

func durationFromJSON(data []byte) (any, error) {
	seconds, err := decode[int64](data)
	return ofSeconds(seconds), err
}

// ofSeconds stops short of overflowing.
func ofSeconds(seconds int64) time.Duration {
	return time.Duration(min(max(seconds, -1), int64(math.MaxInt64/time.Second))) * time.Second
}

func checkDuration(d time.Duration) (time.Duration, error) {
	if d < 0 || d > 10*365*day {
		return 0, errors.New("it cannot be negative, and is ten years at most; use 0 for never")
	}
	return d, nil
}

// showDuration writes a time as people type it: 7d or 1h30m, not 168h0m0s.
func showDuration(value any) string {
	d := value.(time.Duration)
	if d >= day && d%day == 0 {
		return fmt.Sprintf("%dd", d/day)
	}
	return strings.NewReplacer("h0m0s", "h", "m0s", "m").Replace(d.String())
}

// showDollars never rounds a limit to $0.00, which stands for none.
func showDollars(value any) string {
	if usd := value.(float64); usd > 0 && usd < 0.01 {
		return "$" + strconv.FormatFloat(usd, 'f', -1, 64)
	}
	return fmt.Sprintf("$%.2f", value)
}
