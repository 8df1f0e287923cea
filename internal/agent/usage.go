package agent

const (
	// cachedPriceShare is what cached input costs, as a share of the input price.
	cachedPriceShare = 0.1
	maxFigure        = 1e11
)

// Usage counts tokens and money.
type Usage struct {
	// InputTokens leaves out CachedTokens, which were read from the provider's cache.
	InputTokens  int64   `json:"input_tokens"`
	CachedTokens int64   `json:"cached_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"`
}

// Tokens is the input and output that did not come from a cache.
func (u Usage) Tokens() int64 { return u.InputTokens + u.OutputTokens }

func (u Usage) plus(v Usage) Usage {
	return Usage{
		InputTokens:  add(u.InputTokens, v.InputTokens),
		CachedTokens: add(u.CachedTokens, v.CachedTokens),
		OutputTokens: add(u.OutputTokens, v.OutputTokens),
		CostUSD:      add(u.CostUSD, v.CostUSD),
	}
}

// add ignores a negative figure and caps a huge one, so that no output can
// lower a bill or overflow it.
func add[N int64 | float64](sum, figure N) N {
	return sum + min(max(figure, 0), maxFigure)
}

// growth returns how much a program's running total has grown. One that is now
// lower has started again from zero.
func growth[N int64 | float64](before, now N) N {
	if now < before {
		return now
	}
	return now - before
}

// priced fills in the cost from the agent's prices where the program gave none.
func (s Spec) priced(u Usage) Usage {
	if u.CostUSD == 0 {
		input := float64(u.InputTokens) + cachedPriceShare*float64(u.CachedTokens)
		u.CostUSD = (input*s.InputPrice + float64(u.OutputTokens)*s.OutputPrice) / 1e6
	}
	return u
}
