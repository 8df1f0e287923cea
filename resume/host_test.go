package resume

import "testing"

func TestOnlyAnAdminsChoiceAllowsAHost(t *testing.T) {
	type said struct {
		by   Actor
		body string
	}
	for name, c := range map[string]struct {
		comments         []said
		column           Column
		allowed, forever bool
	}{
		"an admin, for the task":       {[]said{{alice, "/agent answer 1"}}, InProgress, true, false},
		"an admin, for the board":      {[]said{{alice, "/agent answer allow for the BOARD"}}, InProgress, true, true},
		"an admin's no":                {[]said{{alice, "/agent answer 3"}}, InProgress, false, false},
		"an admin's own words":         {[]said{{alice, "/agent answer not for this task"}}, InProgress, false, false},
		"a writer":                     {[]said{{bob, "/agent answer 1"}}, NeedInput, false, false},
		"a writer, passed on":          {[]said{{bob, "@agent 2"}, {alice, "/agent resume"}}, InProgress, false, false},
		"a writer who goes on":         {[]said{{bob, "@agent 2"}, {bob, "/agent resume"}}, InProgress, false, false},
		"an admin, whom one passes on": {[]said{{alice, "@agent 1"}, {bob, "/agent resume"}}, InProgress, true, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := worldIn(t, InProgress)
			w.Board.Settings.Mode = OnCommand
			w.do(Ask{Lease: w.run().Lease(), Host: "docs.example", Text: "It has the guide."})
			w.do(Ended{Lease: w.run().Lease()})
			var allowed, forever bool
			for _, comment := range c.comments {
				for _, q := range w.say(comment.by, comment.body).Questions {
					allowed, forever = q.AllowsHost()
				}
			}
			w.is(c.column)
			same(t, "allowed, and for the board", [2]bool{allowed, forever}, [2]bool{c.allowed, c.forever})
		})
	}
}
