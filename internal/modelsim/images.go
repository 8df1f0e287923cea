package modelsim

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
)

// maxImageBytes is Anthropic's limit, the lowest of the three. It counts the base64.
const maxImageBytes = 5 << 20

// imagePart matches an image as OpenAI takes it, a data URL, or as Anthropic and Google do, an object.
var imagePart = regexp.MustCompile(`"data:(image/\w+);base64,([^"]*)"|\{[^{}]*"(?:media_type|mimeType)":"image/[^{}]*\}`)

// imagesIn returns a request's images, and a provider's reason to refuse one.
func imagesIn(body []byte) (images [][]byte, refusal error) {
	if !bytes.Contains(body, []byte("image/")) {
		return nil, nil
	}
	for _, match := range imagePart.FindAllSubmatch(body, -1) {
		part := struct {
			MediaType string `json:"media_type"`
			MimeType  string `json:"mimeType"`
			Data      string `json:"data"`
		}{MediaType: string(match[1]), Data: string(match[2])}
		if match[1] == nil && json.Unmarshal(match[0], &part) != nil {
			continue
		}
		data, _ := base64.StdEncoding.DecodeString(part.Data) // what is broken is of no type
		images = append(images, data)
		if stated := cmp.Or(part.MediaType, part.MimeType); http.DetectContentType(data) != stated {
			refusal = fmt.Errorf("could not process image: it does not match the provided media type %s", stated)
		} else if len(part.Data) > maxImageBytes {
			refusal = fmt.Errorf("image exceeds 5 MB maximum: %d bytes > %d bytes", len(part.Data), maxImageBytes)
		}
	}
	return images, refusal
}
