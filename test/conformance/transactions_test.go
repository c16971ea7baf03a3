package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
	"storagebroker/test/brokertest"
)

const bank = `
entities:
  item:
    schema: {properties: {id: {type: integer}, name: {type: string}, pin: {type: string}, balance: {type: number, minimum: 0}}}
    unique: [name]
    encrypt: [pin]
    search: true
    permissions: {teller: {allow: [read, update], hide: [name], where: "lt(id,100)"}}
  entry:
    schema: {properties: {itemId: {type: integer}, amount: {type: number}}}
    references: {item: {field: itemId, to: item, reverse: entries, onDelete: cascade}}
    search: true
  alone: {partitions: 2}`

// step is a call in a transaction. more are further members of its dispatch, each after a comma.
func step(entity, operation, more, payload string) string {
	return fmt.Sprintf(`{"dispatch":{"entity":%q,"operation":%q%s},"payload":%s}`, entity, operation, more, payload)
}

func (u user) transact(steps ...string) brokertest.Reply {
	d := u.options
	d.Operation = dispatch.Transact
	reply, err := u.Try(u.t.Context(), d, brokertest.JSON("["+strings.Join(steps, ",")+"]"))
	assert.NoError(u.t, err)
	return reply
}

// transfer credits first, so that a refused debit has something to undo.
func transfer(from, to int, amount string) []string {
	return []string{step("item", "patch", "", fmt.Sprintf(`{"key":%d,"inc":{"balance":%s}}`, to, amount)),
		step("entry", "create", "", fmt.Sprintf(`{"itemId":%d,"amount":%s}`, from, amount)),
		step("item", "patch", "", fmt.Sprintf(`{"key":%d,"inc":{"balance":-%s}}`, from, amount))}
}

func TestRacingTransfersNeitherConflictNorOverdraw(t *testing.T) {
	each(t, bank, func(t *testing.T, owner user) {
		owner.load(`[{"id":1,"balance":2.5},{"id":2,"balance":0}]`)
		stop := meanwhile(t, func(int) {
			snapshot := owner.transact(step("item", "read", "", `"sum(balance)"`), step("item", "read", "", `"eq(id,2)&sum(balance)"`),
				step("entry", "read", "", `"sum(amount)"`))
			pages := brokertest.As[struct{ Results []struct{ Data float64 } }](t, snapshot).Results
			if assert.Len(t, pages, 3, snapshot.Text) {
				assert.Equal(t, []float64{2.5, pages[1].Data}, []float64{pages[0].Data, pages[2].Data})
			}
		})
		byStatus, _ := race(40, func(int) brokertest.Reply { return owner.transact(transfer(1, 2, "0.1")...) })
		stop()
		assert.Equal(t, map[int]int{200: 25, 422: 15}, byStatus)
		owner.reads("sort(id)&select(balance,_version)", `[{"_version":26,"balance":0},{"_version":26,"balance":2.5}]`)
	})
}

func TestATransactionHappensOnceAndWhole(t *testing.T) {
	each(t, bank, func(t *testing.T, owner user) {
		opening := []string{step("item", "create", `,"as":"new"`, `{"name":"a","pin":"1234","balance":5}`),
			step("entry", "create", `,"bind":{"itemId":"new"}`, `{"amount":5}`)}
		assert.Equal(t, `"valid"`, owner.with(options{DryRun: true}).transact(opening...).Expect(t, 200).At("status"))
		refused := problem(t, "not_found", owner.transact(append(opening, step("item", "check", "", `{"id":7}`))...))
		assert.Equal(t, 3, refused.Step)
		owner.reads("count()", "0")

		first := owner.with(options{ID: "open", Wait: "searchable"}).transact(opening...).Expect(t, 200)
		assert.Len(t, owner.with(options{Entity: "entry"}).hits(`{}`), 1)
		assert.Equal(t, first.Text, owner.with(options{ID: "open"}).transact(opening...).Text)
		problem(t, "idempotency_mismatch", owner.with(options{ID: "open"}).transact(opening[0]))
		assert.Len(t, owner.outcome("open").ID, len("open"))
		owner.reads("select(pin)&include(entries,sum(amount))", `[{"entries":5,"pin":"1234"}]`)

		owner.with(options{ID: "again", Wait: "accepted"}).transact(opening...).Expect(t, 202)
		assert.Equal(t, dispatch.AlreadyExists, owner.outcome("again").Error.Code)
		assert.Equal(t, "1", owner.Read(t, "entry", "count()"))
	})
}

func TestAFaultyStepIsNamedAndNothingIsWritten(t *testing.T) {
	each(t, bank, func(t *testing.T, owner user) {
		owner.load(`[{"id":1,"balance":5},{"id":100,"balance":5}]`)
		teller, fine := owner.as("teller", nil), step("item", "patch", "", `{"key":1,"inc":{"balance":1}}`)
		for _, c := range []struct {
			by    user
			step  string
			code  dispatch.Code
			field string
		}{
			{owner, step("item", "patch", "", `{"key":1,"inc":{"balanse":1}}`), "invalid_payload", "balanse"},
			{owner, step("item", "patch", "", `{"key":1,"inc":{"balance":"1"}}`), "invalid_payload", "balance"},
			{owner, step("item", "delete", "", `{"id":1,"version":7}`), "invalid_payload", "version"},
			{owner, step("item", "check", "", `{"id":1,"credit":7}`), "invalid_payload", "credit"},
			{owner, step("entry", "create", "", `{"itemId":9}`), "invalid_payload", "itemId"},
			{owner, step("entry", "create", `,"bind":{"itemId":"nobody"}`, `{}`), "bad_request", "dispatch.bind.itemId"},
			{owner, step("item", "create", `,"id":"x"`, `{}`), "bad_request", "dispatch.id"},
			{owner, step("item", "read", "", `""`), "bad_request", ""},
			{owner, step("alone", "create", "", `{}`), "bad_request", ""},
			{owner, step("items", "create", "", `{}`), "unknown_entity", ""},
			{teller, step("entry", "create", "", `{}`), "forbidden", ""},
			{teller, step("item", "patch", "", `{"key":1,"set":{"name":"x"}}`), "forbidden", ""},
			{teller, step("item", "patch", "", `{"key":1,"max":{"pin":"5"}}`), "forbidden", ""},
			{teller, step("item", "patch", "", `{"key":100,"inc":{"balance":1}}`), "not_found", ""},
		} {
			refusal := problem(t, c.code, c.by.transact(fine, c.step))
			assert.Equal(t, 2, refusal.Step, c.step)
			if c.field != "" {
				assert.Contains(t, fields(refusal), c.field)
			}
		}
		owner.reads("values(_version)", "[1,1]")
		most := array(dispatch.MaxSteps, func(int) string { return fine })
		problem(t, "too_large", owner.transact(fine, most[1:len(most)-1]))
		owner.transact(most[1:len(most)-1]).Expect(t, 200)
		owner.reads("eq(id,1)&values(balance)", "[1005]")
	})
}

func TestAKeyThatMergeByFindsIsJudgedAsItself(t *testing.T) {
	const file = `
entities:
  item: {mergeBy: mail, permissions: {own: {allow: [update]}}}
  profile:
    schema: {properties: {id: {type: integer}, itemId: {type: integer}, friend: {type: integer}}}
    permissions: {own: {allow: [create, update], where: "eq(itemId,5)"}}`
	each(t, file, func(t *testing.T, owner user) {
		owner.load(`[{"id":5,"mail":"a"},{"id":"six","mail":"b"}]`)
		find := func(mail string) string { return step("item", "merge", `,"as":"it"`, `{"mail":"`+mail+`"}`) }
		befriend := step("profile", "patch", `,"bind":{"friend":"it"}`, `{"key":5}`)
		owner.as("own", nil).transact(find("a"), step("profile", "create", `,"bind":{"id":"it","itemId":"it"}`, `{}`), befriend).Expect(t, 200)
		assert.JSONEq(t, `[{"id":5,"itemId":5,"friend":5,"_version":2}]`, owner.Read(t, "profile", ""))
		assert.Equal(t, 2, problem(t, "invalid_payload", owner.transact(find("b"), befriend)).Step)
	})
}

func TestAWriteByFilterFindsRecordsByALookup(t *testing.T) {
	const file = `entities: {item: {schema: {properties: {id: {type: integer}, n: {type: integer}, pin: {type: string}}}, encrypt: [{field: pin, lookup: true}]}}`
	each(t, file, func(t *testing.T, owner user) {
		owner.load(`[{"id":1,"pin":"a"},{"id":2,"pin":"a","n":1},{"id":3,"pin":"b"},{"id":4}]`)
		for where, count := range map[string]string{"eq(pin,a)": "2", "eq(pin,a)&eq(n,1)": "1", "or(in(pin,(b,c)),eq(n,1))": "2", "not(eq(pin,a))": "2", "eq(pin,null)": "1"} {
			assert.Equal(t, count, owner.with(options{Where: &where, DryRun: true}).must(200, "delete", `{}`).At("count"), where)
		}
	})
}

func TestAWriteByFilterGoesOnByItsCursor(t *testing.T) {
	each(t, `entities: {item: {schema: {properties: {id: {type: integer}, n: {type: integer, maximum: 5}}}}}`, func(t *testing.T, owner user) {
		owner.with(options{ID: "load"}).insist(200, "create", array(dispatch.MaxItems, func(i int) string { return fmt.Sprintf(`{"id":%d,"n":1}`, i) }))
		owner.must(200, "create", `[{"id":10000,"n":5},{"id":10001,"n":1},{"id":10002}]`)
		const raise = `{"inc":{"n":1}}`
		owner.with(options{Wait: "accepted"}).must(202, "create", array(1000, func(i int) string { return fmt.Sprintf(`{"id":%d}`, -1-i) }))
		assert.Equal(t, "1000", owner.with(options{Where: new("lt(id,0)")}).must(200, "delete", `{}`).At("count"), "it follows a 202")
		by := options{ID: "first", Where: new("gt(n,0)")}
		first := owner.with(by).insist(200, "patch", raise)
		assert.Equal(t, first.Text, owner.with(by).insist(200, "patch", raise).Text)
		by.ID, by.Cursor = "second", *brokertest.As[dispatch.FilterReceipt](t, first).Next
		second := brokertest.As[dispatch.FilterReceipt](t, owner.with(by).must(207, "patch", raise))
		require.Len(t, second.Rejected, 1)
		assert.Equal(t, "10000", string(second.Rejected[0].Key))
		assert.Nil(t, second.Next)
		owner.reads("eq(n,2)&count()", "10001")
		assert.Equal(t, "2", owner.with(options{Where: new("ne(n,2)")}).must(200, "delete", `{}`).At("count"))
		owner.with(options{Where: new(" ")}).refused("bad_request", "delete", `{}`)
	})
}

func TestExpiryAndJobsDelete(t *testing.T) {
	const file = `
entities:
  item:
    schema: {properties: {id: {type: integer}, token: {type: string}, seen: {type: string, format: date-time}}}
    unique: [token]
    search: true
    expires: {field: seen, after: 24h}
  visit:
    schema: {properties: {id: {type: integer}, itemId: {type: integer}, at: {type: string, format: date-time}}}
    references: {item: {field: itemId, to: item, onDelete: cascade}}
    jobs: [{name: tidy, schedule: "@every 1s", where: "lt(at,$now-2h)", delete: true}]`
	each(t, file, func(t *testing.T, owner user) {
		ago := func(hours time.Duration) string { return string(record.Encode(time.Now().Add(-hours * time.Hour))) }
		owner.load(`[{"id":1,"token":"a"},{"id":2,"seen":` + ago(23) + `},{"id":3,"token":"b"},{"id":4}]`)
		owner.Call(t, "visit", "create", `[{"id":1,"itemId":1},{"id":2,"at":`+ago(3)+`},{"id":3,"at":`+ago(1)+`}]`).Expect(t, 200)
		owner.with(options{Wait: "searchable"}).must(200, "update", `[{"id":1,"seen":`+ago(25)+`},{"id":3,"seen":`+ago(25)+`}]`)
		owner.reads("sort(id)&values(id)", "[2,4]")
		assert.ElementsMatch(t, []string{"2", "4"}, owner.hits(`{}`))
		owner.refused("not_found", "patch", `{"key":3,"unset":["seen"]}`)
		owner.must(201, "create", `{"id":5,"token":"b"}`)
		brokertest.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, "[3]", owner.Read(t, "visit", "values(id)")) })
		last := owner.history("1")[2]
		assert.Equal(t, "deleted by expiry", fmt.Sprint(last.Type, " by ", last.User))
	})
}
