package console_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/test/brokertest"
)

func (s suite) overview(t *testing.T) {
	for i := range 26 {
		s.send(t, adminKey, http.MethodPut, fmt.Sprintf("/tenants/a%02d", i), "entities: {}")
		t.Cleanup(func() { s.Request(t, http.MethodDelete, fmt.Sprintf("/tenants/a%02d", i), adminKey, "") })
	}
	p := s.open(t, adminKey)
	p.sees("tbody tr:first-child", "^shop1 failing follower")
	p.sees(".empty", `^\d more, all healthy`)
	assert.Equal(t, s.URL+"/console#/", p.evaluate("location.href"))
	assert.Eventually(t, func() bool {
		s.read(t, "order", "id=1")
		return regexp.MustCompile(`[1-9][\d.K]*succeeded.*\dp50.*\dp99`).MatchString(p.texts(".legend li"))
	}, patience, 50*time.Millisecond)
	p.look("overview")

	// Of 100 calls in two seconds, 50 took under 10 ms and the others under 20 ms.
	assert.JSONEq(t, `{"at":2000,"rate":{"succeeded":45,"refused":0,"failed":5},"latency":{"p50":10,"p99":19.8},"lag":{"total":7,"index":7}}`,
		p.evaluate(`import("/console/metrics.js").then(({ parseScrape, between }) => {
			const scrape = (n, at) => ({ ...parseScrape([
				'calls_total{operation="read",status="200"} ' + 60 * n, 'calls_total{operation="create",status="201"} ' + 30 * n,
				'calls_total{operation="read",status="503"} ' + 10 * n, 'lag{kind="index"} 7',
				'call_seconds_bucket{operation="read",le="0.01"} ' + 50 * n, 'call_seconds_bucket{operation="read",le="0.02"} ' + 100 * n,
				'call_seconds_bucket{operation="read",le="+Inf"} ' + 100 * n,
			].map((line) => "storage_broker_" + line).join("\n")), at });
			return JSON.stringify(between(scrape(1, 0), scrape(2, 2000)), (_, v) => typeof v === "number" ? +v.toFixed(6) : v);
		})`))
}

func (s suite) steering(t *testing.T) {
	const billing = "tr:has([aria-label*=billing])"
	p := s.open(t, adminKey, "shop")
	p.sees(billing, "failing.*answered 502")
	p.look("status")
	p.do(chromedp.EmulateViewport(390, 800, chromedp.EmulateMobile))
	p.holds(`document.querySelector(".trouble:not(:empty)").getBoundingClientRect().bottom < innerHeight`)
	p.click("Pause webhook:billing of order")
	p.shows(billing+" :is(.badge, button)", "paused", "Resume", "Rewind")
	p.click("Resume webhook:billing of order")
	p.click("Skip webhook:billing of order")
	p.sees(".trouble", "skipped by an operator")
	p.shows(billing+" .badge", "up to date")
	calls := s.billed.Load()
	p.click("Rewind webhook:billing of order")
	assert.Eventually(t, func() bool { return s.billed.Load() > calls }, patience, 25*time.Millisecond)
	assert.Equal(t, "2", p.evaluate("questions.length"))

	p.do(chromedp.EmulateViewport(1200, 720))
	p.click("Audit")
	p.sees("tbody tr:nth-child(-n+5)", "adminadminentity.steerorder")
	p.look("audit")
	p.enter("query", "operation=entity.steer&count()")
	p.shows("main .listing", "4")
}

// findings shows a status that one broker alone does not readily give.
func (s suite) findings(t *testing.T) {
	at := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	status := dispatch.TenantStatus{
		Entities: map[string]dispatch.EntityStatus{"order": {
			Conflicts: []dispatch.Conflict{{Key: "17", Version: 4, Site: "west", At: at}},
			Alarms:    []dispatch.Alarm{{Follower: "topic:feed", At: at, Reason: "its topic lost 3 events"}},
		}},
		Problems: []string{"no process has the role notifier"},
		Erasures: []dispatch.Erasure{
			{Entity: "order", Key: markup, At: at, Places: []dispatch.Place{{Kind: dispatch.InIndex}, {Kind: dispatch.InTopic, Name: "orders", Until: at.AddDate(0, 1, 0)}}},
			{Entity: "customer", Fields: []string{"taxId"}, At: at, Places: []dispatch.Place{{Kind: dispatch.InBackup, Name: "old.tar.gz", Forever: true}}},
		},
		MoreErasures: 3,
	}
	p := s.open(t, adminKey)
	p.evaluate(fmt.Sprintf(`{
		const send = fetch;
		window.fetch = async (path, init) => (path === "/tenants/shop/status" ? Response.json(%s) : send(path, init));
	}`, record.Encode(status)))
	p.evaluate(`location.hash = "#/tenants/shop"`)
	p.shows(".trouble", "no process has the role notifier", "its topic lost 3 events")
	p.sees(".erasures", "and 3 more.*"+regexp.QuoteMeta(markup)+"index: being cleanedtopic orders: until .*2026.*plaintext of taxIdbackup old.tar.gz: until an operator")
	p.sees(".status tr", "17.*2026.*west4")
	p.look("findings")
	p.click("Overview")
	p.sees("tbody tr:first-child", "^shop1 alarm1 problem1 conflict5 pending erasures")
}

func (s suite) keys(t *testing.T) {
	keys := func() []dispatch.Key {
		return brokertest.As[struct{ Data []dispatch.Key }](t, s.send(t, adminKey, http.MethodGet, "/tenants/shop/keys", "")).Data
	}
	assert.Contains(t, s.send(t, adminKey, http.MethodPost, "/tenants/shop/keys", `{"user":"slip","roles":["clerck"]}`).At("warnings"), "no entity gives the role")
	issued := len(keys())
	p := s.open(t, adminKey, "shop", "Keys")
	p.sees(".claims .warning", `did you mean "clerk"`)
	p.fill("role", "clerk")
	p.enter("user", markup)
	p.sees(".notice", `Not issued.*needs the claim "country"`)
	assert.Len(t, keys(), issued)
	p.look("keys")

	p.fill("claims", `{"country": "FR", "account": `+bigKey+`}`)
	p.mouse("Issue", func(x, y float64) {
		p.do(chromedp.MouseClickXY(x, y), chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	})
	p.shows("tbody tr:last-child td:nth-child(-n+3)", markup, "clerk", `{"account": `+bigKey+`, "country": "FR"}`)
	p.click("Browse records with it")
	p.shows(firstCells, "3")
	assert.Equal(t, "Records|Live", p.texts(".tabs a"))
	assert.Len(t, keys(), issued+1)

	p.click("shop")
	p.click("Keys")
	p.click("Revoke " + keys()[issued].ID)
	p.shows("tbody tr:last-child td:first-child", "slip")
}

func (s suite) configuring(t *testing.T) {
	s.send(t, adminKey, http.MethodPut, "/tenants/odd", `{"entities": {"no": {"schema": {"properties": {"<<": {"type": "string"}, "null": {"const": null}, "1": {},
		"a: b": {"enum": ["no", "1e3", "0x1F", "", " ", "~", "#", "2024-01-01", "a\nb\u2028\u0085\u00a0😀", 1e3, -0.5, `+bigNumber+`, [[]], {}]}}}}}}`)
	p := s.open(t, adminKey)
	for _, tenant := range []string{"demo", "odd", "shop"} {
		p.click(tenant)
		p.shows("h1", tenant)
		p.click("Configuration")
		p.click("Show plan")
		p.shows(".plan", "Nothing changes.")
	}
	assert.NotContains(t, p.value("file"), "c2VjcmV0")

	p.click("+ New tenant")
	p.fill("tenant", "shop")
	p.click("Show plan")
	p.sees(".failure", "There is a tenant named shop already")
	p.fill("tenant", "depot")
	p.click("Show plan")
	p.sees(".steps", "product")
	p.look("onboarding")
	s.Request(t, http.MethodGet, "/tenants/depot", adminKey, "").Expect(t, http.StatusNotFound)
	p.click("Apply")
	p.shows("[aria-current]", "depot", "Keys")

	s.write(t, s.issue(t, "depot", "ann", "owner"), "product", dispatch.Create, dispatch.WaitPersisted, `[{"id":"a","name":"A","price":1},{"id":"b","name":"B","price":9}]`)
	p.click("Configuration")
	p.aim("Show plan")
	file := p.value("file")
	p.fill("file", strings.Replace(file, "search:", "serch:", 1))
	p.click("Show plan")
	p.sees(".failure", "entities.product.serch")
	stricter := strings.Replace(file, "minimum: 0", "minimum: 5", 1)
	p.fill("file", stricter)
	p.click("Status")
	p.click("Configuration")
	p.sees(".notice", "left unapplied")
	p.click("Show plan")
	p.sees(".effects", "product1 invalid: .*First keys: a$")
	p.shows("button:disabled", "Apply")
	p.look("plan")
	p.click("Go ahead anyway")

	// Someone else's change is shown and kept.
	s.send(t, adminKey, http.MethodPut, "/tenants/depot", file+"limits: {requestsPerSecond: 900}")
	p.click("Apply")
	p.sees(".notice", "someone changed this configuration.*900")
	p.click("Load theirs")
	p.fill("file", strings.Replace(p.value("file"), "minimum: 0", "minimum: 5", 1))
	p.click("Show plan")
	p.click("Go ahead anyway")
	p.click("Apply")
	p.sees(".notice", "Applied")
	stored := s.send(t, adminKey, http.MethodGet, "/tenants/depot", "")
	assert.Equal(t, "5 900", stored.At("entities.product.schema.properties.price.minimum")+" "+stored.At("limits.requestsPerSecond"))

	// A deleted tenant's data comes back only on request.
	s.Request(t, http.MethodDelete, "/tenants/odd", adminKey, "").Expect(t, http.StatusNoContent)
	p.click("+ New tenant")
	p.fill("tenant", "odd")
	p.click("Show plan")
	p.sees(".notice", "was deleted")
	p.shows("button:disabled", "Apply")
	p.click("Bring the deleted tenant's data back")
	p.click("Apply")
	p.shows("[aria-current]", "odd", "Keys")
}
