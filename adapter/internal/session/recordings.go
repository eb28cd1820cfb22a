package session

import "stepgate/adapter/internal/recording/recall"

// Recording opens one by its id or its file, or for "" the newest that the caller may see.
func (c Caller) Recording(name string) (recall.Run, error) {
	item, err := c.Registry.Recordings.Find(name, c.Grant.Sees, c.Grant.OpenFile)
	if err != nil {
		return recall.Run{}, err
	}
	opened, err := item.Open()
	return recall.Run{Recording: opened, Name: item.ID}, err
}
