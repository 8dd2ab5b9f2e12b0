package page

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"weighbridge/internal/finding"

	"github.com/chromedp/chromedp"
)

// browser drives one tab of a real Chromium: $CHROMIUM, or the one on PATH.
type browser struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) browser {
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium")), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(2 * time.Minute),
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := browser{t, ctx}
	b.do(chromedp.EmulateViewport(1440, 1000))
	return b
}

// run runs a subtest in the same tab, since starting Chromium is most of the cost.
func (b browser) run(name string, test func(browser)) {
	b.Run(name, func(t *testing.T) { test(browser{t, b.ctx}) })
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.ctx, actions...); err != nil {
		b.Fatal(err)
	}
}

// open writes a page, opens it from the disk, and returns its address and size.
func (b browser) open(r *finding.Report, options Options) (address string, size int) {
	b.Helper()
	var page bytes.Buffer
	path := filepath.Join(b.TempDir(), "report.html")
	if err := Write(&page, r, options); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, page.Bytes(), 0o600); err != nil {
		b.Fatal(err)
	}
	b.do(chromedp.Navigate("file://" + path))
	return "file://" + path, page.Len()
}

func (b browser) press(keys string) {
	b.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// expect waits until a JavaScript expression, as a string, is what is wanted.
func (b browser) expect(expression, want string) {
	b.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if got, err = chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")); err == nil && got == want {
			return
		}
	}
	b.Fatalf("%s is %q (%v), want %q", expression, got, err, want)
}

func (b browser) expectChosen(id string) {
	b.Helper()
	b.expect(`document.getElementById("detail").dataset.id`, id)
}

func (b browser) expectText(selector, text string) {
	b.Helper()
	b.expect("document.querySelector(`"+selector+"`).textContent.includes(`"+text+"`)", "true")
}
