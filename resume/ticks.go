package resume

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark/ast"
)

// ticks returns all the ticked boxes of one of our comments, if this edit ticked any.
func (a Activity) ticks() []int {
	if a.Kind != CommentEdited || a.Previous == nil || a.Comment.Author.Kind != Bot || markedKey(*a.Previous) == "" {
		return nil
	}
	if len(tickedBoxes(*a.Previous, a.Comment.Body)) == 0 {
		return nil
	}
	var ticked []int
	for i, isTicked := range taskBoxes(a.Comment.Body) {
		if isTicked {
			ticked = append(ticked, i+1)
		}
	}
	return ticked
}

// imitates reports whether an edited comment carries the marker of another that
// we posted, as it does when some bot repeats a stranger's text.
func (d *decider) imitates(a Activity) bool {
	id, known := d.Posted[markedKey(*a.Previous)]
	return known && id != a.Comment.ID
}

// onTicks acts on the boxes ticked in the comment that we posted under key.
// What a box means comes from our own state, never from the edited text.
func (d *decider) onTicks(key string, ticks []int) {
	d.cause.Seq = 0
	d.replyKey = fmt.Sprintf("reply:tick:%s:%d", key, d.cause.At.Unix())
	question, gate, offer := d.Question, d.Task.Gate, d.Task.Memory.Offer
	switch {
	case question != nil && key == questionWrite(*question).Key:
		if len(ticks) == 1 && ticks[0] <= len(question.Options) {
			d.answer(response{value: question.Options[ticks[0]-1].Value})
			return
		}
		d.refuse(Invalid, d.chooseOneText())
		d.repairQuestion()
	case gate != nil && key == gate.Key:
		d.approve("")
	case offer != nil && key == offer.BoxKey:
		d.cause.Seq = offer.Trigger.Seq
		d.resume("")
	case strings.HasPrefix(key, questionKeyPrefix):
		d.conclude("the question is no longer pending")
	default:
		d.conclude("the box is out of date")
		d.reply(d.staleBoxText())
	}
}

// tickedBoxes returns the positions, from 1, of the task-list boxes that an
// edit ticked. An edit that adds or removes boxes ticks none, since positions
// no longer say which option was meant.
func tickedBoxes(before, after string) []int {
	was, is := taskBoxes(before), taskBoxes(after)
	if len(was) != len(is) {
		return nil
	}
	var ticked []int
	for i := range is {
		if is[i] && !was[i] {
			ticked = append(ticked, i+1)
		}
	}
	return ticked
}

// taskBoxes reports, for each box in a comment, whether it is ticked.
func taskBoxes(body string) []bool {
	body = plainNewlines.Replace(body)
	var boxes []bool
	_ = ast.Walk(parseMarkdown(body).root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		isText := node.Kind() == ast.KindTextBlock || node.Kind() == ast.KindParagraph
		if entering && isText && node.Parent().Kind() == ast.KindListItem && node.PreviousSibling() == nil {
			s := linesOf(node)
			text := body[s.start:s.end]
			if ticked := startsWithName(text, "[x]"); ticked || strings.HasPrefix(text, "[ ]") {
				boxes = append(boxes, ticked)
			}
		}
		return ast.WalkContinue, nil
	})
	return boxes
}
