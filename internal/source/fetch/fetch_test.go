package fetch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/archscan/archscan/internal/source/clientconf"
	"github.com/archscan/archscan/internal/source/fetch/fetchtest"
)

func noise(seed byte) []byte {
	data := make([]byte, 20_000)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func serve(t *testing.T) *fetchtest.Server {
	server := fetchtest.New(func(name string) ([]byte, error) {
		if data, ok := map[string][]byte{"f": noise(1), "f.new": noise(2), "empty": nil}[name]; ok {
			return data, nil
		}
		return nil, fs.ErrNotExist
	})
	t.Cleanup(server.Close)
	return server
}

func quick(env map[string]string) *Client {
	config := clientconf.New(func(name string) string { return env[name] })
	return New(Options{Config: config, Timeout: 500 * time.Millisecond, Backoff: time.Millisecond})
}

func readAll(ctx context.Context, client *Client, address string, head int64) ([]byte, error) {
	file, err := client.Open(ctx, address, head)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(file.Whole())
}

func TestRecovers(t *testing.T) {
	for _, fault := range []string{"ok", "noranges", "nolength", "cut", "cut+noetag", "noranges+cutonce", "nolength+cutonce",
		"stall", "500", "redirect", "redirect+cut"} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			for _, head := range []int64{0, 512} {
				got, err := readAll(t.Context(), quick(nil), serve(t).URL+"/"+fault+"/f", head)
				if err != nil || !bytes.Equal(got, noise(1)) {
					t.Errorf("head %d: %d bytes, %v", head, len(got), err)
				}
			}
		})
	}
}

func TestGivesUpWithTheCause(t *testing.T) {
	for path, want := range map[string]string{
		"down/f": "500 Internal Server Error", "ok/missing": "404", "password/f": "401", "silent/f": "timed out",
		"noranges+cut/f": "connection was cut", "changes/f": "changed", "changes+noetag/f": "changed",
	} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			_, err := readAll(t.Context(), quick(nil), serve(t).URL+"/"+path, 512)
			if err == nil || !strings.Contains(err.Error(), want) || Hint(err) == "" {
				t.Errorf("got %v with hint %q, want %q", err, Hint(err), want)
			}
		})
	}
}

func TestHonoursRetryAfter(t *testing.T) {
	t.Parallel()
	server, start := serve(t), time.Now()
	if _, err := readAll(t.Context(), quick(nil), server.URL+"/429/f", 0); err != nil || time.Since(start) < 2*time.Second {
		t.Errorf("came back after %v with %v", time.Since(start), err)
	}
}

func TestSectionCostsItsOwnBytes(t *testing.T) {
	server := serve(t)
	file, err := quick(nil).Open(t.Context(), server.URL+"/ok/f", 10)
	if err != nil || !file.Ranges || file.Size != 20_000 {
		t.Fatalf("%+v, %v", file, err)
	}
	defer func() { _ = file.Close() }()
	got, err := io.ReadAll(file.Section(t.Context(), 5000, 6000))
	if err != nil || !bytes.Equal(got, noise(1)[5000:6000]) || server.Sent.Load() != 1010 {
		t.Errorf("%d bytes for %d sent, %v", len(got), server.Sent.Load(), err)
	}
}

func TestEmptyFile(t *testing.T) {
	if got, err := readAll(t.Context(), quick(nil), serve(t).URL+"/ok/empty", 512); err != nil || len(got) != 0 {
		t.Errorf("%q, %v", got, err)
	}
}

func TestCancelEndsAWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	time.AfterFunc(10*time.Millisecond, cancel)
	if _, err := readAll(ctx, New(Options{}), serve(t).URL+"/silent/f", 0); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestCredentials(t *testing.T) {
	server, home := serve(t), t.TempDir()
	host := strings.TrimPrefix(server.URL, "http://")
	withPassword := "http://me:" + fetchtest.Secret + "@" + host
	login := []byte("machine 127.0.0.1 login me password " + fetchtest.Secret + "\n")
	if err := os.WriteFile(filepath.Join(home, ".netrc"), login, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		address string
		env     map[string]string
	}{
		{withPassword + "/password+redirect+cut/f", nil},
		{server.URL + "/token/f?token=" + fetchtest.Secret, nil},
		{server.URL + "/password/f", map[string]string{"HOME": home}},
		{server.URL + "/password/f", map[string]string{"PIP_INDEX_URL": withPassword + "/simple"}},
		{server.URL + "/token/f", map[string]string{"CONDA_CHANNELS": server.URL + "/t/" + fetchtest.Secret + "/token"}},
	} {
		if _, err := readAll(t.Context(), quick(test.env), test.address, 0); err != nil {
			t.Errorf("%v: %v", test, err)
		}
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	var seen http.Header
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { seen = r.Header }))
	defer other.Close()
	first := httptest.NewServer(http.RedirectHandler(other.URL, http.StatusFound))
	defer first.Close()
	withPassword := strings.Replace(first.URL, "//", "//me:password@", 1)
	for _, address := range []string{withPassword, first.URL + "/?token=x"} {
		_, err := readAll(t.Context(), quick(map[string]string{"PIP_INDEX_URL": withPassword}), address, 0)
		if err != nil || seen.Get("Authorization")+seen.Get("Referer") != "" {
			t.Errorf("the other server saw %v, %v", seen, err)
		}
	}
}

func TestUsesPipsProxy(t *testing.T) {
	proxy, origin := serve(t), serve(t)
	_, err := readAll(t.Context(), quick(map[string]string{"PIP_PROXY": proxy.URL}), origin.URL+"/ok/f", 0)
	if err != nil || proxy.Requests.Load() != 1 || origin.Requests.Load() != 0 {
		t.Errorf("%d requests by proxy, %d direct, %v", proxy.Requests.Load(), origin.Requests.Load(), err)
	}
}

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:pw@example.org/a.whl?sig=1#sha256=2":           "https://example.org/a.whl",
		"https://me:p@ss@example.org/a.whl":                        "https://example.org/a.whl",
		"https://${USER}:${WORD}@example.org/a.whl":                "https://example.org/a.whl",
		"http://nexus:8081/p.whl?user=me@example.org&token=SECRET": "http://nexus:8081/p.whl",
		"https://example.org/t/tk-1/main/noarch/a.conda":           "https://example.org/main/noarch/a.conda",
		"https://example.org/t/tk-1":                               "https://example.org/",
		"https://example.org/t/a.whl":                              "https://example.org/t/a.whl",
		"https://example.org/@scope/a.whl":                         "https://example.org/@scope/a.whl",
		"oci://example.org:5000/a@sha256:12":                       "oci://example.org:5000/a@sha256:12",
		"file:///home/me@example.org/50%/a.whl":                    "file:///home/me@example.org/50%/a.whl",
		"no (git+https://token@example.org/a.git@v1), so stop.":    "no (git+https://example.org/a.git@v1), so stop.",
		"retries exceeded with url: /simple/a?token=1 (x)":         "retries exceeded with url: /simple/a (x)",
		"example.org/a.whl?token=1":                                "example.org/a.whl",
		"net/http: an address starts with https://":                "net/http: an address starts with https://",
		"wheels/http/a.whl":                                        "wheels/http/a.whl",

		"https://me:p@s/s#w@example.org/a.whl":        Hidden,
		"https://me:12/34@example.org/a.whl":          Hidden,
		"http://john.doe:12/SECRET@example.org/":      Hidden,
		"http://john.doe:12/SECRET/@example.org/":     Hidden,
		"http://john.doe:12?SECRET@example.org/":      Hidden,
		"http:/u:SECRET@example.org/":                 Hidden,
		"http:///u:SECRET@example.org/":               Hidden,
		`HTTPS:\\u:SECRET@example.org/`:               Hidden,
		"https//u:SECRET@example.org/":                Hidden,
		"https://u:SECRET":                            Hidden,
		"see https://u:SEC RET@example.org/a, or not": "see " + Hidden + ", or not",
	} {
		if got := RedactText(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}

func FuzzRedact(f *testing.F) {
	f.Add("12/", "")
	f.Add("a b", "#c")
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "S3CR3T"
		if strings.Contains(before+after, secret) || harmlessAt().MatchString(before+secret+after+"@") {
			t.Skip("such an address parses, and means something else")
		}
		if got := Redact("https://me:" + before + secret + after + "@example.org/a.whl"); strings.Contains(got, secret) {
			t.Error(got)
		}
		RedactText(before + after)
	})
}

func TestServerCannotEchoASecretIntoAnError(t *testing.T) {
	for _, answer := range []string{
		"HTTP/1.1 302 Found\r\nLocation: %%zz%s\r\n\r\n", "HTTP/1.1 302 Found\r\nLocation: http://[::1%s\r\n\r\n",
		"%s\r\n\r\n", "HTTP/1.1 %s\r\n\r\n", "%s 200 OK\r\n\r\n", "HTTP/1.1 200 OK\r\n%s\r\n\r\n", "HTTP/1.1 200 OK\r\n %s\r\n\r\n",
		"HTTP/1.1 200 OK\r\nA: \x01%s\r\n\r\n", "HTTP/1.1 200 OK\r\nContent-Length: %s\r\n\r\n",
		"HTTP/1.1 200 OK\r\nTransfer-Encoding: %s\r\n\r\n",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			connection, _, _ := http.NewResponseController(w).Hijack()
			defer connection.Close()
			fmt.Fprintf(connection, answer, r.RequestURI)
		}))
		_, err := readAll(t.Context(), quick(nil), server.URL+"/t/SECRET/a.whl?SECRET", 0)
		server.Close()
		if err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", answer, err)
		}
	}
}
