package network

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestParseHost(t *testing.T) {
	for text, want := range map[string]string{
		"example.com": "example.com", " Example.COM. ": "example.com", "*.Example.com:8443": "*.example.com:8443", "bücher.example": "xn--bcher-kva.example",
		"10.0.0.1:5432": "10.0.0.1:5432", "[::1]:80": "[::1]:80", "::1": "::1", "[::ffff:10.0.0.1]": "10.0.0.1", "localhost": "localhost",
		"": "", "*": "", "*.": "", "a.*.com": "", "https://example.com": "", "example.com/path": "", "user@example.com": "", "example.com:0": "", "example.com:70000": "",
		"a b": "", "a..b": "", "2130706433": "", "0x7f.1": "", "127.1": "", "fe80::1%eth0": "", "`x`": "", strings.Repeat("a.", 200) + "com": "",
	} {
		if host, err := ParseHost(text); host.String() != want || (err != nil) != (want == "") {
			t.Errorf("ParseHost(%q) = %q, %v; want %q", text, host, err, want)
		}
	}
}

func TestEntriesCoverDestinations(t *testing.T) {
	entries := ParseHosts("a.example", "*.b.example", "c.example:8443")
	for to, want := range map[string]bool{
		"a.example:443": true, "A.example.:22": true, "x.b.example:443": true, "x.y.b.example:80": true, "c.example:8443": true,
		"x.a.example:443": false, "b.example:443": false, "xb.example:443": false, "c.example:443": false, "a.example.evil.example:443": false,
	} {
		if got := ParseHosts(to)[0].In(entries); got != want {
			t.Errorf("%s: covered is %t", to, got)
		}
	}
}

func TestIsPublic(t *testing.T) {
	for want, addresses := range map[bool]string{
		true: "203.0.113.7 172.32.0.1 100.128.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107",
		false: "127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.100.100.200 168.63.129.16 192.0.0.192 198.18.0.1 " +
			"224.0.0.1 255.255.255.255 :: ::1 fe80::1 fec0::1 fd00:ec2::254 ff02::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::a9fe:a9fe 64:ff9b:1::1 2002:7f00:1:: 2001::1",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if IsPublic(netip.MustParseAddr(address)) != want {
				t.Errorf("IsPublic(%s) is %t", address, !want)
			}
		}
	}
}

// Route connects to nothing, and names resolve from a table.
func TestRouteChecksAfterResolving(t *testing.T) {
	table := map[string]string{"public.example": "203.0.113.7", "inner.corp.example": "10.0.0.5", "both.example": "127.0.0.1 203.0.113.7"}
	const refused, unknown = "refused", "unknown"
	for _, c := range []struct{ to, named, proxy, want string }{
		{to: "public.example:443", want: "203.0.113.7"},
		{to: "inner.corp.example:443", want: refused},
		{to: "inner.corp.example:443", named: "*.corp.example", want: refused},
		{to: "inner.corp.example:443", named: "inner.corp.example:8443", want: refused},
		{to: "inner.corp.example:443", named: "inner.corp.example", want: "10.0.0.5"},
		{to: "inner.corp.example:443", named: "10.0.0.5:443", want: "10.0.0.5"},
		{to: "both.example:443", want: "203.0.113.7"},
		{to: "app.localhost:443", want: refused},
		{to: "gone.example:443", want: unknown},
		{to: "gone.example:443", proxy: "proxy.invalid:3128", want: ""},
		{to: "inner.corp.example:443", proxy: "proxy.invalid:3128", want: refused},
		{to: "both.example:443", proxy: "proxy.invalid:3128", want: refused},
	} {
		d := NewDialer([]string{"https_proxy=" + c.proxy})
		d.Lookup = func(_ context.Context, name string) (found []netip.Addr, err error) {
			for address := range strings.FieldsSeq(table[name]) {
				found = append(found, netip.MustParseAddr(address))
			}
			if found == nil {
				err = errors.New("no such host")
			}
			return found, err
		}
		route, err := d.Route(t.Context(), "https", ParseHosts(c.to)[0], ParseHosts(c.named))
		var got []string
		for _, address := range route.addresses {
			got = append(got, address.String())
		}
		if errors.Is(err, ErrPrivate) {
			got = []string{refused}
		} else if err != nil {
			got = []string{unknown}
		}
		if !slices.Equal(got, strings.Fields(c.want)) {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
