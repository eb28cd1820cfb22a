package realpath

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

func resolve(path string) (string, error) {
	final, err := finalName(path)
	if err != nil {
		// Some drivers, as of RAM disks, know no final names. If the file is missing, this says so too.
		return filepath.EvalSymlinks(path)
	}
	drive := filepath.VolumeName(path)
	driveFinal, err := finalName(drive + `\`)
	if err != nil {
		// We may not open the drive's root.
		driveFinal = ""
	}
	return OnDrive(final, drive, driveFinal), nil
}

// finalName follows links and junctions, and spells out short names such as PROGRA~1.
func finalName(path string) (string, error) {
	// Unlike CreateFile, this also takes folders and long paths.
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	for name := make([]uint16, windows.MAX_PATH); ; {
		length, err := windows.GetFinalPathNameByHandle(windows.Handle(file.Fd()), &name[0], uint32(len(name)), 0)
		if err != nil || int(length) < len(name) {
			return windows.UTF16ToString(name), err
		}
		name = make([]uint16, length+1)
	}
}
