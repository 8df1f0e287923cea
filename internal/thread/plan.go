package thread

import (
	"strings"

	"github.com/reprise-bot/reprise/internal/markdown"
	"github.com/reprise-bot/reprise/internal/preview"
)

// maxPlanLength bounds, in characters, the plans under a request for approval.
const maxPlanLength = 20_000

// plans shows what an approval would approve.
func (v View) plans() string {
	var parts []string
	for _, plan := range v.Plans {
		parts = append(parts, v.planHeading(plan), v.quotation(plan.Text))
	}
	return fit(paragraphs(parts...), maxPlanLength, v.restIn("bot restore"))
}

func (v View) planHeading(plan preview.Plan) string {
	heading := markdown.Code(v.plain(plan.Path))
	switch {
	case plan.Binary:
		return heading + " is not text, or is encrypted. " + v.cli("bot restore") + " gets it."
	case plan.Cut:
		return heading + " is too long to show in full. " + v.cli("bot restore") + " gets it."
	case strings.TrimSpace(plan.Text) == "":
		return heading + " is empty."
	default:
		return "From " + heading + ":"
	}
}
