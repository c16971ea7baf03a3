// Package conformance checks the built program against its documented interface,
// on the embedded back ends and on each real set that the environment names.
package conformance

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/test/brokertest"
)

func TestMain(m *testing.M) {
	// The tests mostly wait for a broker, so more of them than there are cores may run. A -parallel flag overrides this.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	brokertest.Main(m)
}

// plain is a tenant with one entity and no settings.
const plain = `entities: {item: {}}`

// statuses is the documented status of each code.
var statuses = map[dispatch.Code]int{
	"bad_request": 400, "unknown_operation": 400, "bad_query": 400, "unauthenticated": 401, "forbidden": 403,
	"unknown_entity": 404, "unknown_tenant": 404, "not_found": 404, "method_not_allowed": 405,
	"already_exists": 409, "version_conflict": 409, "condition_failed": 409, "config_conflict": 409, "not_unique": 409,
	"too_old": 410, "stale_config": 412, "too_large": 413, "wrong_site": 421, "backend_refused": 424, "rate_limited": 429,
	"invalid_payload": 422, "invalid_config": 422, "idempotency_mismatch": 422, "unavailable": 503, "timeout": 504,
	"still_referenced": 409, "damaged_record": 500,
}

// problem requires a reply to be a complete problem with a code.
func problem(t *testing.T, code dispatch.Code, reply brokertest.Reply) dispatch.Problem {
	t.Helper()
	got := brokertest.As[dispatch.Problem](t, reply.Expect(t, statuses[code], code))
	assert.Equal(t, "application/problem+json", reply.Header.Get("Content-Type"))
	assert.Equal(t, reply.Status, got.Status)
	assert.NotEmpty(t, got.Title)
	assert.NotEmpty(t, got.Detail)
	if reply.Status == http.StatusTooManyRequests || reply.Status == http.StatusServiceUnavailable {
		assert.Regexp(t, `^\d+$`, reply.Header.Get("Retry-After"))
	}
	return got
}

// fields lists the paths of a problem's faults.
func fields(p dispatch.Problem) (paths []string) {
	for _, fault := range p.Errors {
		paths = append(paths, fault.Field)
	}
	return paths
}

// options are the dispatch fields beside entity and operation.
type options = dispatch.Dispatch

// user makes a test's calls, on the entity item unless its options name another.
type user struct {
	brokertest.Caller
	t       *testing.T
	options options
}

func onboard(t *testing.T, p *brokertest.Process, file string) user {
	t.Helper()
	return user{Caller: p.Onboard(t, file), t: t}
}

// each runs a test, beside the others, as the owner of a fresh tenant on every set of back ends.
func each(t *testing.T, file string, test func(t *testing.T, owner user)) {
	t.Parallel()
	brokertest.Each(t, func(t *testing.T, p *brokertest.Process) { test(t, onboard(t, p, file)) })
}

func (u user) with(o options) user {
	u.options = o
	return u
}

func (u user) as(role string, claims record.Object) user {
	return user{Caller: u.As(u.t, role, claims), t: u.t}
}

func (u user) at(p *brokertest.Process) user {
	u.Process = p
	return u
}

// try makes a call from any goroutine. A read's payload is RQL, and every other is JSON.
func (u user) try(operation dispatch.Operation, payload string) brokertest.Reply {
	d := u.options
	d.Operation = operation
	if d.Entity == "" {
		d.Entity = "item"
	}
	if operation == dispatch.Read {
		payload = string(record.Encode(payload))
	}
	reply, err := u.Try(context.Background(), d, brokertest.JSON(payload))
	assert.NoError(u.t, err)
	return reply
}

func (u user) must(status int, operation dispatch.Operation, payload string) brokertest.Reply {
	u.t.Helper()
	reply := u.try(operation, payload)
	require.Equal(u.t, status, reply.Status, "%s %.300s: %.600s", operation, payload, reply.Text)
	return reply
}

// insist is must for a large write with an id. After a 504, which a slow machine can give, it repeats the call as a client should.
func (u user) insist(status int, operation dispatch.Operation, payload string) brokertest.Reply {
	u.t.Helper()
	for range 3 {
		if reply := u.try(operation, payload); reply.Status != http.StatusGatewayTimeout {
			return reply.Expect(u.t, status)
		}
	}
	return u.must(status, operation, payload)
}

func (u user) refused(code dispatch.Code, operation dispatch.Operation, payload string) dispatch.Problem {
	u.t.Helper()
	return problem(u.t, code, u.must(statuses[code], operation, payload))
}

// reads asserts a read's data, given as JSON with its members sorted.
func (u user) reads(query, want string) {
	u.t.Helper()
	assert.Equal(u.t, want, u.must(200, "read", query).At("data"), query)
}

// load creates records, and waits until a search finds them.
func (u user) load(array string) {
	u.t.Helper()
	u.Load(u.t, "item", brokertest.JSON(array))
}

// put changes the user's tenant; query may be empty.
func (u user) put(query, file string) brokertest.Reply {
	u.t.Helper()
	return u.Process.Configure(u.t, u.Tenant+query, file)
}

// admin makes a request to a path under the user's tenant.
func (u user) admin(method, path, body string, headers ...string) brokertest.Reply {
	u.t.Helper()
	return u.Process.Admin(u.t, method, "/tenants/"+u.Tenant+path, body, headers...)
}

// settle waits until the entity has no build under way and no follower behind.
func (u user) settle() {
	u.t.Helper()
	brokertest.Eventually(u.t, func(t *assert.CollectT) {
		status := u.Status(t, "item")
		assert.Empty(t, status.Builds)
		assert.Empty(t, status.Followers[0].Error, "the persister's lag is unknown while Kafka does not answer")
		for _, follower := range status.Followers {
			assert.Zero(t, follower.Lag, follower.Name)
		}
	})
}

// outcome waits until a write is no longer pending.
func (u user) outcome(id string) (receipt dispatch.Receipt) {
	u.t.Helper()
	brokertest.Eventually(u.t, func(t *assert.CollectT) {
		receipt = brokertest.As[dispatch.Receipt](t, u.try("status", fmt.Sprintf("%q", id)).Expect(t, 200))
		assert.NotEqual(t, dispatch.Pending, receipt.Status)
	})
	return receipt
}

// history returns the first page of a key's history.
func (u user) history(key string) []dispatch.Version {
	u.t.Helper()
	return brokertest.As[struct{ Data []dispatch.Version }](u.t, u.must(200, "history", key)).Data
}

// hits returns the keys that a search finds, in order.
func (u user) hits(body string) []string {
	u.t.Helper()
	keys := []string{}
	for _, hit := range brokertest.As[struct {
		Hits struct {
			Hits []struct {
				ID string `json:"_id"`
			}
		}
	}](u.t, u.must(200, "search", body)).Hits.Hits {
		keys = append(keys, hit.ID)
	}
	return keys
}

func results(t *testing.T, reply brokertest.Reply) []dispatch.Receipt {
	t.Helper()
	return brokertest.As[dispatch.Results](t, reply).Results
}

// array is a JSON array of count items.
func array(count int, item func(i int) string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = item(i)
	}
	return "[" + strings.Join(items, ",") + "]"
}

// race makes calls all at once, and counts their statuses.
func race(count int, call func(i int) brokertest.Reply) (byStatus map[int]int, replies []brokertest.Reply) {
	replies, byStatus = make([]brokertest.Reply, count), map[int]int{}
	var all sync.WaitGroup
	for i := range replies {
		all.Go(func() { replies[i] = call(i) })
	}
	all.Wait()
	for _, reply := range replies {
		byStatus[reply.Status]++
	}
	return byStatus, replies
}

// meanwhile repeats each piece of work, counting its rounds, until the function that it returns is called or the test fails.
func meanwhile(t *testing.T, work ...func(round int)) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var all sync.WaitGroup
	for _, step := range work {
		all.Go(func() {
			for round := 0; round == 0 || ctx.Err() == nil && !t.Failed(); round++ {
				step(round)
			}
		})
	}
	stop = func() {
		cancel()
		all.Wait()
	}
	t.Cleanup(stop)
	return stop
}
