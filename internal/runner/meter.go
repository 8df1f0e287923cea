package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"sync"
	"time"

	"github.com/reprise-bot/reprise/config"
	"github.com/reprise-bot/reprise/internal/agent"
	"github.com/reprise-bot/reprise/internal/bill"
	"github.com/reprise-bot/reprise/internal/clip"
	"github.com/reprise-bot/reprise/internal/provider"
	"github.com/reprise-bot/reprise/internal/retry"
	"github.com/reprise-bot/reprise/resume"
)

const (
	maxModels         = 20 // in a run's account; the rest are booked together
	maxModelNameBytes = 100
	// cachedPriceShare is what cached input costs, as a share of an operator's input price.
	cachedPriceShare = 0.1
)

// meter is the account of one claim's agent. What the gateway counts is the truth. What the agent's
// program reports counts where the gateway has seen no call, or knows no price.
type meter struct {
	x        *execution
	settings config.Agent
	prices   map[string]provider.Price // from the program's own settings

	mu        sync.Mutex
	counted   map[string]resume.Usage // by model
	estimated int                     // calls
	earlier   resume.Usage            // reported for the turns that have ended
	current   resume.Usage
	spent     error             // the limit at which a call was refused
	stopTurn  func(cause error) // told of that
}

func newMeter(x *execution, settings config.Agent) *meter {
	return &meter{x: x, settings: settings, prices: map[string]provider.Price{}, counted: map[string]resume.Usage{}, stopTurn: func(error) {}}
}

// limitError is a limit on money that has been reached.
type limitError struct{ limit, remedy string }

func (e *limitError) Error() string {
	return fmt.Sprintf("the agent was stopped because %s. %s", e.limit, e.remedy)
}

// left returns the dollars that the run may still spend, zero for any amount, or a *limitError.
func (m *meter) left(ctx context.Context) (float64, error) {
	lease := m.x.lease
	var reached limitError
	usd, err := retry.Get(ctx, lease.retries(ctx), func() (usd float64, err error) {
		usd, reached.limit, reached.remedy, err = lease.engine.Allowance(ctx, lease.claimed.TaskID, m.total())
		return usd, err
	})
	if lease.claimed.Aside != nil { // it does not go on by itself, nor by a resume
		reached.remedy = "That has to be raised first."
	}
	if err == nil && reached.limit != "" {
		return 0, &reached
	}
	return usd, err
}

// Limit implements gateway.Meter. Reaching one ends the turn.
func (m *meter) Limit(ctx context.Context) (string, error) {
	_, err := m.left(ctx)
	if _, reached := errors.AsType[*limitError](err); !reached {
		return "", err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.spent == nil {
		m.spent = err
		m.stopTurn(err)
	}
	return err.Error(), nil
}

// Open implements gateway.Meter.
func (m *meter) Open(model string) (count func(provider.Used), done func()) {
	var before resume.Usage
	var booked string
	count = func(used provider.Used) {
		now := m.priced(used.Tokens, used.Model, model) // the provider knows better than the caller which model it bills
		m.change(func() {
			if booked == "" {
				booked = m.nameFor(cmp.Or(model, used.Model))
			}
			m.counted[booked], before = m.counted[booked].Plus(bill.Minus(now, before)), now
			if used.Estimated {
				m.estimated++
			}
		})
	}
	return count, m.x.lease.hurry // other nodes are to know before their next call
}

// nameFor bounds what an agent can put on the bill as a model's name.
func (m *meter) nameFor(model string) string {
	model = cmp.Or(clip.Head(m.x.secrets.Mask(agent.Printable(model)), maxModelNameBytes), bill.Unknown)
	if _, known := m.counted[model]; !known && len(m.counted) >= maxModels {
		return bill.Unknown
	}
	return model
}

func (m *meter) priced(t provider.Tokens, names ...string) resume.Usage {
	price, known := m.price(t, names)
	u := resume.Usage{InputTokens: t.Input + t.CacheWrite + t.CacheWriteHour, CachedTokens: t.CacheRead, OutputTokens: t.Output, CostUSD: price.Cost(t)}
	if !known {
		u.UnpricedTokens = u.InputTokens + u.OutputTokens
	}
	return u
}

// price is the operator's, else the program's own, else the list's, for the first of a model's names that has one.
func (m *meter) price(t provider.Tokens, names []string) (_ provider.Price, known bool) {
	if own := m.settings.Price; own != (config.Price{}) {
		return provider.Price{Input: own.Input, Output: own.Output, CacheRead: cachedPriceShare * own.Input}, true
	}
	for _, name := range names {
		if price, ok := m.prices[name]; ok {
			return price, true
		}
	}
	for _, name := range names {
		if price, ok := provider.ListPrice(name, t, time.Now()); ok {
			return price, true
		}
	}
	return provider.Price{}, false
}

// report takes what the program says that its turn has used so far.
func (m *meter) report(u agent.Usage) {
	usage := recorded(u)
	if price, listed := provider.ListPrice(m.settings.Model, provider.Tokens{}, time.Now()); listed && u.CostUSD == 0 {
		usage.CostUSD, usage.UnpricedTokens = price.Cost(provider.Tokens{Input: u.InputTokens, CacheRead: u.CachedTokens, Output: u.OutputTokens}), 0
	}
	m.change(func() { m.current = usage })
}

// beginTurn has stop called if the gateway refuses a call at a limit.
func (m *meter) beginTurn(stop func(cause error)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.earlier, m.current, m.spent, m.stopTurn = m.earlier.Plus(m.current), resume.Usage{}, nil, stop
}

// refusal returns the limit at which the gateway has refused a call in this turn, or nil.
func (m *meter) refusal() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.spent
}

// seesCalls reports whether the agent's calls pass the gateway.
func (m *meter) seesCalls() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.counted) > 0
}

// change edits the account, and shows it as the run's progress.
func (m *meter) change(edit func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	edit()
	total, byModel := m.sum()
	m.x.journal.update(func(p *resume.Progress) { p.Usage, p.ByModel = total, byModel })
}

func (m *meter) total() resume.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	total, _ := m.sum()
	return total
}

func (m *meter) sum() (total resume.Usage, byModel *map[string]resume.Usage) {
	reported := m.earlier.Plus(m.current)
	if len(m.counted) == 0 {
		return reported, nil
	}
	var counted resume.Usage
	for _, u := range m.counted {
		counted = counted.Plus(u)
	}
	// What the program has priced beyond us is for the tokens that we could not, as far as it knows of them.
	beyond, parts := reported.CostUSD-counted.CostUSD, maps.Clone(m.counted)
	for model, u := range parts {
		if beyond > 0 && u.UnpricedTokens > 0 {
			share := float64(u.UnpricedTokens) / float64(counted.UnpricedTokens)
			u.CostUSD += share * beyond
			u.UnpricedTokens = max(0, u.UnpricedTokens-int64(share*float64(reported.InputTokens+reported.OutputTokens)))
		}
		parts[model], total = u, total.Plus(u)
	}
	return total, &parts
}

// close enters the account in the run's report. No call may be in flight.
func (m *meter) close() {
	m.x.report.Usage = m.total()
	if m.estimated > 0 {
		m.x.report.note(fmt.Sprintf("The provider gave no final usage for %d of the agent's calls, so theirs is estimated.", m.estimated))
	}
}
