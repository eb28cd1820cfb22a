package gateway_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"stepgate/cmd/stepgate/internal/debugtest"
)

// nginxConfig takes the public address and the gateway's URL. Its location is the one in docs/gateway.md.
const nginxConfig = `daemon off;
master_process off;
user root root; # Only root heeds this. Its default names a group that Debian lacks.
pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  server {
    listen %s ssl;
    ssl_certificate cert.pem;
    ssl_certificate_key key.pem;
    location / {
      proxy_pass %s;
      proxy_http_version 1.1;
      proxy_buffering off;
    }
  }
}
`

// TestBehindNginx has testdata/gateway/proxied.mjs reach the gateway only through nginx, which ends TLS.
func TestBehindNginx(t *testing.T) {
	debugtest.NeedUnix(t, "Unix build of nginx")
	nginx, err := exec.LookPath("nginx")
	if err != nil {
		debugtest.Skip(t, "this test needs nginx on PATH")
	}
	address := fmt.Sprintf("127.0.0.1:%d", debugtest.FreePort(t))
	public := "https://" + address
	g := serve(t, "--public-url", public, "--review")

	project := debugtest.Fixture(t, "gateway")
	writeCertificate(t, project)
	project.Write("nginx.conf", fmt.Sprintf(nginxConfig, address, g.url))
	proxy := project.Start(nginx, "-p", project.Dir, "-c", "nginx.conf", "-e", "stderr")
	debugtest.Eventually(t, "nginx listens", func() bool {
		if !proxy.Running() {
			t.Fatalf("nginx has ended: %s", proxy.Stderr())
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})

	project.Env = append(project.Env, "NODE_EXTRA_CA_CERTS="+project.Path("cert.pem"))
	_, key, _ := strings.Cut(g.link, "/#key=")
	script := project.StartNode("proxied.mjs", public+"/mcp", key)
	id := script.WaitOutput(`waiting as (\S+)\n`)
	g.command("clients", "accept", id)
	script.WaitOutput("listening\n")
	g.command("clients", "mode", id, "admin")

	script.WaitOutput("told of new tools\n")
	debugtest.Eventually(t, "the call waits", func() bool { return len(g.state().List("approvals")) == 1 })
	g.command("approvals", "allow", g.state().Str("approvals.0.id"))
	script.WaitOutput("paused\n")

	debugtest.Eventually(t, "the second call waits", func() bool { return len(g.state().List("approvals")) == 1 })
	script.Signal(os.Kill)
	debugtest.Eventually(t, "the hang-up gets through the proxy", func() bool {
		state := g.state()
		return len(state.List("approvals")) == 0 && state.Is("clients.0.connected", false)
	})
}

// writeCertificate writes key.pem, and cert.pem, which it signs for 127.0.0.1.
func writeCertificate(t *testing.T, project *debugtest.Project) {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "test proxy"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour),
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, &key.PublicKey, key)
	must(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	must(t, err)
	project.Write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})))
	project.Write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})))
}
