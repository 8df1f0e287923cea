package answers

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-bot/reprise/internal/db"
	"github.com/reprise-bot/reprise/internal/fold"
)

const (
	// Searched is how many of a board's latest answers a search reads.
	Searched = 5000
	maxTerms = 32
)

// Search returns the answers that have any of the query's words, in the question, the answer or the task's
// title. Those with the rarest words come first, and of equals the newest. Struck ones are included.
func Search(ctx context.Context, source db.Source, boardID, query string) ([]Answer, error) {
	all, err := Before(ctx, source, boardID, "", Searched)
	if err != nil {
		return nil, err
	}
	return rank(all, terms(query)), nil
}

func rank(all []Answer, terms []string) []Answer {
	texts := make([]string, len(all))
	for i, a := range all {
		texts[i] = fold.Text(strings.Join([]string{a.Text, a.Answer(), a.Title, a.RespondedBy.Login}, "\n"))
	}
	scores := map[string]float64{}
	for _, term := range terms {
		var having []string
		for i, text := range texts {
			if strings.Contains(text, term) {
				having = append(having, all[i].ID)
			}
		}
		for _, id := range having {
			scores[id] += math.Log(1 + float64(len(all))/float64(len(having)))
		}
	}
	found := slices.DeleteFunc(all, func(a Answer) bool { return scores[a.ID] == 0 })
	slices.SortStableFunc(found, func(a, b Answer) int { return cmp.Compare(scores[b.ID], scores[a.ID]) })
	return found
}

// filler is what any question has.
var filler = strings.Fields("a an and are be can do does for how i in is it of on or should that the this to use we what when where which with you")

// terms returns a query's words, without filler if there are others, and without the commonest endings.
func terms(query string) []string {
	words := strings.FieldsFunc(fold.Text(query), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) })
	if telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return slices.Contains(filler, word) }); len(telling) > 0 {
		words = telling
	}
	words = words[:min(len(words), maxTerms)]
	for i, word := range words {
		for _, ending := range []string{"ing", "ed", "es", "s"} {
			const shortestStem = 4
			if stem, has := strings.CutSuffix(word, ending); has && len(stem) >= shortestStem {
				words[i] = stem
				break
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(words)))
}
