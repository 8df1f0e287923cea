package provider

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Request is what the gateway has to know of a call.
type Request struct {
	Route
	Body    []byte // to be sent on
	Streams bool
	// OffersTools tells an agent's own calls from its program's side calls, such as for a title.
	OffersTools bool
	// Reaches names something in it that has the provider fetch a URL or call a server.
	Reaches string

	textBytes int // of the body, without pictures and the like
}

// Read looks through a request's body, in one pass. It refuses an object that has a name
// twice, since the provider might read the other value.
func (r Route) Read(body []byte) (Request, error) {
	s := scan{Request: Request{Route: r, Body: body, textBytes: len(body)}, json: jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))}
	if s.json.PeekKind() != '{' {
		return Request{}, errors.New("the body must be a JSON object, without compression")
	}
	if err := s.value("", ""); err != nil {
		return Request{}, fmt.Errorf("the body is not valid JSON: %w", err)
	}
	if _, err := s.json.ReadToken(); !errors.Is(err, io.EOF) {
		return Request{}, errors.New("the body goes on after its JSON object")
	}
	if s.background {
		return Request{}, errors.New("a call in the background cannot be counted")
	}
	if searchingModel.MatchString(s.Model) {
		s.reach("the model " + s.Model)
	}
	if r.chat && s.Streams && !s.tellsUsage {
		return s.withUsage()
	}
	return s.Request, nil
}

var (
	// ownTools matches the types of tool that the agent's program carries out itself.
	ownTools       = regexp.MustCompile(`^(|function|custom|namespace|local_shell|apply_patch|tool_search|(bash|text_editor|computer|memory|tool_search_tool)_\w+)$`)
	searchingModel = regexp.MustCompile(`(?i)search|:online|(^|/)(sonar|compound)`)
)

type scan struct {
	Request
	json                   *jsontext.Decoder
	background, tellsUsage bool
}

func (s *scan) reach(what string) { s.Reaches = cmp.Or(s.Reaches, fmt.Sprintf("%.80s", what)) }

// value reads the value of a field. The items of a list count as values of the list's field.
func (s *scan) value(parent, field string) error {
	if s.isFreeForm(field) {
		return s.json.SkipValue()
	}
	start := s.json.InputOffset()
	token, err := s.json.ReadToken()
	switch kind := token.Kind(); {
	case err != nil:
		return err
	case kind == '[':
		for s.json.PeekKind() != ']' {
			if err := s.value(parent, field); err != nil {
				return err
			}
		}
	case kind == '{':
		if err := s.members(parent, field); err != nil {
			return err
		}
	default:
		s.scalar(parent, field, token, int(s.json.InputOffset()-start))
		return nil
	}
	_, err = s.json.ReadToken()
	return err
}

func (s *scan) members(parent, field string) error {
	s.OffersTools = s.OffersTools || field == "tools"
	if what := s.reachingObject(parent, field); what != "" {
		s.reach(what)
	}
	for s.json.PeekKind() != '}' {
		token, err := s.json.ReadToken()
		if err != nil {
			return err
		}
		// Gemini takes both file_data and fileData, and some servers any letter case.
		name := strings.ReplaceAll(strings.ToLower(strings.ToUpper(token.String())), "_", "")
		if s.API == Gemini && field == "tools" && name != "functiondeclarations" {
			s.reach("the tool " + token.String())
		}
		if err := s.value(cmp.Or(field, top), cmp.Or(name, "_")); err != nil {
			return err
		}
	}
	return nil
}

// top is the parent of the body's own fields. No field's name has an underscore.
const top = "_top"

// isFreeForm reports whether a field holds a tool's schema, arguments or result, in which names mean nothing to the provider.
func (s *scan) isFreeForm(field string) bool {
	switch field {
	case "parameters", "arguments", "args", "metadata", "inputexamples":
		return true
	case "input":
		return s.API == Anthropic
	case "response":
		return s.API == Gemini
	}
	return strings.HasSuffix(field, "schema")
}

func (s *scan) reachingObject(parent, field string) string {
	switch parent + "." + field {
	case top + ".mcpservers":
		return "mcp_servers"
	case top + ".websearchoptions", top + ".searchparameters", top + ".plugins", top + ".datasources":
		return "a web search"
	case top + ".prompt":
		return "a stored prompt, which may have tools"
	}
	return ""
}

func (s *scan) scalar(parent, field string, token jsontext.Token, size int) {
	isTrue, isText := token.Kind() == 't', token.Kind() == '"'
	switch {
	case parent == top && field == "stream":
		s.Streams = isTrue
	case parent == top && field == "background":
		s.background = s.background || isTrue
	case parent == "streamoptions" && field == "includeusage":
		s.tellsUsage = isTrue
	case !isText:
	case parent == top && field == "model":
		s.Model = cmp.Or(s.Model, token.String())
	case parent == "tools" && field == "type":
		if !ownTools.MatchString(token.String()) {
			s.reach("the tool " + token.String())
		}
	case field == "data" || field == "encryptedcontent" || strings.HasSuffix(field, "signature"):
		s.textBytes -= size
	case field == "imageurl" || field == "fileurl" || field == "fileuri" || field == "filedata",
		field == "url" && (parent == "source" || strings.HasSuffix(parent, "url")):
		s.textBytes -= size
		// OpenAI's file_data is bare base64, which has no colon.
		if text := token.String(); !strings.HasPrefix(text, "data:") && (field != "filedata" || strings.Contains(text, ":")) {
			s.reach("a file's URL")
		}
	}
}

// withUsage has a stream of Chat Completions end in its usage.
func (r Request) withUsage() (Request, error) {
	var body, options map[string]json.RawMessage
	if err := json.Unmarshal(r.Body, &body); err != nil {
		return r, err
	}
	if json.Unmarshal(body["stream_options"], &options) != nil || options == nil {
		options = map[string]json.RawMessage{}
	}
	options["include_usage"] = json.RawMessage("true")
	body["stream_options"], _ = json.Marshal(options) // valid, since its values are
	r.Body, _ = json.Marshal(body)
	return r, nil
}
