package main

import (
	"bytes"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

const (
	stalledConnections = 900
	stalledBodyBytes   = 1 << 20
)

// measureStalled sends honest deliveries while unsigned bodies hold back their last byte.
func measureStalled(ctx context.Context, r *rig) ([]row, error) {
	p, err := r.addProject("shop")
	if err != nil {
		return nil, err
	}
	comment, hook := r.comment(p, p.OpenIssue(p.maintainer, issueTitle, issueBody), "build "+idPlaceholder())
	s, err := r.addSite(ctx, p, "")
	if err != nil {
		return nil, err
	}
	bot, err := r.serve(ctx, s, s.dir, idleAgent())
	if err != nil {
		return nil, err
	}
	request := fmt.Appendf(nil, "POST /webhook HTTP/1.1\r\nHost: reprise\r\nX-Hub-Signature-256: sha256=%s\r\nContent-Length: %d\r\n\r\n%s",
		strings.Repeat("0", 64), stalledBodyBytes, bytes.Repeat([]byte("x"), stalledBodyBytes-1))
	var senders sync.WaitGroup
	for range stalledConnections {
		conn, err := net.Dial("tcp", bot.address)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(patience))
		senders.Go(func() { _, _ = conn.Write(request) }) // most are cut off
	}
	_, err = r.flood(ctx, bot, []ordinaryComment{{comment.ID, hook}})
	if senders.Wait(); err != nil {
		return nil, err
	}
	used, err := bot.usage()
	return []row{{
		measure: fmt.Sprintf("Peak memory with %d stalled bodies of 1 MiB", stalledConnections),
		value:   fmt.Sprintf("%.0f MB", used.peakMB), target: "at most 256 MB", met: used.peakMB <= 256,
	}}, err
}
