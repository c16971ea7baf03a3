package rqlsql

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/dispatch"
	"storagebroker/dispatch/record"
)

// busyShop has 10 customers with 30 orders each, and 4 lines in each order.
func (e engine) busyShop(t *testing.T) *shop {
	s := e.createShop(t, "", record.TypeInteger)
	for i, count := range []int64{10, 300, 1200} {
		docs := make([]record.Object, count)
		for n := range count {
			docs[n] = record.Object{"id": record.Int(n), "name": fmt.Sprint("n", n%10), "count": record.Int(2), "price": record.Number("0.1"), "at": "2024-03-05T23:30:00Z"}
			if i > 0 {
				docs[n][shopReferences[i].field] = record.Int(n % []int64{0, 10, 300}[i])
			}
		}
		s.add(t, shopEntities[i], docs...)
	}
	return s
}

// statements returns those of a read that succeeds.
func (s *shop) statements(t *testing.T, entity, text string) []statement {
	return s.tables[entity].statements(func() {
		_, err := s.read(t, entity, text, s.sources(nil))
		require.NoError(t, err, text)
	})
}

func TestStatementsGrowWithTheDepthAndNotTheRows(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		s := e.busyShop(t)
		for _, rows := range []string{"eq(id,1)", "lt(id,5)", "lt(id,300)"} {
			assert.Len(t, s.statements(t, "orders", rows+"&include(customer,include(orders,count()))&include(lines,limit(3))"), 4, rows)
			assert.Len(t, s.statements(t, "line", rows+"&eq(order.customer.loose,null)&values(order.name)"), 4, rows)
		}
	})
}

func TestEverydayReportsStayInSQL(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		s := e.busyShop(t)
		for text, want := range map[string]string{
			"eq(order.customer.name,n3)&count()":                                                            `120`,
			"excludes(order.lines,(id>=1199))&sum(price)":                                                   `119.6`,
			"aggregate(as(who,order.customer.name),as(n,sum(mul(price,count))))&having(who>n8)&sort(-n)":    `[{"n":24,"who":"n9"}]`,
			"aggregate(as(day,day(order.at,Asia/Kolkata)),as(n,countDistinct(order.customerId)))":           `[{"day":"2024-03-06","n":10}]`,
			"aggregate(as(m,month(at)),as(n,countDistinct(orderId)),as(net,mean(sub(add(price,1),0.005))))": `[{"m":"2024-03","n":300,"net":1.095}]`,
		} {
			for _, statement := range s.statements(t, "line", text) {
				assert.NotContains(t, statement.sql, DocColumn, text)
			}
			got, _ := s.read(t, "line", text, s.sources(nil))
			assert.JSONEq(t, want, string(record.Encode(got)), text)
		}
		for _, statement := range s.statements(t, "customer", "include(orders,sum(price))")[1:] {
			assert.NotContains(t, statement.sql, DocColumn)
		}
	})
}

func TestTooManyIncludedRecordsAreRefusedNotCut(t *testing.T) {
	s := openEngine(t, SQLite).busyShop(t)
	// Each line brings its order, that one's customer, and some of the customer's 30 orders.
	const lines = "lt(id,1000)&include(order,include(customer,include(orders,(%s))))"
	for inner, fits := range map[string]bool{
		"limit(8)": true, "limit(9)": false, "values(id)": false, "count()": true, "aggregate(id,count())": true, "sort(-id)&first()": true,
	} {
		_, err := s.read(t, "line", fmt.Sprintf(lines, inner), s.sources(nil))
		if fits {
			assert.NoError(t, err, inner)
		} else {
			assert.Equal(t, dispatch.TooLarge, dispatch.AsProblem(err).Code, inner)
		}
	}
	s.add(t, "customer", record.Object{"id": record.Int(-1), "note": strings.Repeat("x", 1<<20)})
	for n := range int64(130) {
		s.add(t, "orders", record.Object{"id": record.Int(-1 - n), "customerId": record.Int(-1)})
	}
	_, err := s.read(t, "orders", "include(customer)", s.sources(nil))
	assert.Equal(t, dispatch.TooLarge, dispatch.AsProblem(err).Code)
}

func TestRelatedRecordsAreOfTheSameMoment(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		s := e.busyShop(t)
		s.tables["orders"].reader.observe = func(next statement) {
			if strings.Contains(next.sql, "`line`") {
				e.exec(t, "DELETE FROM line")
			}
		}
		got, err := s.read(t, "orders", "eq(id,7)&select(id)&include(lines,values(id))", s.sources(nil))
		require.NoError(t, err)
		assert.JSONEq(t, `[{"id":7,"lines":[7,307,607,907]}]`, string(record.Encode(got)))
	})
}

func TestARecordAndItsParentsAreOfTheSameMoment(t *testing.T) {
	onEngines(t, func(t *testing.T, e engine) {
		s := e.busyShop(t)
		const query = "eq(id,7)&select(name)&include(order,select(name),include(customer,select(name)))"
		for _, sent := range s.statements(t, "line", query) {
			assert.True(t, sent.quick, "undisturbed, the read shares statements and takes no snapshot")
		}
		// Each round renames all three records at once, before another one of the read's statements.
		for round := range int64(5) {
			name, seen := fmt.Sprint("round", round), int64(0)
			s.tables["line"].reader.observe = func(statement) {
				if seen++; seen != round+1 {
					return
				}
				for _, entity := range shopEntities {
					doc := record.Encode(record.Object{"id": record.Int(7), "name": name, "orderId": record.Int(7), "customerId": record.Int(7)})
					e.exec(t, "UPDATE "+entity+" SET _doc = ?, _version = ? WHERE _key = 7", doc, round+2)
				}
			}
			got, err := s.read(t, "line", query, s.sources(nil))
			require.NoError(t, err)
			text := string(record.Encode(got))
			assert.Contains(t, []int{0, 3}, strings.Count(text, name), text)
		}
	})
}

func TestAParentThatIsReplacedDuringTheReadIsNotMissed(t *testing.T) {
	s := openEngine(t, SQLite).busyShop(t)
	seen := 0
	s.tables["orders"].reader.observe = func(statement) {
		if seen++; seen == 2 {
			s.tables["orders"].exec(t, `UPDATE orders SET _doc = '{"id":7,"customerId":8}', _version = 2 WHERE _key = 7; DELETE FROM customer WHERE _key = 7`)
		}
	}
	got, err := s.read(t, "orders", "eq(id,7)&select(id)&include(customer,(values(id)&one()))", s.sources(nil))
	require.NoError(t, err)
	assert.JSONEq(t, `[{"id":7,"customer":8}]`, string(record.Encode(got)))
}

func TestASourceLearnsWhichRevealedFieldsWereShown(t *testing.T) {
	s := openEngine(t, SQLite).busyShop(t)
	s.tables["customer"].exec(t, `UPDATE customer SET _sealed = '{"card":"4111"}'`)
	for text, want := range map[string][]string{
		"limit(2)&include(customer)&first()":                      {"0 [card]"},
		"sort(-customer.loose,-id)&values(customer.card)&first()": {"9 [card]"},
		"lt(id,2)&eq(customer.card,'4111')&count()":               {"0 [card]", "1 [card]"},
		"select(customer.name)":                                   nil,
		"include(customer,select(name))":                          nil,
	} {
		var shown []string
		sources := s.sources(nil)
		sources["customer"].Reveal = reveal
		sources["customer"].Shown = func(key record.Value, fields []record.Path) { shown = append(shown, fmt.Sprint(key, " ", fields)) }
		_, err := s.read(t, "orders", text, sources)
		require.NoError(t, err)
		assert.Equal(t, want, shown, text)
	}
}
