// Package browsertest drives a real Chromium for tests: $CHROMIUM, or the one on PATH.
package browsertest

import (
	"cmp"
	"context"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// Browser is one tab.
type Browser struct {
	*testing.T
	Tab context.Context
}

// Start starts a browser that ends with the test.
func Start(t *testing.T) Browser {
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
	b := Browser{t, ctx}
	b.Resize(1440, 900)
	return b
}

// Subtest runs a test in the same tab, since starting Chromium is most of the cost.
func (b Browser) Subtest(name string, test func(Browser)) {
	b.Run(name, func(t *testing.T) {
		tab := Browser{t, b.Tab}
		tab.Resize(1440, 900)
		test(tab)
	})
}

// Do does the actions in order.
func (b Browser) Do(actions ...chromedp.Action[chromedp.Void]) {
	b.Helper()
	if err := chromedp.Do(b.Tab, actions...); err != nil {
		b.Fatal(err)
	}
}

// Resize sets the size of the window.
func (b Browser) Resize(width, height int64) {
	b.Helper()
	b.Do(chromedp.EmulateViewport(width, height))
}

// Open loads a page afresh, even if only the fragment of its address differs from the present one's.
func (b Browser) Open(address string) {
	b.Helper()
	b.Do(chromedp.Navigate("about:blank"), chromedp.Navigate(address))
}

// Press types keys.
func (b Browser) Press(keys string) {
	b.Helper()
	b.Do(chromedp.KeyEvent(keys))
}

// Click clicks the first element that a selector finds, with the mouse.
func (b Browser) Click(selector string) {
	b.Helper()
	element := Element(selector)
	b.Expect("("+element+".scrollIntoView({block: 'nearest'}), "+element+".checkVisibility())", "true")
	at, err := chromedp.Run(b.Tab, chromedp.Evaluate[[]float64]("(r => [r.x + r.width / 2, r.y + r.height / 2])("+element+".getClientRects()[0])"))
	if err != nil {
		b.Fatal(err)
	}
	b.Do(chromedp.MouseClickXY(at[0], at[1]))
}

// Element is the JavaScript for the first element that a selector finds.
func Element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// Value returns that of a JavaScript expression, as a string.
func (b Browser) Value(expression string) string {
	b.Helper()
	got, err := b.evaluate(expression)
	if err != nil {
		b.Fatal(err)
	}
	return got
}

func (b Browser) evaluate(expression string) (string, error) {
	return chromedp.Run(b.Tab, chromedp.Evaluate[string]("String("+expression+")"))
}

// Expect waits until a JavaScript expression, as a string, is what is wanted.
func (b Browser) Expect(expression, want string) {
	b.Helper()
	var got string
	var err error
	for deadline := time.Now().Add(15 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if got, err = b.evaluate(expression); err == nil && got == want {
			return
		}
	}
	b.Fatalf("%s is %q (%v), want %q", expression, got, err, want)
}

// ExpectText waits until an element holds a text.
func (b Browser) ExpectText(selector, text string) {
	b.Helper()
	b.Expect("((all, part) => all.includes(part) ? part : all)("+Element(selector)+".textContent, "+strconv.Quote(text)+")", text)
}
