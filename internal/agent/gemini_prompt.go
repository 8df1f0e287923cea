package agent

import (
	"crypto/rand"
	"os"
	"strings"
)

const geminiCommands = ".gemini/commands"

// asCommand returns the prompt as the argument of a custom command, which attaches the pictures.
//
// Given a plain prompt, Gemini attaches every file and folder that follows an @, and
// respaces the text around each. No setting stops that, but a command's argument is left
// as it is. The name is random so that no command of the repository's can displace it.
func (gemini) asCommand(t *turn) (string, error) {
	pictures, err := t.keepPictures()
	if err != nil {
		return "", err
	}
	// A resumed session forgets a message that begins with the command's slash.
	template := "A message from Reprise follows."
	for _, picture := range pictures {
		template += "@{" + picture + "}"
	}
	name := "reprise-" + strings.ToLower(rand.Text()[:10])
	return "/" + name + "\n" + t.req.Prompt, t.w.inHome(func(home *os.Root) error {
		if err := home.RemoveAll(geminiCommands); err != nil {
			return err
		}
		return replaceFile(home, geminiCommands+"/"+name+".toml", strings.NewReader("prompt = "+tomlString(template)+"\n"), 0o600)
	})
}
