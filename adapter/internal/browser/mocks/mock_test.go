package mocks

import "testing"

func TestPatterns(t *testing.T) {
	const url = "http://localhost:3000/api/orders/7?full=1"
	for pattern, want := range map[string]bool{
		"/api/orders": true, "/api/*": true, "**/orders/7": true, "*/orders/*?full=1": true, "7?full": true, url: true, "*": true,
		"**/api/orders": false, "/api/order.": false, "*.png": false, "/API": false, `\`: false,
	} {
		if got := compile(pattern).MatchString(url); got != want {
			t.Errorf("%q matches: %v", pattern, got)
		}
	}
}
