package setting

import (
	"context"
	"encoding/json"

	"github.com/reprise-bot/reprise/resume"
)

// ChosenKey names the stored board defaults that the operator chose in set-up.
const ChosenKey = "board_defaults"

// OperatorsKey names what is stored of the settings that the operator gave one board.
func OperatorsKey(boardID string) string { return "operator_settings:" + boardID }

// Values reads the server's stored values. A missing one is "".
type Values interface {
	Value(ctx context.Context, key string) (string, error)
}

// Chosen returns what the operator chose in set-up.
func Chosen(ctx context.Context, from Values) (resume.Overrides, error) {
	return storedLayer(ctx, from, ChosenKey, resume.Overrides{})
}

// Operators returns what the operator has set on one board. Until that is
// noted, all that the board was given counts as the operator's.
func Operators(ctx context.Context, from Values, boardID string, own resume.Overrides) (resume.Overrides, error) {
	return storedLayer(ctx, from, OperatorsKey(boardID), own)
}

func storedLayer(ctx context.Context, from Values, key string, otherwise resume.Overrides) (layer resume.Overrides, err error) {
	doc, err := from.Value(ctx, key)
	if err != nil || doc == "" {
		return otherwise, err
	}
	err = json.Unmarshal([]byte(doc), &layer)
	return layer, err
}

// InForce lays a board's own settings over its usual ones. A cap that the operator has
// lowered since holds against a higher one from the board's admins.
func InForce(ctx context.Context, from Values, boardID string, usual resume.Settings, own resume.Overrides) (resume.Settings, error) {
	settings := usual.With(own)
	for _, e := range table {
		if !e.Cap || e.Given(own) == nil || !Looser(e.Value(settings), e.Value(usual)) {
			continue
		}
		operators, err := Operators(ctx, from, boardID, own)
		if err != nil {
			return settings, err
		}
		if ceiling := e.Value(usual.With(operators)); Looser(e.Value(settings), ceiling) {
			e.Set(&settings, ceiling)
		}
	}
	return settings, nil
}
