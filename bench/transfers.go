package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"

	"storagebroker/client"
	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// A transfer debits one account, credits another and records that, all or nothing. No account runs dry.
const (
	openingBalance = 1_000_000_000
	zipfExponent   = 1.5

	bankTenant = `{entities: {
	  account: {schema: {properties: {id: {type: integer}, balance: {type: integer, minimum: 0}}}, permissions: {owner: {allow: [all]}}},
	  transfer: {schema: {properties: {id: {type: integer}, source: {type: integer}, target: {type: integer}, amount: {type: integer}}},
	    permissions: {owner: {allow: [all]}}}}}`
)

// chooser draws the two accounts of a transfer. It is safe for concurrent use.
type chooser struct {
	mu       sync.Mutex
	accounts int
	// zipf is nil for a uniform choice.
	zipf *rand.Zipf
}

func (c *chooser) pair() (source, target int) {
	draw := func() int {
		if c.zipf == nil {
			return rand.IntN(c.accounts)
		}
		return int(c.zipf.Uint64())
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for source, target = draw(), draw(); target == source; {
		target = draw()
	}
	return source, target
}

// newTenant returns a tenant with entities of its own, given as YAML.
func (s *site) newTenant(file string) *entity {
	e := s.onboard("")
	must(e.admin.Apply(e.ctx, record.Encode(parseYAML(file)), client.ApplyOptions{Force: true}))
	return e
}

func newBank(at func() *site, accounts int) func() *entity {
	return sync.OnceValue(func() *entity {
		e := at().newTenant(bankTenant)
		e.records = accounts
		e.writeTo("account", dispatch.Create, 0, accounts, func(key int) string { return fmt.Sprintf(`{"id":%d,"balance":%d}`, key, openingBalance) })
		return e
	})
}

// transferring returns the broker's side, which checks after each run that no money was made or lost.
func transferring(name string, bank func() *entity, c *chooser) side {
	load := over(name, bank, func(*entity) request {
		source, target := c.pair()
		return request{path: "/", want: `"persisted"`, times: 4, body: fmt.Sprintf(`{"dispatch":{"operation":"transact"},"payload":[`+
			`{"dispatch":{"entity":"account","operation":"patch"},"payload":{"key":%d,"inc":{"balance":-1}}},`+
			`{"dispatch":{"entity":"account","operation":"patch"},"payload":{"key":%d,"inc":{"balance":1}}},`+
			`{"dispatch":{"entity":"transfer","operation":"create"},"payload":{"id":%d,"source":%[1]d,"target":%[2]d,"amount":1}}]}`, source, target, fresh(1))}
	})
	return side{name: name, run: func(p pace) sample {
		figures, e := load.run(p), bank()
		total := must(e.client.Do(e.ctx, dispatch.Dispatch{Entity: "account", Operation: dispatch.Read}, []byte(`"sum(balance)"`)))
		expect(string(total) == `{"data":`+strconv.Itoa(e.records*openingBalance)+`,"next":null}`, "the accounts hold %s", total)
		return figures
	}}
}

const procedure, function, service = "a MySQL procedure", "a PostgreSQL function", "gin, one SQL transaction"

// transferTrials move money among -size accounts, beside the databases called directly, a service written by hand, and PocketBase.
func transferTrials(l *lab) (trials []trial) {
	onServers, embedded := newBank(l.real.site, l.size), newBank(l.embedded.site, l.size)
	postgres := sync.OnceValue(l.startPostgres)
	for _, hot := range []bool{false, true} {
		c, name := &chooser{accounts: l.size}, "Transfers, uniform"
		if hot {
			c.zipf, name = rand.NewZipf(rand.New(rand.NewPCG(1, 2)), zipfExponent, 1, uint64(l.size-1)), "Transfers, hot accounts"
		}
		trials = append(trials,
			trial{name: name + ", Kafka and MySQL", headlines: []headline{{of: rate, against: fastestPeer}, {of: rate, against: service}}, sides: []side{
				transferring("broker", onServers, c),
				looping(procedure, l.real.floor, func(f *floor) int {
					source, target := c.pair()
					must(f.Exec("CALL transfer(?, ?, ?)", fresh(1), source, target))
					return 1
				}).asPeer(),
				side{name: function, run: func(p pace) sample { return postgres().transfers(p, hot) }}.asPeer(),
				over(service, l.real.floor, func(*floor) request {
					source, target := c.pair()
					return request{path: fmt.Sprint("/transfer/", fresh(1)), body: fmt.Sprint(source, " ", target), want: "done"}
				}),
			}},
			trial{name: name + ", embedded", headlines: []headline{{of: rate, against: fastestPeer}}, sides: []side{
				transferring("broker", embedded, c),
				over("PocketBase's batch", l.pocketBase.start, func(*peer) request {
					source, target := c.pair()
					return request{path: "/api/batch", want: `"status":200`, times: 3, body: fmt.Sprintf(`{"requests":[`+
						`{"method":"PATCH","url":"/api/collections/accounts/records/%015d","body":{"balance-":1}},`+
						`{"method":"PATCH","url":"/api/collections/accounts/records/%015d","body":{"balance+":1}},`+
						`{"method":"POST","url":"/api/collections/transfers/records","body":{"source":%[1]d,"target":%[2]d,"amount":1}}]}`, source, target)}
				}).asPeer(),
			}})
	}
	return trials
}

// createBank makes MySQL's accounts and its procedure, which like every baseline locks the lower key first, so that none deadlocks.
func (d database) createBank(accounts int) {
	must(d.Exec("CREATE TABLE accounts (id INT PRIMARY KEY, balance BIGINT NOT NULL CHECK (balance >= 0))"))
	must(d.Exec("CREATE TABLE transfers (id BIGINT PRIMARY KEY, source INT, target INT, amount BIGINT)"))
	d.fill("accounts", accounts, func(key int) []any { return []any{key, openingBalance} })
	must(d.Exec(`CREATE PROCEDURE transfer(t BIGINT, a INT, b INT) BEGIN START TRANSACTION;
		UPDATE accounts SET balance = balance + IF(id = a, -1, 1) WHERE id IN (a, b);
		INSERT INTO transfers VALUES (t, a, b, 1); COMMIT; END`))
}

// transfer is the service's answer to a transfer, whose body has the two accounts.
func (f floorServer) transfer(key int, body []byte) []byte {
	var source, target int
	must(fmt.Sscan(string(body), &source, &target))
	tx := must(f.writer.Begin())
	defer func() { _ = tx.Rollback() }() // nothing to undo after the commit
	must(tx.Exec("UPDATE accounts SET balance = balance + IF(id = ?, -1, 1) WHERE id IN (?, ?)", source, source, target))
	must(tx.Exec("INSERT INTO transfers VALUES (?, ?, ?, 1)", key, source, target))
	check(tx.Commit())
	return []byte("done")
}
