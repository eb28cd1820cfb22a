//go:build unix

package shelf

import (
	"errors"
	"os"
)

// privateFile has no name from the start, so nothing is left if stepgate is killed.
func privateFile() (*os.File, error) {
	file, err := os.CreateTemp("", "stepgate-recording-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
