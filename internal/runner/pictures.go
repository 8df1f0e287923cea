package runner

import (
	"context"
	"errors"

	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/workplace"
)

// firstTurn gives the prompt with its pictures. If the provider refuses those, it gives the
// prompt alone, to the session as it was before: one that holds them would be refused for good.
func (c *conversation) firstTurn(ctx context.Context, place workplace.Place, prompt string) error {
	isNew := c.copy.Ref == ""
	c.notePictures()
	err := c.turn(ctx, place, prompt+c.pictures.Caption(), c.pictures.Pictures...)
	if failure, ok := errors.AsType[*agent.Failure](err); !ok || failure.Kind != agent.RefusedPicture {
		return err
	}
	c.x.report.log("The turn begins again without its pictures", err)
	c.pictures = c.pictures.Refused("the model does not take it")
	c.notePictures()
	if isNew {
		c.copy.Ref = ""
	} else if err := errors.Join(c.home.forgetUnsaved(), c.restore(ctx, place)); err != nil {
		return err
	}
	return c.turn(ctx, place, prompt+c.pictures.Caption())
}

func (c *conversation) notePictures() {
	c.x.report.Pictures = c.pictures.Settled
	for _, note := range c.pictures.Notes() {
		c.x.report.note(note)
	}
}
