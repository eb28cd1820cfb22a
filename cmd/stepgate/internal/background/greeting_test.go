package background

import "testing"

func TestHowAServerMeetsACommand(t *testing.T) {
	server, rebuilt, stricter := Identity{Binary: "1"}, Identity{Binary: "2"}, Identity{Binary: "1", Settings: []string{"STEPGATE_MODE=read-only"}}
	for name, c := range map[string]struct {
		hello greeting
		inUse bool
		want  string
	}{
		"the same":                           {greeting{Identity: server}, false, ready},
		"another build":                      {greeting{Identity: rebuilt}, false, leaving},
		"another build, while in use":        {greeting{Identity: rebuilt}, true, ready},
		"replaced as it started this server": {greeting{Identity: rebuilt, AnyBuild: true}, false, ready},
		"other settings":                     {greeting{Identity: stricter, AnyBuild: true}, false, leaving},
		"other settings, while it is in use": {greeting{Identity: stricter, AnyBuild: true}, true, refused},
	} {
		if got := judge(server, c.hello, c.inUse).Outcome; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
