package auth

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// maxTrips bounds a browser's cookies, which a proxy refuses past a few kilobytes.
const maxTrips = 5

// A Trip takes a browser to GitHub and back. Each has a cookie of its own, so that tabs do not undo each other.
type Trip struct {
	Kind string
	Life time.Duration
}

// BeginTrip has the browser keep some values, and returns the state that finds them again.
func (a *Auth) BeginTrip(w http.ResponseWriter, r *http.Request, trip Trip, kept url.Values) (state string) {
	prefix := a.cookieName(trip.Kind + "_")
	earlier := slices.DeleteFunc(r.Cookies(), func(c *http.Cookie) bool { return !strings.HasPrefix(c.Name, prefix) })
	for _, cookie := range earlier[:max(len(earlier)-maxTrips+1, 0)] { // browsers send the oldest first
		a.EndTrip(w, trip, strings.TrimPrefix(cookie.Name, prefix))
	}
	state = rand.Text()
	a.setCookie(w, trip.Kind+"_"+state, kept.Encode(), trip.Life)
	return state
}

// TripValues returns what was kept, if this browser began a trip with this state.
func (a *Auth) TripValues(r *http.Request, trip Trip, state string) (kept url.Values, ours bool) {
	cookie, err := r.Cookie(a.cookieName(trip.Kind + "_" + state))
	if err != nil {
		return nil, false
	}
	kept, err = url.ParseQuery(cookie.Value)
	return kept, err == nil
}

// EndTrip has the browser forget a trip.
func (a *Auth) EndTrip(w http.ResponseWriter, trip Trip, state string) {
	a.clearCookie(w, trip.Kind+"_"+state)
}
