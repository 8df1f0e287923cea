package auth

import (
	"net/http"
	"strings"
	"time"
)

func (a *Auth) https() bool { return strings.HasPrefix(a.publicURL, "https:") }

// cookieName adds, where browsers allow it, the prefix that keeps a neighbouring
// host from planting the cookie.
func (a *Auth) cookieName(name string) string {
	if a.https() {
		return "__Host-reprise_" + name
	}
	return "reprise_" + name
}

// setCookie sets a cookie that scripts cannot read and other sites' forms do not send.
func (a *Auth) setCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: a.https(), SameSite: http.SameSiteLaxMode,
	})
}

func (a *Auth) clearCookie(w http.ResponseWriter, name string) {
	a.setCookie(w, name, "", -time.Second)
}
