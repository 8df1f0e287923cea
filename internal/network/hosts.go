package network

import (
	"errors"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/idna"
)

const maxNameLength = 253

// Host is where a connection goes, or an entry of an allowlist.
type Host struct {
	Name string // in lower-case ASCII, or an address. In an entry, "*." stands for any subdomain.
	Port uint16 // zero, in an entry: any
}

var (
	errNotAHost = errors.New("use host, *.host or host:port, without a scheme or a path")

	// A last label that starts with a digit is an address in disguise, such as 0x7f.1.
	hostName = regexp.MustCompile(`^(\*\.)?([a-z0-9_][a-z0-9_-]*\.)*[a-z_][a-z0-9_-]*$`)
)

// ParseHost reads host, *.host or host:port.
func ParseHost(text string) (h Host, err error) {
	text = strings.TrimSpace(text)
	if name, port, err := net.SplitHostPort(text); err == nil {
		n, err := strconv.ParseUint(port, 10, 16)
		if err != nil || n == 0 {
			return Host{}, errNotAHost
		}
		text, h.Port = name, uint16(n)
	}
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil && address.Zone() == "" {
		h.Name = address.Unmap().String()
		return h, nil
	}
	if len(text) > maxNameLength {
		return Host{}, errNotAHost
	}
	if h.Name, err = idna.ToASCII(strings.ToLower(strings.TrimSuffix(text, "."))); err != nil || !hostName.MatchString(h.Name) {
		return Host{}, errNotAHost
	}
	return h, nil
}

// ParseHosts reads a list that has been checked before, and passes over what is no host.
func ParseHosts(texts ...string) (hosts []Host) {
	for _, text := range texts {
		if host, err := ParseHost(text); err == nil {
			hosts = append(hosts, host)
		}
	}
	return hosts
}

// String undoes [ParseHost].
func (h Host) String() string {
	if h.Port == 0 {
		return h.Name
	}
	return net.JoinHostPort(h.Name, strconv.Itoa(int(h.Port)))
}

// Entry is how people would list a destination: without the web's usual ports.
func (h Host) Entry() Host {
	if h.Port == 80 || h.Port == 443 {
		h.Port = 0
	}
	return h
}

// IsPattern reports whether an entry stands for subdomains.
func (h Host) IsPattern() bool { return strings.HasPrefix(h.Name, "*.") }

// In reports whether one of the entries covers the destination.
func (h Host) In(entries []Host) bool {
	return slices.ContainsFunc(entries, func(e Host) bool {
		return (e.Port == 0 || e.Port == h.Port) && (e.Name == h.Name || e.IsPattern() && strings.HasSuffix(h.Name, e.Name[1:]))
	})
}

// IsLocal reports whether the name alone shows that a host is not a public one.
func (h Host) IsLocal() bool {
	if address, err := netip.ParseAddr(h.Name); err == nil {
		return !IsPublic(address)
	}
	return h.under("localhost")
}

func (h Host) under(domain string) bool { return strings.HasSuffix("."+h.Name, "."+domain) }

var (
	// notPublic is what the standard library takes for global, and yet leads to no public host.
	notPublic = prefixes(
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"168.63.129.16/32",       // Azure's own services
		"2001::/32", "2002::/16", // Teredo and 6to4, which wrap an IPv4 address
	)
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

func prefixes(texts ...string) (list []netip.Prefix) {
	for _, text := range texts {
		list = append(list, netip.MustParsePrefix(text))
	}
	return list
}

// IsPublic reports whether an address is on the internet: not private, loopback, link-local or the like.
func IsPublic(address netip.Addr) bool {
	if address = address.Unmap(); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || globalIPv6.Contains(address)) &&
		!slices.ContainsFunc(notPublic, func(p netip.Prefix) bool { return p.Contains(address) })
}

// mayDial reports whether a destination may be reached at one of its addresses. One that is not public
// takes an entry of the operator's for that very name or address: whoever owns a subdomain can point it anywhere.
func mayDial(to Host, address netip.Addr, named []Host) bool {
	exact := slices.DeleteFunc(slices.Clone(named), Host.IsPattern)
	return IsPublic(address) || to.In(exact) || Host{address.Unmap().String(), to.Port}.In(exact)
}

// LoopbackPorts returns the entries that name one port of the server's own loopback.
func LoopbackPorts(entries []Host) []Host {
	return slices.DeleteFunc(slices.Clone(entries), func(h Host) bool {
		address, err := netip.ParseAddr(h.Name)
		return h.Port == 0 || h.Name != "localhost" && (err != nil || !address.IsLoopback() || !address.Is4())
	})
}
