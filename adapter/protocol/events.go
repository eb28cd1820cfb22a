package protocol

// Event declares a custom DAP event whose body is Body.
type Event[Body any] struct {
	// Name is the event's name without RequestPrefix.
	Name string
}

// Wire returns the event's name on the wire.
func (e Event[Body]) Wire() string { return RequestPrefix + e.Name }

// Custom events.
var (
	// NoticeEvent tells a client that takes no standard events, because it uses
	// a session through custom requests alone, that another client moved the program.
	NoticeEvent = Event[Notice]{Name: "notice"}
	// HitEvent carries each hit of a client's own logpoints, beside the output
	// event, to a client that set LaunchConfig.HitEvents. It also carries those of a LiveTrace with messages.
	HitEvent = Event[Hit]{Name: "hit"}
	// ArmedEvent says that a LiveTrace's probes are set.
	ArmedEvent = Event[Armed]{Name: "armed"}
)

// Notice is the body of NoticeEvent.
type Notice struct {
	Session string `json:"session"`
	Message string `json:"message"`
}
