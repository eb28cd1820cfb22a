package tools

import (
	"context"

	"stepgate/adapter/internal/dispatch"
	"stepgate/adapter/internal/recording/recall"
	"stepgate/adapter/protocol"
)

// terminalRecallBytes is the room in an answer that is printed for a person.
const terminalRecallBytes = 16_000

func askRecording(_ context.Context, r *dispatch.Request, args protocol.RecallArgs) (protocol.Recalled, error) {
	run, err := r.Recording(args.Recording)
	if err != nil {
		return protocol.Recalled{}, err
	}
	room := recall.AnswerBytes
	if r.Registry.Options.Terminal != nil {
		room = terminalRecallBytes
	}
	return recall.Ask(run, args, room, r.Recording)
}
