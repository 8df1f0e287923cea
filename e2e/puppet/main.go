// Command puppet is a custom agent that a test steers. It calls the address in
// its one argument, says what it was given, and then obeys orders.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/oauth2"

	"github.com/reprise-bot/reprise/e2e/puppet/wire"
)

func main() {
	fmt.Fprintln(os.Stderr, "puppet:", run(os.Args[1]))
	os.Exit(3)
}

// run returns only if something goes wrong: a good end is an order to exit.
func run(address string) error {
	hello, err := remember()
	if err != nil {
		return err
	}
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	orders, reports := json.NewDecoder(conn), json.NewEncoder(conn)
	for err = reports.Encode(hello); err == nil; {
		var order wire.Order
		if err = orders.Decode(&order); err == nil {
			err = reports.Encode(obey(order))
		}
	}
	return err
}

// remember adds the prompt to the session's memory, and tells what that held.
func remember() (wire.Hello, error) {
	prompt, err := io.ReadAll(os.Stdin)
	if err != nil {
		return wire.Hello{}, err
	}
	memory := filepath.Join(os.Getenv("REPRISE_STATE_DIR"), "memory")
	earlier, err := os.ReadFile(memory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return wire.Hello{}, err
	}
	dir, err := os.Getwd()
	hello := wire.Hello{Prompt: string(prompt), Earlier: string(earlier), Dir: dir, Env: os.Environ(), Args: os.Args[2:]}
	return hello, errors.Join(err, os.WriteFile(memory, append(earlier, prompt...), 0o600))
}

func obey(order wire.Order) wire.Report {
	switch {
	case order.Shell != "":
		output, err := exec.Command("sh", "-c", order.Shell).CombinedOutput()
		return wire.Report{Output: string(output), Failed: err != nil}
	case order.Ask != nil:
		return reported(call("ask_user", order.Ask))
	case order.ToModel != nil:
		return reported(callModel(order.ToModel))
	case order.Tool != "":
		return reported(call(order.Tool, order.Arguments))
	}
	fmt.Print(order.Print)
	if order.Exit != nil {
		os.Exit(*order.Exit)
	}
	return wire.Report{}
}

func reported(report wire.Report, err error) wire.Report {
	if err != nil {
		return wire.Report{Output: err.Error(), Failed: true}
	}
	return report
}

func call(tool string, arguments any) (wire.Report, error) {
	ctx := context.Background()
	token := oauth2.StaticTokenSource(&oauth2.Token{AccessToken: os.Getenv("REPRISE_RUN_TOKEN")})
	session, err := mcp.NewClient(&mcp.Implementation{Name: "puppet"}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: os.Getenv("REPRISE_MCP_URL"), HTTPClient: oauth2.NewClient(ctx, token),
	}, nil)
	if err != nil {
		return wire.Report{}, err
	}
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: arguments})
	if err != nil {
		return wire.Report{}, err
	}
	report := wire.Report{Failed: result.IsError}
	for _, content := range result.Content {
		if text, ok := content.(*mcp.TextContent); ok {
			report.Output += text.Text
		}
	}
	return report, nil
}

func callModel(body []byte) (wire.Report, error) {
	request, err := http.NewRequest(http.MethodPost, os.Getenv("MODEL_URL")+"/v1/messages", bytes.NewReader(body))
	if err != nil {
		return wire.Report{}, err
	}
	request.Header.Set("X-Api-Key", os.Getenv("MODEL_KEY"))
	began, first := time.Now(), make([]byte, 1)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return wire.Report{}, err
	}
	defer response.Body.Close()
	_, firstErr := io.ReadFull(response.Body, first)
	took := time.Since(began)
	rest, err := io.ReadAll(response.Body)
	return wire.Report{Output: string(first) + string(rest), Failed: response.StatusCode != http.StatusOK, FirstByte: took}, errors.Join(firstErr, err)
}
