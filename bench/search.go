package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/blevesearch/bleve/v2"

	"storagebroker/test/brokertest"
)

const engineFloor = "the engine directly"

// searchBody finds one category's records by a word of their names.
func searchBody(value string) string {
	return fmt.Sprintf(`{"query":{"match":{"name":%q}},"size":%d}`, value, pageRows)
}

func (e *entity) search() request {
	value := category(e.anyKey())
	return call("search", "", searchBody(value), quoted(value), pageRows)
}

// engine is an entity's index in OpenSearch, asked without the broker.
type engine struct {
	*entity
	address string
}

func (e engine) endpoint() endpoint { return endpoint{addresses: []string{e.address}} }

func (e engine) search() request {
	value := category(e.anyKey())
	return request{path: "/" + e.name() + "/_search", body: searchBody(value), want: quoted(value), times: pageRows}
}

// searchTrials build an index of a fifth of -size records and search it, through the broker and without it.
func (l *lab) searchTrials(b *backEnds) (indexing, searching trial) {
	records := l.size / 5
	plain, build := newEntity(b.site, records, ""), func(e *entity) int { return e.rebuild("search: true") }
	indexed := sync.OnceValue(func() *entity {
		build(plain()) // changes nothing after the trial of indexing
		return plain()
	})
	indexing = trial{name: "Indexing", once: true, headlines: []headline{{of: rate, against: engineFloor}}, sides: []side{single("broker", plain, build)}}
	searching = trial{name: "Search", connections: 16, headlines: []headline{{of: rate, against: engineFloor}},
		sides: []side{over("broker", indexed, (*entity).search)}}
	if b == l.real {
		searching.name += ", OpenSearch"
		direct := func() engine { return engine{indexed(), strings.TrimPrefix(b.set().Search, "http://")} }
		indexing.sides = append(indexing.sides, single(engineFloor, b.set, func(set brokertest.BackEnds) int { return l.bulkIndex(set.Search, records) }))
		searching.sides = []side{searching.sides[0].onJava(), over(engineFloor, direct, engine.search).onJava()}
		return indexing, searching
	}
	index := sync.OnceValue(func() bleve.Index { return l.bleveIndex(records) })
	indexing.sides = append(indexing.sides, single(engineFloor, plain, func(*entity) int { return int(must(index().DocCount())) }))
	// bleve goes on merging in this process, which must not be charged to the searches.
	merged := sync.OnceValue(func() bleve.Index {
		index()
		l.until("bleve's merges", time.Millisecond, func() bool {
			const while = 200 * time.Millisecond
			before := cpuSeconds(os.Getpid())
			time.Sleep(while)
			return cpuSeconds(os.Getpid())-before < 2*idleShare*while.Seconds()
		})
		return index()
	})
	searching.sides = append(searching.sides, looping(engineFloor, merged, func(index bleve.Index) int {
		query := bleve.NewMatchQuery(category(plain().anyKey()))
		query.SetField("name")
		search := bleve.NewSearchRequestOptions(query, pageRows, 0, false)
		search.Fields = []string{"*"}
		expect(len(must(index.Search(search)).Hits) == pageRows, "bleve missed records")
		return 1
	}))
	return indexing, searching
}

// rebuild changes a loaded entity's settings, and waits until they cover its records.
func (e *entity) rebuild(settings string) int {
	e.configure(settings, "")
	e.settle()
	return e.records
}

// bleveIndex indexes records with bleve's dynamic mapping, less what only sorts and fieldless queries need.
func (l *lab) bleveIndex(records int) bleve.Index {
	mapping := bleve.NewIndexMapping()
	mapping.DocValuesDynamic = false
	mapping.DefaultMapping.AddSubDocumentMapping("_all", bleve.NewDocumentDisabledMapping())
	index := must(bleve.New(filepath.Join(l.newFolder(), "index"), mapping))
	l.atEnd(func() { check(index.Close()) })
	inArrays(0, records, func(first, count int) {
		batch := index.NewBatch()
		for key := first; key < first+count; key++ {
			check(batch.Index(strconv.Itoa(key), newMerchant(key)))
		}
		check(index.Batch(batch))
	})
	return index
}

// bulkIndex indexes records with OpenSearch's default mapping.
func (l *lab) bulkIndex(url string, records int) int {
	index := &brokertest.Process{URL: url + "/" + brokertest.Name()}
	send := func(method, path, body string) {
		reply := must(index.Do(l.ctx, method, path, "", []byte(body), "Content-Type", "application/json"))
		expect(reply.Status == http.StatusOK && !strings.Contains(reply.Text, `"errors":true`), "OpenSearch: %.300s", reply.Text)
	}
	send(http.MethodPut, "", "")
	defer send(http.MethodDelete, "", "")
	inArrays(0, records, func(first, count int) {
		var lines strings.Builder
		for key := first; key < first+count; key++ {
			fmt.Fprintf(&lines, "{\"index\":{\"_id\":\"%d\"}}\n%s\n", key, usual(key))
		}
		send(http.MethodPost, "/_bulk", lines.String())
	})
	send(http.MethodPost, "/_refresh", "")
	return records
}
