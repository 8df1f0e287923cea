package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptedAgent keeps its prompts as its session, and then does what $WORK/turn.sh says.
const scriptedAgent = `cat >>"$REPRISE_STATE_DIR/memory"; . "$0/turn.sh"`

// Each script starts in src/shop, a clone of origin.git, on a machine that has
// no settings. $SERVER and $TOKEN lead to a server with the board "work" for
// that repository. Beside the usual commands it has:
//
//	server ARGS...       run bot as the operator
//	worked TITLE COLUMN  add and start a task, and wait for it to reach the column
//	await TASK COLUMN
//	stop-server
func TestLaptopScripts(t *testing.T) {
	t.Parallel()
	server := func(ts *testscript.TestScript) *node { return ts.Value("server").(*node) }
	testscript.Run(t, testscript.Params{
		Dir: "testdata/laptop", Setup: setUpLaptop, RequireExplicitExec: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"server": func(ts *testscript.TestScript, _ bool, args []string) {
				_, err := ts.Stdout().Write([]byte(server(ts).bot(args...)))
				ts.Check(err)
			},
			"worked": func(ts *testscript.TestScript, _ bool, args []string) {
				var task struct{ Name string }
				ts.Check(json.Unmarshal([]byte(server(ts).bot("add", args[0], "--board", "work", "--json")), &task))
				server(ts).bot("start", task.Name)
				server(ts).awaitColumn(task.Name, args[1])
			},
			"await":       func(ts *testscript.TestScript, _ bool, args []string) { server(ts).awaitColumn(args[0], args[1]) },
			"stop-server": func(ts *testscript.TestScript, _ bool, _ []string) { server(ts).stop() },
		},
	})
}

func setUpLaptop(env *testscript.Env) error {
	t := env.T().(testing.TB)
	n := newNode(t, settings{
		"default_agent": "scripted", "agents.scripted.start": []string{"sh", "-c", scriptedAgent, env.WorkDir},
		"board_defaults.resume_mode": "auto",
	})
	n.start()
	env.Values["server"] = n
	env.Vars = append(env.Vars, gitIdentity()...)
	env.Vars = append(env.Vars, n.race)
	env.Setenv("PATH", filepath.Dir(botPath)+string(os.PathListSeparator)+env.Getenv("PATH"))
	env.Setenv("HOME", filepath.Join(env.WorkDir, "home"))
	env.Setenv("SERVER", n.url)
	env.Setenv("TOKEN", adminToken)

	prepare := exec.Command("sh", "-ec", `mkdir -p home
		test -e turn.sh || echo 'echo draft >login.txt; exit 1' >turn.sh
		git init -q --bare -b main origin.git; git init -q -b main src/shop; cd src/shop
		git remote add origin "$WORK/origin.git"; echo Shop >README.md; git add .; git commit -qm Start; git push -qu origin main`)
	prepare.Dir, prepare.Env = env.WorkDir, env.Vars
	if output, err := prepare.CombinedOutput(); err != nil {
		t.Fatalf("making the clone: %v\n%s", err, output)
	}
	n.bot("board", "create", "work", "--repo", filepath.Join(env.WorkDir, "origin.git"))
	env.Cd = filepath.Join(env.WorkDir, "src", "shop")
	return nil
}

func gitIdentity() []string {
	return []string{
		"GIT_CONFIG_NOSYSTEM=1", "GIT_AUTHOR_NAME=Person", "GIT_AUTHOR_EMAIL=person@example.com",
		"GIT_COMMITTER_NAME=Person", "GIT_COMMITTER_EMAIL=person@example.com",
	}
}
