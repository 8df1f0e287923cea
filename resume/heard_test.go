package resume

import "testing"

func TestAMentionCountsAsReadOnlyInASavedSession(t *testing.T) {
	for name, c := range map[string]struct {
		mode              Mode
		saved, read, more bool
		want              Column
		next              string // in the next prompt
	}{
		"saved":                 {mode: Auto, saved: true, read: true, want: Review, next: "!wrong file"},
		"not in the session":    {mode: Auto, read: true, want: InProgress, next: "wrong file"},
		"the session is lost":   {mode: Auto, saved: true, want: InProgress, next: "wrong file"},
		"a later one waits":     {mode: Auto, saved: true, read: true, more: true, want: InProgress, next: "!wrong file"},
		"the mode starts none":  {mode: OnCommand, read: true, want: Review, next: "wrong file"},
		"heard in command mode": {mode: OnCommand, saved: true, read: true, want: Review, next: "!wrong file"},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, InProgress)
			w.Board.Settings.Mode, w.Board.Settings.FollowUp = c.mode, true
			w.say(bob, "@agent stop, wrong file")
			end := Ended{Lease: w.run().Lease(), Read: c.read}
			if c.saved {
				end.Heard = w.Task.Seq
			}
			w.do(Heard{Lease: end.Lease, Through: w.Task.Seq})
			same(t, "the reply that is reworded", w.posts[1], Write{Key: w.posts[0].Key, Kind: WriteReply, Text: heardText})
			if c.more {
				w.say(bob, "@agent and use tabs")
				same(t, "replies", len(w.posts), 3)
			}
			w.do(end)
			if w.is(c.want); c.want == Review {
				w.say(bob, "/agent resume")
			}
			w.promptHas(c.next)
		})
	}
}
