package picture

import (
	"bufio"
	"bytes"
	"fmt"
	"image"
	_ "image/gif" // its first frame is shown
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	_ "golang.org/x/image/webp" // GitHub takes it

	"github.com/reprise-bot/reprise/internal/agent"
)

// Limits on one picture.
const (
	maxFileBytes = 10 << 20   // GitHub's own
	maxPixels    = 40_000_000 // more than an 8K screen has
	// What is given to a model: Anthropic's limits for a long conversation, the strictest of the providers'.
	maxSide      = 2000
	maxSentBytes = 3 << 20
)

// unfitError is why a picture can never be shown.
type unfitError string

func (e unfitError) Error() string { return string(e) }

// decoding lets one picture at a time take its hundreds of megabytes.
var decoding sync.Mutex

// fit reads a picture, and returns it as a PNG or JPEG within the limits. It decodes
// even one that needs no change, since a provider refuses a whole session for a damaged one.
func fit(from io.Reader) (agent.Picture, error) {
	data, mediaType, err := readFile(from)
	if err != nil {
		return agent.Picture{}, err
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return agent.Picture{}, unfitError(fmt.Sprintf("it has more than %d million pixels", maxPixels/1_000_000))
	}
	decoding.Lock()
	defer decoding.Unlock()
	var picture image.Image
	if err == nil {
		picture, _, err = image.Decode(bytes.NewReader(data))
	}
	if err != nil || picture.Bounds().Empty() {
		return agent.Picture{}, unfitError("the file is damaged")
	}
	if (mediaType == "image/png" || mediaType == "image/jpeg") && len(data) <= maxSentBytes && max(size.Width, size.Height) <= maxSide {
		return agent.Picture{Type: mediaType, Data: data}, nil
	}
	return encode(scaled(picture))
}

// readFile tells the type from the first bytes, and so spares itself the rest of a video.
func readFile(from io.Reader) (data []byte, mediaType string, err error) {
	file := bufio.NewReader(io.LimitReader(from, maxFileBytes+1))
	head, err := file.Peek(512)
	if err != nil && err != io.EOF { //nolint:errorlint // readers return it bare
		return nil, "", err
	}
	if mediaType = http.DetectContentType(head); !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return nil, "", unfitError("it is not a PNG, JPEG, GIF or WebP picture")
	}
	if data, err = io.ReadAll(file); len(data) > maxFileBytes {
		return nil, "", unfitError(fmt.Sprintf("it is larger than %d MiB", maxFileBytes>>20))
	}
	return data, mediaType, err
}

// scaled puts the picture on white, as a page would, with no side past maxSide.
func scaled(picture image.Image) image.Image {
	from := picture.Bounds()
	factor := min(1, maxSide/float64(max(from.Dx(), from.Dy())))
	to := image.NewRGBA(image.Rect(0, 0, max(1, int(float64(from.Dx())*factor)), max(1, int(float64(from.Dy())*factor))))
	draw.Draw(to, to.Bounds(), image.White, image.Point{}, draw.Src)
	// Scale would need a buffer several times the picture's size.
	matrix := f64.Aff3{factor, 0, -factor * float64(from.Min.X), 0, factor, -factor * float64(from.Min.Y)}
	draw.BiLinear.Transform(to, matrix, picture, from, draw.Over, nil)
	return to
}

// encode prefers PNG, which keeps a screenshot's text sharp.
func encode(picture image.Image) (agent.Picture, error) {
	var data bytes.Buffer
	if err := png.Encode(&data, picture); err != nil || data.Len() <= maxSentBytes {
		return agent.Picture{Type: "image/png", Data: data.Bytes()}, err
	}
	data.Reset()
	err := jpeg.Encode(&data, picture, nil)
	return agent.Picture{Type: "image/jpeg", Data: data.Bytes()}, err
}
