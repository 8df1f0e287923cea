package resume

import (
	"strings"

	"github.com/yuin/goldmark/ast"
)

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
