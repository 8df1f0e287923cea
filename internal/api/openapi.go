package api

import (
	_ "embed"
	"fmt"
	"net/http"

	"go.yaml.in/yaml/v3"
)

//go:embed openapi.yaml
var openAPI []byte

func serveOpenAPI(c *call) error {
	var document any
	if err := yaml.Unmarshal(openAPI, &document); err != nil {
		return fmt.Errorf("reading the API's description: %w", err)
	}
	return c.reply(http.StatusOK, document)
}
