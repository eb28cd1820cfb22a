package adapter

import "stepgate/adapter/internal/access"

// HoldsHome reports whether an absolute folder is the user's home folder or one above it, and so too wide for a project.
func HoldsHome(dir string) bool { return access.HoldsHome(dir) }
