package rqlsql

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"storagebroker/dispatch/record"
	"storagebroker/rql"
)

// reference is a field of one entity that holds the keys of another.
type reference struct{ from, name, field, to, reverse string }

var shopReferences = []reference{
	{"customer", "referrer", "referrerId", "customer", "referred"},
	{"orders", "customer", "customerId", "customer", "orders"},
	{"line", "order", "orderId", "orders", "lines"},
}

var shopEntities = []string{"customer", "orders", "line"}

// shopFields are those of each entity, besides its key and references.
var shopFields = []randomField{
	{"name", record.TypeString, plainTexts[:6]}, {"note", record.TypeString, texts}, {"count", record.TypeInteger, plainWholes[:6]},
	{"price", record.TypeNumber, amounts[:10]}, {"rate", record.TypeNumber, decimals}, {"at", record.TypeDateTime, plainTimes},
	{"loose", record.Undeclared, slices.Concat(plainTexts[:4], plainWholes[:3])},
}

// shop is related tables, with their records.
type shop struct {
	tables  map[string]*fixture
	records map[string][]record.Object
	past    map[string]Past
}

// createShop makes tables whose keys and references have one type.
func (e engine) createShop(t *testing.T, prefix string, key record.Type) *shop {
	s := &shop{map[string]*fixture{}, map[string][]record.Object{}, map[string]Past{}}
	for i, entity := range shopEntities {
		field := shopReferences[i].field
		declared := []string{"id:" + string(key), field + ":" + string(key)}
		for _, other := range shopFields {
			declared = append(declared, other.path+":"+string(other.kind))
		}
		declared = slices.DeleteFunc(declared, func(pair string) bool { return strings.HasSuffix(pair, ":") })
		s.tables[entity] = e.create(t, prefix+entity, Layout{Shape: shapeOf(declared...)}, field, "at")
	}
	return s
}

func (s *shop) add(t *testing.T, entity string, docs ...record.Object) {
	s.records[entity] = append(s.records[entity], withVersions(docs)...)
	s.tables[entity].insert(t, docs)
}

func (s *shop) options(entity string) rql.Options {
	options, relations := rql.Options{Shape: s.tables[entity].shape, Variables: bind}, map[string]rql.Relation{}
	for _, r := range shopReferences {
		if r.from == entity {
			relations[r.name] = rql.Relation{Name: r.name, Entity: r.to, From: record.Path{r.field}, To: record.Path{"id"}}
		}
		if r.to == entity {
			relations[r.reverse] = rql.Relation{Name: r.reverse, Entity: r.from, Many: true, From: record.Path{"id"}, To: record.Path{r.field}}
		}
	}
	options.Relations = slices.Sorted(maps.Keys(relations))
	options.Follow = func(name string) (*rql.Relation, error) {
		relation := relations[name]
		relation.Options = s.options(relation.Entity)
		return &relation, nil
	}
	return options
}

func (s *shop) sources(rules map[string]*rql.Filter) map[string]*Source {
	sources := map[string]*Source{}
	for entity, f := range s.tables {
		sources[entity] = &Source{Table: f.table, Rule: rules[entity], Past: s.past[entity]}
	}
	return sources
}

// read returns all pages of an answer as one.
func (s *shop) read(t *testing.T, entity, text string, sources map[string]*Source) (record.Value, error) {
	query, err := rql.Parse(text, s.options(entity))
	require.NoError(t, err, text)
	rows := []record.Value{}
	for request := (Request{Query: query, Related: sources}); ; {
		result, err := s.tables[entity].reader.Read(t.Context(), sources[entity], request)
		if err != nil {
			return nil, err
		}
		data, err := record.Decode(result.Data)
		require.NoError(t, err, text)
		if query.Final != nil {
			return data, nil
		}
		if rows, request.Cursor = append(rows, data.([]record.Value)...), result.Next; result.Next == "" {
			return rows, nil
		}
	}
}

// around returns a generator whose fields are those of an entity and of the records that it refers to.
func (g generator) around(entity string) generator {
	g.fields = nil
	for prefix, hops := "", 0; hops < 3; hops++ {
		for _, field := range shopFields {
			field.path = prefix + field.path
			g.fields = append(g.fields, field)
		}
		r := shopReferences[slices.Index(shopEntities, entity)]
		prefix, entity = prefix+r.name+".", r.to
	}
	return g
}

func (g generator) relatedFilter(entity string, depth int) string {
	own := shopReferences[slices.Index(shopEntities, entity)]
	r := pick(g, shopReferences...)
	switch roll := g.IntN(10); {
	case depth == 0 || roll > 6:
	case roll == 0:
		return pick(g, "eq", "ne") + "(" + own.name + ",null)"
	case roll < 3:
		return pick(g, "and", "or") + "(" + g.relatedFilter(entity, depth-1) + "," + pick(g, "not(", "(") + g.relatedFilter(entity, depth-1) + "))"
	case r.to == entity:
		return pick(g, "contains", "excludes") + "(" + r.reverse + ",(" + g.relatedFilter(r.from, depth-1) + "))"
	case r.to == own.to:
		return pick(g, "contains", "excludes") + "(" + own.name + "." + r.reverse + ",(" + g.relatedFilter(r.from, depth-1) + "))"
	}
	return g.around(entity).filter(1)
}

func (g generator) question(entity string, depth int) question {
	g = g.around(entity)
	a, b := pick(g, g.fields...).path, pick(g, g.fields...).path
	sort := pick(g, "", "sort("+pick(g, "+", "-")+a+")&", "sort(-at)&", "sort(-"+a+","+b+")&")
	q := question{entity: entity, text: pick(g, "", g.relatedFilter(entity, 3)+"&", g.relatedFilter(entity, 1)+"&", pick(g, "", "id=3&", "id=4&"))}
	switch g.IntN(7) {
	case 0, 1:
		q.text += g.report()
	case 2:
		q.text += pick(g, "count()", g.total())
	case 3:
		q.text += sort + "values(" + pick(g, a, b) + ")&distinct()"
	default:
		q.text += sort + "select(id," + b + ")"
		for _, r := range shopReferences {
			if r.from == entity && depth > 0 && g.IntN(2) == 0 && !strings.HasPrefix(b, r.name+".") {
				q.includes = append(q.includes, g.included(r.name, r.to, false, depth))
			}
			if r.to == entity && depth > 0 && g.IntN(2) == 0 {
				q.includes = append(q.includes, g.included(r.reverse, r.from, true, depth))
			}
		}
	}
	return q
}

// withParents asks for a record, the one that it refers to, and so on, with no path through a relation.
func (g generator) withParents(entity, filter string, depth int) question {
	q := question{entity: entity, text: filter + pick(g, "", "", g.filter(1)+"&") + "select(id,name)"}
	if r := shopReferences[slices.Index(shopEntities, entity)]; depth > 0 {
		parent := g.withParents(r.to, "", depth-1)
		parent.relation = r.name
		q.includes = []question{parent}
	}
	return q
}

func (g generator) included(relation, entity string, many bool, depth int) question {
	q := g.question(entity, depth-1)
	q.relation, q.many = relation, many
	q.text += pick(g, "", "", "&limit(2)", "&limit(1,1)")
	return q
}

// TestAgreementAcrossRelations checks that whatever SQL does, the answer is the evaluator's on records that hold their related ones.
func TestAgreementAcrossRelations(t *testing.T) {
	const size = 40
	var wholes, words, mixed []record.Value
	for n := range size {
		wholes, words = append(wholes, record.Int(int64(n))), append(words, fmt.Sprint([]string{"k", "K", "é "}[n%3], n/3))
		mixed = append(mixed, []record.Value{wholes[n], words[n], fmt.Sprint(n)}[n%3])
	}
	edges := append(numbers("-9223372036854775808 -9223372036854775807 9223372036854775807"), wholes[:size/2]...)
	onEngines(t, func(t *testing.T, e engine) {
		checkRelatedAgreement(t, e.createShop(t, "whole_", record.TypeInteger), wholes, numbers("99 1e30"), *queries)
		checkRelatedAgreement(t, e.createShop(t, "word_", record.TypeString), words, []record.Value{"", "k1 ", "\x00", long + "yz"}, *queries)
		checkRelatedAgreement(t, e.createShop(t, "edge_", record.TypeInteger), edges, numbers("9223372036854775808"), *queries/3)
		checkRelatedAgreement(t, e.createShop(t, "mixed_", record.Undeclared), mixed, []record.Value{"3", record.Int(2), true}, *queries/3)
	})
}

func checkRelatedAgreement(t *testing.T, s *shop, keys, strays []record.Value, count int) {
	g := generator{rand.New(rand.NewPCG(*seed, uint64(len(keys)+len(strays)))), shopFields}
	s.fill(t, g, keys, strays)
	s.checkAgreement(t, g, count)
}

// fieldsOf returns all of an entity's fields but its key, given what its reference may hold.
func fieldsOf(entity string, held []record.Value) []randomField {
	return append(slices.Clip(shopFields), randomField{shopReferences[slices.Index(shopEntities, entity)].field, record.Undeclared, held})
}

// fill adds records whose references hold keys, strays or nothing.
func (s *shop) fill(t *testing.T, g generator, keys, strays []record.Value) {
	for _, entity := range shopEntities {
		s.add(t, entity, g.records(keys, fieldsOf(entity, slices.Concat(keys[:len(keys)/2], strays)))...)
		s.tables[entity].reader.chunkRows = 7
	}
}

func (s *shop) checkAgreement(t *testing.T, g generator, count int) {
	for range count {
		rules, label := map[string]*rql.Filter{}, ""
		for _, entity := range shopEntities {
			text := pick(g, "", "", "ne(name,a)", g.filter(1))
			rule, err := rql.ParseFilter(text, rql.Options{Shape: s.tables[entity].shape, Variables: bind})
			require.NoError(t, err)
			rules[entity], label = rule, label+" "+entity+":"+text
		}
		q, m := g.question(pick(g, shopEntities...), 2), s.model(rules)
		if g.IntN(8) == 0 {
			q = g.withParents(q.entity, pick(g, "id=3&", "id=4&", "id=5&"), 2)
		}
		want := m.answer(t, q, m.records[q.entity])
		if _, isList := want.([]record.Value); isList {
			q.text += pick(g, "", "&limit(9)", "&limit(25)") // the size of a page
		}
		got, err := s.read(t, q.entity, q.String(), s.sources(rules))
		require.NoError(t, err, q)
		if !record.Equal(want, got) {
			t.Fatalf("seed %d, %s: %s\nunder%s\nwant %.1500s\n got %.1500s", *seed, s.tables[q.entity].table.Name, q, label, record.Encode(want), record.Encode(got))
		}
	}
}
