package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"profsmith/internal/oracle"
)

func needRecord(t *testing.T) {
	t.Helper()
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("record is for Linux on x86-64")
	}
}

// TestWalkthroughs runs the commands of each section of the page. The page
// itself ends each with a check that the compiler used the profile.
func TestWalkthroughs(t *testing.T) {
	needRecord(t)
	t.Parallel()
	block := regexp.MustCompile("(?s)```sh\n(.*?)```")
	for _, section := range strings.Split(oracle.Read(t, "../docs/walkthroughs.md"), "\n## ")[1:] {
		title, _, _ := strings.Cut(section, "\n")
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			script := ""
			for _, match := range block.FindAllStringSubmatch(section, -1) {
				script += match[1]
			}
			mustHave(t, script, "| grep ")

			compiler, _, _ := strings.Cut(strings.ToLower(title), ":")
			installed := strings.Replace(compiler, "clang", "clang-22", 1)
			dir, bin := t.TempDir(), t.TempDir()
			for _, err := range []error{
				os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("../examples")),
				os.Symlink(oracle.Profsmith(t), filepath.Join(bin, "profsmith")),
				os.Symlink(oracle.Tool(t, installed), filepath.Join(bin, compiler)),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			path := "PATH=" + bin + ":" + os.Getenv("PATH")
			oracle.RunIn(t, dir, "env", path, "bash", "-euxo", "pipefail", "-c", script)
		})
	}
}
