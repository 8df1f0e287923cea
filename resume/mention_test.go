package resume

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
)

var namesWithSlug = Names{Handle: "agent", AppSlug: "acme-helper"}

// ownMentions maps comments that mention the bot to the answer that they give.
var ownMentions = map[string]string{
	"@agent keep both":                        "keep both",
	"@AGENT: keep both":                       "keep both",
	"\ufeff  @agent, 2 ":                      "2",
	"@agent - the second":                     "the second",
	"@agent -1":                               "-1",
	"@agent .env":                             ".env",
	"@agent\n- one\n- two":                    "- one\n- two",
	"@agent.":                                 "",
	"@agent @acme-helper go":                  "go",
	"Redis, @agent!":                          "Redis",
	"Redis.\r\n\r\n@agent\r\n":                "Redis.",
	"Fine, @agent, ship it":                   "Fine, @agent, ship it",
	"@agent's plan is fine":                   "@agent's plan is fine",
	"(@agent) yes":                            "(@agent) yes",
	"**@agent** yes":                          "yes",
	"_@agent_ yes":                            "yes",
	"@acme-helper[bot] yes":                   "yes",
	"请@agent继续":                               "请@agent继续",
	"1. tests\n2. @agent docs":                "1. tests\n2. @agent docs",
	"# @agent read this":                      "# @agent read this",
	"| a |\n|---|\n| @agent |":                "| a |\n|---|\n| @agent |",
	"> Tabs?\n> > Or not?\n\n@agent spaces":   "spaces",
	"@agent spaces\n> Tabs?":                  "spaces",
	"<!-- template --> @agent yes":            "yes",
	"@agent yes<!-- or no -->":                "yes",
	"<details>\n@agent yes\n</details>":       "<details>\n@agent yes\n</details>",
	"<code>x</code> @agent yes":               "<code>x</code> @agent yes",
	"<blockquote>Tabs?</blockquote>@agent no": "no",
	"a ` b @agent c":                          "a ` b @agent c",
	"[not a link @agent":                      "[not a link",
	"[log](https://x.test/1),@agent see":      "[log](https://x.test/1),@agent see",
	"@agent run\n```\n> make\n```":            "run\n```\n> make\n```",
	"On reflection I wrote:\n@agent yes":      "On reflection I wrote:\n@agent yes",
	"From: the top\n@agent again":             "From: the top\n@agent again",
	"```\nFrom: a\nDate: b\n```\n@agent":      "```\nFrom: a\nDate: b\n```",

	"@agent 2\r\n\r\nOn Mon, 5 Oct 2026 at 08:00, bot ***@***.***> wrote:\r\n> Which?":                  "2",
	"@agent 2\nOn Mon, 5 Oct 2026 at 08:00, bot ***@***.***> wrote:\n> Which?":                          "2",
	"@agent 2\n\nOn Mon, 5 Oct 2026 at 08:00, bot ***@***.***>\nwrote:\n\n> Which?":                     "2",
	"@agent 2\n\nSent from my iPhone\n\nOn Oct 5, 2026, at 8:00, bot wrote:\n\nWhich?":                  "2",
	"@agent 2\n\nAm 05.10.2026 um 08:00 schrieb bot ***@***.***>:\n> Welche?":                           "2",
	"On Mon, 5 Oct 2026 at 08:00, bot ***@***.***> wrote:\n> Which?\n\n@agent 2":                        "2",
	"@agent 2\n\n________________\nFrom: bot ***@***.***>\nSent: Monday\n\nWhich?":                      "2",
	"@agent 2\n-- \nKim, Platform team":                                                                 "2",
	"@agent 2\n\n—\nReply to this email directly, view it on GitHub, or unsubscribe.\nMessage ID: 1234": "2",
}

var notAddressed = []string{
	"", "Ship it", "the agent is slow",
	"@agents", "@agent-two", "@agent_x", "@agent2", "@agent/team", "@agent.test", "ci@agent", `\@agent`,
	"`@agent`", "``a ` @agent``", "`a\n@agent`", "```\n@agent\n```", "~~~\n@agent", "    @agent", "- a\n\n  ```\n  @agent\n  ```",
	"<code>@agent</code>", "<pre>\n\n@agent\n</pre>", "<a href=x>@agent</a>", `<img alt="@agent">`,
	"> @agent", "  > > @agent", "> a\n@agent", "- > @agent", "<blockquote>\n\n@agent\n\n</blockquote>", "<blockquote>\n\n@agent",
	"[@agent](https://x.test)", "[a](@agent)", "![@agent](a.png)", "[@agent]\n\n[@agent]: https://x.test",
	"https://x.test/@agent", "https://x.test/?to=@agent", "<https://x.test/#@agent>", "x.test/@agent",
	"a <!-- @agent -->", "<!--\n\n@agent\n\n-->", "<!-- open\n\n@agent", "<div><!--\n\n@agent\n\n-->", "[//]: # (@agent)",
	"Later.\n\nFrom: bot\nSent: Monday\nTo: me\n\nWrite @agent to go on.\n/agent resume",
	"Später.\n\n*Von:* bot\n*Gesendet:* Montag\n\n@agent",
	"Later.\n\n-----Original Message-----\n@agent",
	"Later.\n\nOn Mon, 5 Oct 2026 at 08:00, bot ***@***.***> wrote:\n\nWrite @agent to go on.",
	"Try /agent stop", "/agents stop", "/agent/stop", "/ agent", "/acme-helper stop", "- /agent stop",
	"`/agent stop`", "`a\n/agent stop`", "```\n/agent stop\n```", "\t/agent stop", "> /agent stop", "<!--\n/agent stop\n-->",
}

func TestReadFindsMentionsInOwnWords(t *testing.T) {
	for body, text := range ownMentions {
		if diff := cmp.Diff(Message{Mention: true, Text: text}, namesWithSlug.Read(body)); diff != "" {
			t.Errorf("Read(%q) (-want +got):\n%s", body, diff)
		}
	}
}

func TestReadIgnoresWhatIsNotAddressedToTheBot(t *testing.T) {
	for _, body := range notAddressed {
		if diff := cmp.Diff(Message{}, namesWithSlug.Read(body)); diff != "" {
			t.Errorf("Read(%q) (-want +got):\n%s", body, diff)
		}
	}
}

func TestReadFollowsTheHandle(t *testing.T) {
	n := Names{Handle: "Robo"}
	if got := n.Read("@robo hi\n/ROBO stop"); !got.Mention || len(got.Commands) != 1 {
		t.Errorf("own handle gave %+v", got)
	}
	if got := n.Read("@agent hi @ you\n/agent stop\n`@robo`"); got.Mention || len(got.Commands) != 0 {
		t.Errorf("default handle gave %+v", got)
	}
}

func TestReadOfAnOrdinaryCommentAllocatesNothing(t *testing.T) {
	read := func() { namesWithSlug.Read("Thanks @kim, see docs/setup.md for the agent.") }
	if allocs := testing.AllocsPerRun(10, read); allocs != 0 {
		t.Errorf("%v allocations", allocs)
	}
}

// hostileUnits are repeated past every limit of the parser, and in the
// benchmark up to the largest comment that GitHub delivers.
var hostileUnits = []string{
	">", "> ", "- ", "1. ", "[", "[a](", "[a](<", "![[]()", "*a ", "*a_ ", "\\``", "a <!--", "a <?", "<a ", "a<b>", "a\n",
	"\n", "[a]: b\n", "[a]: b '\n", "> a\n\n", "- a\n", "@agent ", "/agent x\n", "On 1:\n", "From:\n", "://", "[a]\n",
}

func hostileBody(unit string, size int) string {
	return "@agent go\n\n" + strings.Repeat(unit, size/len(unit)) + "x"
}

func TestReadSurvivesHostileComments(t *testing.T) {
	for _, unit := range hostileUnits {
		if !namesWithSlug.Read(hostileBody(unit, 16_000)).Mention {
			t.Errorf("%q repeated hid the mention above it", unit)
		}
	}
}

func BenchmarkReadHostile(b *testing.B) {
	for _, unit := range hostileUnits {
		body := hostileBody(unit, 262_000)
		b.Run(unit, func(b *testing.B) {
			for b.Loop() {
				namesWithSlug.Read(body)
			}
		})
	}
}

func FuzzRead(f *testing.F) {
	for body := range ownMentions {
		f.Add(body)
	}
	for _, body := range notAddressed {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		got := namesWithSlug.Read(body)
		if utf8.ValidString(body) && !utf8.ValidString(got.Text) {
			t.Errorf("text %q is cut inside a character", got.Text)
		}
		unix := plainNewlines.Replace(body)
		if diff := cmp.Diff(got, namesWithSlug.Read(strings.ReplaceAll(unix, "\n", "\r\n"))); diff != "" {
			t.Errorf("CRLF changes the result:\n%s", diff)
		}
		if quoted := namesWithSlug.Read("> " + strings.ReplaceAll(unix, "\n", "\n> ")); quoted.Mention || quoted.Commands != nil {
			t.Errorf("a quote of it gives %+v", quoted)
		}
		visibleText(body)
		if ticked := tickedBoxes(body, body); ticked != nil {
			t.Errorf("no edit ticks %v", ticked)
		}
	})
}
