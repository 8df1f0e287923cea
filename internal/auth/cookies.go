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

// SetCookie sets a cookie that scripts cannot read and other sites' forms do not send.
func (a *Auth) SetCookie(w http.ResponseWriter, name, value string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: a.cookieName(name), Value: value, Path: "/", MaxAge: int(life.Seconds()),
		HttpOnly: true, Secure: a.https(), SameSite: http.SameSiteLaxMode,
	})
}

// ClearCookie removes a cookie that [Auth.SetCookie] set.
func (a *Auth) ClearCookie(w http.ResponseWriter, name string) {
	a.SetCookie(w, name, "", -time.Second)
}

// Cookie returns the value of a cookie that [Auth.SetCookie] set, or "".
func (a *Auth) Cookie(r *http.Request, name string) string {
	cookie, err := r.Cookie(a.cookieName(name))
	if err != nil {
		return ""
	}
	return cookie.Value
}
