package agent

import (
	"bytes"
	"encoding/json"
)

// jsonObject serves to edit a program's own JSON, keeping the fields that we do not know.
type jsonObject map[string]json.RawMessage

// withList returns object with the list in field changed by edit, or as it is if it has no such list.
func withList(object json.RawMessage, field string, edit func(json.RawMessage) json.RawMessage) json.RawMessage {
	return withField(object, field, func(list json.RawMessage) json.RawMessage {
		var items, kept []json.RawMessage
		if json.Unmarshal(list, &items) != nil || len(items) == 0 {
			return list
		}
		for _, item := range items {
			if item = edit(item); item != nil {
				kept = append(kept, item)
			}
		}
		list, _ = json.Marshal(kept) // valid, since its items are
		return list
	})
}

// withField returns object with one field changed by edit, or deleted if that returns nil.
func withField(object json.RawMessage, field string, edit func(json.RawMessage) json.RawMessage) json.RawMessage {
	var fields jsonObject
	if json.Unmarshal(object, &fields) != nil || fields[field] == nil {
		return object
	}
	if fields[field] = edit(fields[field]); fields[field] == nil {
		delete(fields, field)
	}
	object, _ = json.Marshal(fields)
	return object
}

// setField sets a nested field of a JSON object, which may be empty.
func setField(object, value json.RawMessage, path ...string) (json.RawMessage, error) {
	if len(path) == 0 {
		return value, nil
	}
	var fields jsonObject
	if len(bytes.TrimSpace(object)) > 0 {
		if err := json.Unmarshal(object, &fields); err != nil {
			return nil, err
		}
	}
	if fields == nil {
		fields = jsonObject{}
	}
	var err error
	if fields[path[0]], err = setField(fields[path[0]], value, path[1:]...); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}
