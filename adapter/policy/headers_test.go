package policy_test

import (
	"testing"

	"stepgate/adapter/policy"
)

func TestRedactHeader(t *testing.T) {
	for _, row := range [][3]string{
		{"Authorization", "Bearer hunter2", "Bearer <redacted>"},
		{"Authorization", "Bearer undefined", "Bearer undefined"},
		{"Authorization", "hunter2 and more", "<redacted>"},
		{"Proxy-Authorization", "Basic aHVudGVyMg==", "Basic <redacted>"},
		{"X-Api-Key", "hunter2", "<redacted>"},
		{"X-CSRF-Token", "", ""},
		{"Cookie", "sid=hunter2; theme=a=b;hunter2", "sid=<redacted>; theme=<redacted>;<redacted>"},
		{"Set-Cookie", "a=hunter2; SameSite=Lax\nb=; Max-Age=0", "a=<redacted>; SameSite=Lax\nb=; Max-Age=0"},
		{"Location", "/next?token=hunter2&page=2", "/next?token=<redacted>&page=2"},
		{"Access-Control-Allow-Credentials", "true", "true"},
		{"Content-Type", "text/html; charset=utf-8", "text/html; charset=utf-8"},
	} {
		if got := policy.RedactHeader(row[0], row[1]); got != row[2] {
			t.Errorf("%s: %q gives %q, want %q", row[0], row[1], got, row[2])
		}
	}
}
