package web

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/reprise-bot/reprise/store"
)

// GitHub sends people back only to a callback URL that the App lists, and does
// not say which those are. So the server notes the addresses that set-up
// registered. It also notes where signing in has worked since, but sends nobody
// there, as that is a visitor's word.

func (s *server) registeredName() string { return fmt.Sprint("signin_addresses:", s.GitHub.AppID()) }

func (s *server) provenName(address string) string { return s.registeredName() + ":" + address }

// noteAddress only spares people a detour, so its failure stops nothing.
func (s *server) noteAddress(ctx context.Context, name, value string) {
	if err := s.Store.Update(ctx, func(tx *store.Tx) error { return tx.SetValue(ctx, name, value) }); err != nil {
		s.Log.Warn("noting where GitHub sends people back to", "error", err)
	}
}

// signInAddresses says where a sign-in can end, since its cookie must be set there too.
type signInAddresses struct {
	Here   string // this server, as public_url or else the visitor names it
	Best   string // Here, unless GitHub is known to accept only another
	Unsure bool   // GitHub may refuse Here
}

func (s *server) signInAddresses(v *visit) (signInAddresses, error) {
	here := s.baseURL(v)
	list, listErr := s.Store.Value(v.Context(), s.registeredName())
	proven, provenErr := s.Store.Value(v.Context(), s.provenName(here))
	registered, err := strings.Fields(list), errors.Join(listErr, provenErr)
	// Behind a proxy, only the registered address tells the scheme.
	switch i := slices.IndexFunc(registered, func(address string) bool { return isHostOf(v.Host, address) }); {
	case s.Config.PublicURL != "":
		return signInAddresses{here, here, proven == "" && list != "" && !slices.Contains(registered, here)}, err
	case i >= 0:
		return signInAddresses{registered[i], registered[i], false}, err
	case proven != "" || list == "":
		return signInAddresses{here, here, proven == ""}, err
	default:
		return signInAddresses{here, registered[0], true}, err
	}
}

func isHostOf(host, address string) bool {
	u, err := url.Parse(address)
	return err == nil && strings.EqualFold(u.Host, host)
}
