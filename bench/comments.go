package main

import (
	"bufio"
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/reprise-bot/reprise/internal/githubsim"
	"github.com/reprise-bot/reprise/store"
)

const warmUp = 2 * time.Second // lets Node.js compile its hot code

// An ordinaryComment is the model for the load on one issue.
type ordinaryComment struct {
	id   int64
	hook *githubsim.Webhook
}

// A turn is what one fresh server did under load.
type turn struct {
	acknowledged int64 // with the warm-up, which the other figures leave out

	perSecond, cpuMicros, peakMB, ownMB float64
}

func measureComments(ctx context.Context, r *rig) ([]row, error) {
	p, err := r.addProject("shop")
	if err != nil {
		return nil, err
	}
	var models []ordinaryComment
	for range r.issues {
		text := "I see this too, on build " + idPlaceholder() + ". It began after the last upgrade, and clearing the cache does not help."
		comment, hook := r.comment(p, p.OpenIssue(p.maintainer, issueTitle, issueBody), text)
		models = append(models, ordinaryComment{comment.ID, hook})
	}
	var ours, theirs []turn
	for range r.rounds {
		our, err := r.repriseTurn(ctx, p, models)
		if err != nil {
			return nil, fmt.Errorf("loading Reprise: %w", err)
		}
		their, err := r.probotTurn(ctx, models)
		if err != nil {
			return nil, fmt.Errorf("loading Probot: %w", err)
		}
		ours, theirs = append(ours, our), append(theirs, their)
	}
	our, their := medianTurn(ours), medianTurn(theirs)
	return []row{
		compare(fmt.Sprintf("Comments stored and acknowledged, %d connections", r.connections), "%.0f/s", our.perSecond, their.perSecond, "Probot", target{least: 1.5}),
		compare("CPU time for each", "%.0f µs", our.cpuMicros, their.cpuMicros, "Probot", target{}),
		compare("Peak memory under that load", "%.0f MB", our.peakMB, their.peakMB, "Probot", target{most: 0.5}),
		compare("Memory at its end, without program files", "%.0f MB", our.ownMB, their.ownMB, "Probot", target{}),
	}, nil
}

func medianTurn(turns []turn) turn {
	var rate, cpu, peak, own []float64
	for _, t := range turns {
		rate, cpu = append(rate, t.perSecond), append(cpu, t.cpuMicros)
		peak, own = append(peak, t.peakMB), append(own, t.ownMB)
	}
	return turn{perSecond: median(rate), cpuMicros: median(cpu), peakMB: median(peak), ownMB: median(own)}
}

func (r *rig) probotTurn(ctx context.Context, models []ordinaryComment) (turn, error) {
	probot, err := r.probot(ctx, nil)
	if err != nil {
		return turn{}, err
	}
	defer probot.stop(os.Kill)
	return r.flood(ctx, probot, models)
}

// repriseTurn kills the server at its last answer, and then counts what it kept.
func (r *rig) repriseTurn(ctx context.Context, p project, models []ordinaryComment) (turn, error) {
	s, err := r.addSite(ctx, p, "")
	if err != nil {
		return turn{}, err
	}
	bot, err := r.serve(ctx, s, s.dir, idleAgent())
	if err != nil {
		return turn{}, err
	}
	t, err := r.flood(ctx, bot, models)
	bot.stop(os.Kill)
	if err != nil {
		return t, err
	}
	stored, err := s.countComments(ctx, int(min(int64(len(models)), t.acknowledged)))
	if err != nil {
		return t, fmt.Errorf("counting stored comments: %w", err)
	}
	backlog, err := s.store.Backlog(ctx)
	if err == nil && (stored != t.acknowledged || backlog != store.Backlog{}) {
		err = fmt.Errorf("%d comments were acknowledged and %d stored, leaving the backlog %+v", t.acknowledged, stored, backlog)
	}
	return t, err
}

func (s *site) countComments(ctx context.Context, issues int) (count int64, err error) {
	for number := 1; number <= issues; number++ {
		task, err := s.store.TaskByNumber(ctx, s.boardID(), number)
		if err != nil {
			return 0, err
		}
		record, err := s.store.Record(ctx, task.ID, 0, task.Seq, math.MaxInt32)
		if err != nil {
			return 0, err
		}
		count += int64(len(record))
	}
	return count, nil
}

// flood sends comments on every connection, each as soon as the last is answered.
func (r *rig) flood(ctx context.Context, s *server, models []ordinaryComment) (turn, error) {
	var sent, acknowledged atomic.Int64
	senders, ctx := errgroup.WithContext(ctx)
	sending, stop := context.WithCancel(ctx)
	defer stop()
	for range r.connections {
		templates := make([]*template, len(models))
		for i, model := range models {
			templates[i] = newTemplate(model.hook, model.id, r.github.App.WebhookSecret)
		}
		senders.Go(func() error {
			return converse(sending, s.address, &acknowledged, func() []byte {
				n := sent.Add(1) - 1
				return templates[n%int64(len(templates))].delivery(n)
			})
		})
	}
	var t turn
	senders.Go(func() error {
		defer stop()
		if err := pause(ctx, warmUp); err != nil {
			return err
		}
		earlier := acknowledged.Load()
		used, elapsed, err := s.watch(ctx, r.load)
		count := float64(acknowledged.Load() - earlier)
		t = turn{perSecond: count / elapsed.Seconds(), cpuMicros: float64(used.cpu.Microseconds()) / count, peakMB: used.peakMB, ownMB: used.ownMB}
		return err
	})
	err := senders.Wait()
	t.acknowledged = acknowledged.Load()
	return t, s.explain(err)
}

// converse sends requests on one connection until ctx ends. It writes them
// itself, since net/http's client would take much of the CPU being measured.
func converse(ctx context.Context, address string, acknowledged *atomic.Int64, next func() []byte) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now().Add(patience)) })()
	for answers := bufio.NewReader(conn); ctx.Err() == nil; acknowledged.Add(1) {
		if _, err := conn.Write(next()); err != nil {
			return err
		}
		response, err := http.ReadResponse(answers, nil)
		if err != nil {
			return err
		}
		err = accepted(response)
		_ = response.Body.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
