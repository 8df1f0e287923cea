package client

import (
	"context"
	"io"
	"net/http"
	"sync"
)

// InProcess returns a client that calls a handler directly, with no socket.
func InProcess(handler http.Handler, token string) *Client {
	return newClient("http://localhost", token, handlerTransport{handler})
}

type handlerTransport struct{ handler http.Handler }

// RoundTrip returns as soon as the handler has sent its status, so that replies stream.
func (t handlerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	reader, writer := io.Pipe()
	reply := &pipedReply{PipeWriter: writer, header: http.Header{}, begun: make(chan *http.Response, 1)}
	body := &pipedBody{PipeReader: reader, cancel: cancel}
	body.serving.Go(func() {
		t.handler.ServeHTTP(reply, r.WithContext(ctx))
		reply.WriteHeader(http.StatusOK)
		writer.CloseWithError(r.Context().Err())
	})
	response := <-reply.begun
	response.Body = body
	return response, nil
}

// pipedReply is the handler's end of a call.
type pipedReply struct {
	*io.PipeWriter
	header http.Header
	once   sync.Once
	begun  chan *http.Response
}

func (p *pipedReply) Header() http.Header { return p.header }

func (p *pipedReply) WriteHeader(status int) {
	p.once.Do(func() {
		p.begun <- &http.Response{StatusCode: status, Status: http.StatusText(status), Header: p.header.Clone(), ContentLength: -1}
	})
}

func (p *pipedReply) Write(data []byte) (int, error) {
	p.WriteHeader(http.StatusOK)
	return p.PipeWriter.Write(data)
}

// Flush has only the status to send, since a pipe holds nothing back.
func (p *pipedReply) Flush() { p.WriteHeader(http.StatusOK) }

// pipedBody is the caller's end.
type pipedBody struct {
	*io.PipeReader
	cancel  context.CancelFunc
	serving sync.WaitGroup
}

// Close waits for the handler, so that the caller may then close its database.
func (b *pipedBody) Close() error {
	defer b.serving.Wait()
	b.cancel()
	return b.PipeReader.Close()
}
