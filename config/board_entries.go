package config

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/keyed"
	boardsetting "github.com/reprise-bot/reprise/internal/setting"
)

// Board returns what the entries under boards give a board, whatever the letter case of its name.
func (c Config) Board(name string) (board Board) {
	for _, key := range c.BoardEntries(name) {
		entry := c.Boards[key]
		keyed.Overlay(&board, entry, keyed.Value.Given)
		board.Repo.Add(entry.Repo)
		for _, e := range boardsetting.All() {
			if value := e.Given(entry.Settings); value != nil {
				e.Give(&board.Settings, value)
			}
		}
	}
	return board
}

// BoardEntries returns the keys under boards that match a board. A later one is more exact, and wins.
func (c Config) BoardEntries(name string) (keys []string) {
	name = strings.ToLower(name)
	for key := range c.Boards {
		if key != name && matches(key, name) {
			keys = append(keys, key)
		}
	}
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(cmp.Compare(exactness(a), exactness(b)), strings.Compare(a, b)) })
	if _, ok := c.Boards[name]; ok {
		keys = append(keys, name)
	}
	return keys
}

func exactness(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }

// onlyStars leaves * as the one special character, since a local board's name may have the others.
var onlyStars = strings.NewReplacer(`\`, `\\`, "?", `\?`, "[", `\[`)

func matches(pattern, name string) bool {
	if !strings.Contains(pattern, "*") {
		return false
	}
	matched, _ := path.Match(onlyStars.Replace(pattern), name)
	return matched || pattern == "*"
}

// completeBoards decodes the keys that entries share with board_defaults and with the repository's file.
func (c Config) completeBoards(file tree, from origins) error {
	entries, _ := file["boards"].(tree)
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		board, values := c.Boards[name], entries[name].(tree)
		err := readSettings(values, func(e *boardsetting.Entry, value any) { e.Give(&board.Settings, value) })
		if err != nil {
			return err
		}
		if board.Repo, err = repoLayerOf(values, "boards."+name+".", from); err != nil {
			return err
		}
		c.Boards[name] = board
	}
	return nil
}

func (c Config) checkBoardBudgets(from origins) error {
	for _, name := range slices.Sorted(maps.Keys(c.Boards)) {
		if usd, ceiling := c.Boards[name].Settings.BudgetUSD, c.Limits.MaxBudgetUSD; usd != nil && ceiling > 0 && *usd > ceiling {
			return from.errorf("boards."+name+".budget_usd", "is above limits.max_budget_usd (%v): raise that too", ceiling)
		}
	}
	return nil
}
