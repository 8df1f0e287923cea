package app

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reprise-bot/reprise/config"
)

func TestStalledBodiesAreCutOffAndHonestOnesGetIn(t *testing.T) {
	const budget, secret = 1 << 20, "made-up secret"
	for _, size := range []int{budget / 16, budget / 2} {
		t.Run(fmt.Sprint(size), func(t *testing.T) {
			cfg := config.Default()
			cfg.DataDir, cfg.GitHub.WebhookSecret = t.TempDir(), secret
			a := openApp(t, cfg)
			a.bodies = newBodyBudget(budget)
			server := httptest.NewServer(a.Handler())
			t.Cleanup(server.Close)

			// send holds back the body's last bytes, and returns at once.
			send := func(body, key string, heldBack int, status chan<- int) {
				conn, err := net.Dial("tcp", server.Listener.Addr().String())
				if err != nil {
					t.Fatal(err)
				}
				t.Cleanup(func() { conn.Close() })
				mac := hmac.New(sha256.New, []byte(key))
				mac.Write([]byte(body))
				go fmt.Fprintf(conn, "POST /webhook HTTP/1.1\r\nHost: reprise\r\nX-GitHub-Event: ping\r\nX-Hub-Signature-256: sha256=%x\r\nContent-Length: %d\r\n\r\n%s",
					mac.Sum(nil), len(body), body[:len(body)-heldBack])
				go func() {
					code := 0 // the connection was reset
					if response, err := http.ReadResponse(bufio.NewReader(conn), nil); err == nil {
						code = response.StatusCode
						response.Body.Close()
					}
					status <- code
				}()
			}
			next := func(status <-chan int) int {
				select {
				case code := <-status:
					return code
				case <-time.After(time.Minute):
					t.Fatal("no answer came")
					return 0
				}
			}

			fit := budget / size
			stalled := make(chan int, 4*fit)
			for range 4 * fit {
				send(strings.Repeat("x", size), "wrong", 1, stalled)
			}
			for range 3 * fit {
				if code := next(stalled); code != http.StatusServiceUnavailable && code != 0 {
					t.Errorf("a stalled body got %d", code)
				}
			}
			honest := make(chan int, 1)
			send(`{"zen":"`+strings.Repeat("x", 10_000)+`"}`, secret, 0, honest)
			if code := next(honest); code != http.StatusAccepted {
				t.Errorf("an honest delivery got %d", code)
			}
		})
	}
}

func TestRoomIsNotReusedUntilItsHandlerHasLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget := newBodyBudget(100)
		read := func(size int) *meteredBody {
			body := budget.meter(httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(strings.Repeat("x", 1000))))
			_, _ = body.Read(make([]byte, size))
			return body
		}
		stalled := read(90)
		time.Sleep(time.Second)
		admitted := make(chan *meteredBody, 1)
		go func() { admitted <- read(20) }()
		if synctest.Wait(); len(admitted) > 0 {
			t.Error("a body was read on while the one that was cut off still held its memory")
		}
		if !stalled.release() || (<-admitted).release() {
			t.Error("the wrong body was cut off")
		}
	})
}
