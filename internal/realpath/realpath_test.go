package realpath_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"stepgate/internal/realpath"
)

func TestOnDrive(t *testing.T) {
	for _, row := range [][4]string{
		{`\\?\C:\Shop\a.ts`, `c:`, `\\?\C:\`, `C:\Shop\a.ts`},
		{`\\?\C:\`, `c:`, `\\?\C:\`, `C:\`},
		{`\\?\D:\store\a.ts`, `C:`, `\\?\C:\`, `D:\store\a.ts`},
		{`\\?\C:\work\Shop\a.ts`, `s:`, `\\?\C:\work\Shop`, `S:\a.ts`},
		{`\\?\C:\work\Shop`, `S:`, `\\?\C:\work\Shop`, `S:\`},
		{`\\?\C:\work\Shopping\a.ts`, `S:`, `\\?\C:\work\Shop`, `C:\work\Shopping\a.ts`},
		{`\\?\UNC\nas\code\a.ts`, `Z:`, `\\?\UNC\nas\code\`, `Z:\a.ts`},
		{`\\?\UNC\nas\code\a.ts`, `\\NAS\code`, `\\?\UNC\nas\code\`, `\\nas\code\a.ts`},
		{`\\?\C:\a.ts`, `C:`, ``, `C:\a.ts`},
	} {
		if got := realpath.OnDrive(row[0], row[1], row[2]); got != row[3] {
			t.Errorf("%q gave %s", row, got)
		}
	}
}

func TestRespelled(t *testing.T) {
	for _, row := range [][3]string{
		{"/users/a/shop/CART.ts", "/Users/a/Shop/cart.ts", "/Users/a/Shop/cart.ts"},
		{"/caf\u00e9.ts", "/Cafe\u0301.ts", "/Cafe\u0301.ts"},
		{"/shop/node_modules/a/index.js", "/store/3f/9a1c", "/shop/node_modules/a/index.js"},
	} {
		if got := realpath.Respelled(row[0], row[1]); got != row[2] {
			t.Errorf("%q gave %s", row, got)
		}
	}
}

func TestEverySpellingGivesOnePath(t *testing.T) {
	// Under wine, t.TempDir fails the test because it cannot remove its folder.
	dir, err := os.MkdirTemp("", "realpath")
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(dir)
	dir = realpath.OrSame(dir)
	file, link := filepath.Join(dir, "Shop", "Cart.ts"), filepath.Join(dir, "link")
	if err := errors.Join(os.Mkdir(filepath.Dir(file), 0o755), os.WriteFile(file, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	spellings := []string{file, filepath.ToSlash(file), filepath.Join(link, "Cart.ts")}
	switch {
	case os.Getenv("STEPGATE_TEST_WINE") != "":
		// Wine makes no links.
		spellings = spellings[:2]
	case runtime.GOOS == "windows":
		err = exec.Command("cmd", "/c", "mklink", "/j", link, filepath.Dir(file)).Run()
	default:
		err = os.Symlink("Shop", link)
	}
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(strings.ToLower(file)); err == nil {
		spellings = append(spellings, strings.ToLower(file))
	}
	for _, spelling := range spellings {
		if got, err := realpath.Of(spelling); got != file {
			t.Errorf("%s gave %s, %v", spelling, got, err)
		}
	}
	missing := filepath.Join(dir, "missing")
	if _, err := realpath.Of(missing); !errors.Is(err, fs.ErrNotExist) || realpath.OrSame(missing) != missing {
		t.Errorf("a missing file gave %v", err)
	}
}
