// Command bench measures Reprise beside Probot, and against itself at a larger
// size. docs/performance.md explains each row.
//
// It needs Linux, Node.js with npm, and PostgreSQL's server programs. All
// traffic stays on loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"
)

// options are the sizes and durations of a run.
type options struct {
	bot         string
	connections int
	issues      int
	rounds      int
	load        time.Duration
	mentions    int
	tasks       int
	timed       int
	files       int
	idle        time.Duration
	sleep       time.Duration
}

// A scenario measures one or more rows of the table.
type scenario struct {
	name    string
	measure func(context.Context, *rig) ([]row, error)
}

func scenarios() []scenario {
	return []scenario{
		{"answer", measureAnswer},
		{"session", measureSession},
		{"comments", measureComments},
		{"stalled", measureStalled},
		{"mention", measureMention},
		{"waiting", measureWaiting},
		{"idle", measureIdle},
		{"calls", measureCalls},
		{"setup", measureSetup},
		{"gateway", measureGateway},
		{"nodes", measureNodes},
	}
}

func main() {
	var (
		opts options
		all  []string
	)
	for _, s := range scenarios() {
		all = append(all, s.name)
	}
	rows := flag.String("rows", strings.Join(all, ","), "what to measure")
	markdown := flag.Bool("markdown", false, "print the table as Markdown")
	flag.StringVar(&opts.bot, "bot", "", "the binary to measure (default: build ./cmd/bot)")
	flag.IntVar(&opts.timed, "answers", 15, "answer: how many are timed with a tree; a third as many without")
	flag.IntVar(&opts.files, "files", 20_000, "answer: files in the smaller repository; the larger has ten times as many")
	flag.IntVar(&opts.connections, "connections", 64, "comments: how many are sent at once")
	flag.IntVar(&opts.issues, "issues", 64, "comments: how many issues they are spread over")
	flag.IntVar(&opts.rounds, "rounds", 3, "comments: turns for each server")
	flag.DurationVar(&opts.load, "load", 4*time.Second, "comments: the length of a turn")
	flag.IntVar(&opts.mentions, "mentions", 40, "mention, waiting: how many are timed")
	flag.IntVar(&opts.tasks, "tasks", 100_000, "waiting: tasks in the larger database; the smaller has a tenth")
	flag.DurationVar(&opts.idle, "idle", 15*time.Second, "idle: how long to watch")
	flag.DurationVar(&opts.sleep, "sleep", 3*time.Second, "nodes: how long each agent sleeps")
	flag.Parse()
	log.SetFlags(0)

	chosen := strings.Fields(strings.ToLower(strings.ReplaceAll(*rows, ",", " ")))
	if err := opts.check(chosen, all); err != nil {
		log.Print(err)
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	measured, err := run(ctx, opts, chosen)
	if len(measured) > 0 {
		printTable(os.Stdout, measured, *markdown)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (o options) check(chosen, all []string) error {
	for _, name := range chosen {
		if !slices.Contains(all, name) {
			return fmt.Errorf("there is no row called %q: choose from %s", name, strings.Join(all, ", "))
		}
	}
	if len(chosen) == 0 || flag.NArg() > 0 {
		return fmt.Errorf("name what to measure with -rows: any of %s", strings.Join(all, ", "))
	}
	if min(o.connections, o.issues, o.rounds, o.mentions, o.timed, o.files) < 1 || min(o.load, o.idle, o.sleep) <= 0 {
		return errors.New("counts and durations must be above zero")
	}
	if least := waitingFactor * (o.mentions + warmUpMentions); o.tasks < least {
		return fmt.Errorf("-tasks must be at least %d for %d mentions", least, o.mentions)
	}
	return nil
}

// run returns the rows that were measured, also after a failure.
func run(ctx context.Context, opts options, chosen []string) (rows []row, err error) {
	tools, err := buildTools(ctx, opts.bot)
	if err != nil {
		return nil, err
	}
	defer tools.remove()
	for _, s := range scenarios() {
		if !slices.Contains(chosen, s.name) {
			continue
		}
		began := time.Now()
		r, err := newRig(opts, tools)
		if err != nil {
			return rows, err
		}
		measured, err := s.measure(ctx, r)
		r.close()
		if err != nil {
			return rows, fmt.Errorf("measuring %s: %w", s.name, err)
		}
		rows = append(rows, measured...)
		log.Printf("measured %s in %s", s.name, time.Since(began).Round(time.Second))
	}
	return rows, nil
}
