package console_test

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/dispatch/record"
)

var screenshots = flag.String("screenshots", "", "a folder in which to save a picture of each view")

//go:embed testdata/probe.js
var probe string

// startBrowser starts Chromium, or skips the test if there is none.
func startBrowser(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WSURLReadTimeout(patience), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(release)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(stop)
	require.NoError(t, chromedp.Do(browser))
	return browser
}

// page is a browser tab. An uncaught error or a breach of the content policy in it fails the test.
type page struct {
	t   *testing.T
	ctx context.Context
}

func openPage(browser context.Context, t *testing.T, url string) page {
	tab, closeTab := chromedp.NewContext(browser)
	t.Cleanup(closeTab)
	require.NoError(t, chromedp.Do(tab))
	ctx, cancel := context.WithTimeout(tab, 4*patience)
	t.Cleanup(cancel)
	p := page{t, ctx}
	_, err := chromedp.Call(ctx, cdppage.AddScriptToEvaluateOnNewDocument, cdppage.AddScriptToEvaluateOnNewDocumentParams{Source: probe})
	require.NoError(t, err)
	p.do(chromedp.EmulateViewport(1200, 720), chromedp.Navigate(url))
	t.Cleanup(func() {
		assert.Empty(t, p.evaluate(`window.faults?.join() ?? ""`))
		if t.Failed() {
			t.Log("the page shows:\n" + p.evaluate("document.body.innerText"))
		}
	})
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

// evaluate runs a script and returns its last value, awaited, as text.
func (p page) evaluate(script string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[any](script, chromedp.EvalAwaitPromise))
	assert.NoError(p.t, err)
	return fmt.Sprint(value)
}

// texts returns the text of each element that the selector finds, with | between them.
func (p page) texts(selector string) string {
	return p.evaluate(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((e) => e.textContent).join("|")`, selector))
}

// sees waits until texts matches the regular expression.
func (p page) sees(selector, pattern string) {
	p.t.Helper()
	require.EventuallyWithT(p.t, func(c *assert.CollectT) { assert.Regexp(c, pattern, p.texts(selector), selector) }, patience, 25*time.Millisecond)
}

// shows is sees for texts that are given whole, one for each element.
func (p page) shows(selector string, texts ...string) {
	p.t.Helper()
	p.sees(selector, "^"+regexp.QuoteMeta(strings.Join(texts, "|"))+"$")
}

// aim waits until the last link, button, cell or option with this text or label is where the mouse can reach it, and returns that point.
func (p page) aim(text string) (x, y float64) {
	p.t.Helper()
	script := fmt.Sprintf(`{
		const all = document.querySelectorAll("a, button:enabled:not([aria-disabled=true], [aria-busy]), td, li[role=option], label.check");
		const found = window.aimed = [...all].findLast((e) => (e.textContent === %[1]q || e.ariaLabel === %[1]q) && e.checkVisibility());
		found?.scrollIntoView({ block: "nearest", inline: "nearest" });
		const box = found?.getBoundingClientRect();
		const [x, y] = box ? [box.x + box.width / 2, box.y + box.height / 2] : [0, 0];
		found?.contains(document.elementFromPoint(x, y)) ? x + " " + y : "";
	}`, text)
	require.Eventually(p.t, func() bool {
		_, err := fmt.Sscan(p.evaluate(script), &x, &y)
		return err == nil
	}, patience, 25*time.Millisecond, "nothing to click says %q", text)
	return x, y
}

// mouse performs a gesture on what aim finds, again if that has moved away meanwhile. It returns once the view that a link leads to is shown.
func (p page) mouse(text string, gesture func(x, y float64)) {
	p.t.Helper()
	for missed := true; missed; missed = p.evaluate("window.missed") == "true" {
		gesture(p.aim(text))
	}
	p.holds("routing === 0")
}

func (p page) click(text string) {
	p.t.Helper()
	p.mouse(text, func(x, y float64) { p.do(chromedp.MouseClickXY(x, y)) })
}

// fill replaces the text of a field, or chooses in a list.
func (p page) fill(name, text string) {
	p.t.Helper()
	field := fmt.Sprintf("[name=%q]", name)
	p.holds(fmt.Sprintf(`{
		const field = document.querySelector(%q), text = %s;
		if (field?.options) {
			field.selectedIndex = [...field.options].findIndex((option) => option.text === text);
			field.dispatchEvent(new Event("change"));
		} else if (field) {
			field.focus();
			field.select();
			document.execCommand(text ? "insertText" : "delete", false, text);
		}
		Boolean(field) && field.selectedIndex !== -1;
	}`, field, record.Encode(text)))
}

// value returns the text of a field.
func (p page) value(name string) string {
	return p.evaluate(fmt.Sprintf(`document.querySelector('[name=%q]')?.value`, name))
}

// holds waits until a script gives true.
func (p page) holds(script string) {
	p.t.Helper()
	require.Eventually(p.t, func() bool { return p.evaluate(script) == "true" }, patience, 25*time.Millisecond, script)
}

// press presses a named key. chromedp.KeyEvent would type its character even where the page prevents it.
func (p page) press(key string) {
	p.t.Helper()
	codes := map[string]int64{"Tab": 9, "Enter": 13, "Escape": 27, "ArrowDown": 40}
	down := input.DispatchKeyEventParams{Type: "keyDown", Key: key, WindowsVirtualKeyCode: codes[key]}
	if key == "Enter" {
		down.Text = "\r"
	}
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, down)
	require.NoError(p.t, err)
}

// enter replaces the text of a field and presses Enter.
func (p page) enter(name, text string) {
	p.t.Helper()
	p.fill(name, text)
	p.press("Enter")
}

// look saves a picture of the view, and checks on a phone's screen that the view and each of its errors fit the width.
func (p page) look(name string) {
	p.t.Helper()
	p.picture(name)
	p.do(chromedp.EmulateViewport(390, 800))
	assert.Empty(p.t, p.evaluate(`[document.documentElement, ...document.querySelectorAll("dialog .body")].filter((e) => e.scrollWidth > e.clientWidth)
		.concat([...document.querySelectorAll(".trouble, .fault, .failure, .notice, .controls button, dialog > header button")]
			.filter((e) => e.getBoundingClientRect().right > innerWidth))
		.map((e) => e.tagName + "." + e.className).join()`), "too wide for a phone: "+name)
	p.picture(name + "-phone")
	p.do(chromedp.EmulateViewport(1200, 720))
}

func (p page) picture(name string) {
	if *screenshots == "" {
		return
	}
	image, err := chromedp.Run(p.ctx, chromedp.CaptureScreenshot())
	require.NoError(p.t, err)
	require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), image, 0o600))
}
