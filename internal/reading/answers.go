package reading

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/internal/answers"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxAnswers     = 8
	maxAnswerBytes = 2500 // of a question, and of its answer
)

// Answers finds what people have answered on the board, and not struck since.
func (r *Reader) Answers(ctx context.Context, query string) (string, error) {
	if strings.TrimSpace(query) == "" {
		return "", errors.New("give some words to look for")
	}
	found, err := answers.Search(ctx, r.Store, r.Board.ID, query)
	if err != nil {
		return "", errStore
	}
	if found = slices.DeleteFunc(found, func(a answers.Answer) bool { return a.StruckBy != "" }); len(found) == 0 {
		return "No earlier answer on this board matches.", nil
	}
	var texts []resume.Comment
	for _, a := range found[:min(len(found), maxAnswers)] {
		asked := fmt.Sprintf("Question on %s:\n\n%s", r.Board.TaskName(a.Number), clip.Head(r.Mask(a.Text), maxAnswerBytes))
		answered := fmt.Sprintf("Answer on %s:\n\n%s", a.RespondedAt.UTC().Format("2006-01-02"), clip.Head(r.Mask(a.Answer()), maxAnswerBytes))
		texts = append(texts,
			resume.Comment{Kind: resume.Note, Author: resume.Actor{Kind: resume.Agent, Login: "agent"}, Body: asked},
			resume.Comment{Kind: resume.Note, Author: a.RespondedBy, Body: answered})
	}
	text, _ := r.show(texts)
	return paragraphs(fmt.Sprintf("The best %d of %d matches. Each was answered for its own task, so judge whether it holds for yours.", len(texts)/2, len(found)), text), nil
}
