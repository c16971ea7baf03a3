package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"sync"
)

const (
	oneOfEach, twoOfEach = "one gateway, one persister", "two gateways, two persisters"

	scaleReads, scaleCreates, scaleFollowed = "Split roles, read by key", "Split roles, create", "Split roles, create with search and events"
)

// splitSite runs each role in its own process on the real servers, with some gateways and as many persisters.
func (l *lab) splitSite(count int) func() *site {
	return sync.OnceValue(func() *site {
		s := l.newSite(l.real.set())
		for _, role := range []string{"gateway", "persister"} {
			for i := range count {
				s.launch(fmt.Sprint(role, " ", i+1), s.add("--roles", role))
			}
		}
		for _, role := range []string{"indexer", "notifier"} {
			s.launch(role, s.add("--roles", role))
		}
		return s
	})
}

// scaleTrials give each gateway 64 connections. With eight partitions it is unlikely that one persister gets them all.
func scaleTrials(l *lab) []trial {
	single := l.splitSite(1)
	one, two := newEntity(single, l.size/5, "partitions: 8"), newEntity(l.splitSite(2), l.size/5, "partitions: 8")
	followed := newEntity(single, 0, "search: true, notify: {actionTopics: true}")
	doubled := func(name string, next func(*entity) request) trial {
		return trial{name: name, sides: []side{over(twoOfEach, two, next), over(oneOfEach, one, next)}, headlines: []headline{{of: cost, against: oneOfEach}}}
	}
	most := func(work string, load side) trial {
		return trial{name: "One tenant's log at 500 connections, " + work, connections: 500, sides: []side{load}, headlines: []headline{{of: rate}}}
	}
	return []trial{
		doubled(scaleReads, (*entity).read), doubled("Split roles, 20 filtered rows", (*entity).filter), doubled(scaleCreates, (*entity).create),
		most("creates", over(oneOfEach, newEntity(single, 0, ""), (*entity).create)),
		most("transfers", transferring(oneOfEach, newBank(single, l.size/5), &chooser{accounts: l.size / 5})),
		// The sizing table takes its writes from this one, whose batches are more like those of a busy broker.
		{name: scaleFollowed, connections: 256, headlines: []headline{{of: cost}}, sides: []side{{name: oneOfEach, java: true, run: func(p pace) sample {
			e := followed()
			return p.measure(func() tally {
				t := hammer(e.endpoint(), p, e.create)
				e.settle()
				return tally{items: t.items, latencies: t.latencies}
			})
		}}}},
	}
}

// The sizing table's assumptions.
const (
	writeShare  = 0.1
	utilization = 0.7
	serverCores = 64
)

// sizing writes each process's share of a call's CPU time, and the cores that follow from those times.
func sizing(out io.Writer, results []*result) {
	processes := []string{"gateway 1", "gateway 2", "persister 1", "persister 2", "indexer", "notifier", kafkaServer, sqlServer, searchServer}
	shares, lone := [][]string{append([]string{"CPU, µs a call", "Processes"}, processes...)}, map[string]*outcome{}
	for _, r := range results {
		lone[r.name] = r.find(oneOfEach)
		for _, o := range slices.Backward(r.outcomes) {
			row := []string{r.name, o.name}
			for _, process := range processes {
				cell := o.spell(costOf(process))
				if cell != "" {
					cell += fmt.Sprintf(" (%.0f%%)", 100*o.figure(costOf(process))/o.figure(cost))
				}
				row = append(row, cell)
			}
			if o.err == nil {
				shares = append(shares, row)
			}
		}
	}
	table(out, shares)
	read, write := lone[scaleReads], lone[scaleFollowed]
	if read.figure(costOf(sqlServer)) == 0 || write.figure(cost) == 0 {
		return
	}
	// micros is what a process spends on the average call. A read passes only the gateway and the SQL server.
	micros := func(process string) float64 {
		spent := writeShare * write.figure(costOf(process))
		if process == processes[0] || process == sqlServer {
			spent += (1 - writeShare) * read.figure(costOf(process))
		}
		return spent
	}
	processes = slices.DeleteFunc(processes, func(process string) bool { return strings.HasSuffix(process, " 2") })
	cores := [][]string{{"Calls a second"}}
	for _, process := range processes {
		cores[0] = append(cores[0], strings.TrimSuffix(process, " 1"))
	}
	for _, calls := range []int{10_000, 100_000, 300_000, 1_000_000} {
		row := []string{whole(calls)}
		for _, process := range processes {
			row = append(row, whole(max(1, int(math.Ceil(float64(calls)*micros(process)/1e6/utilization)))))
		}
		cores = append(cores, row)
	}
	must(fmt.Fprintf(out, "Cores needed, calculated and not measured: %.0f%% reads by key, %.0f%% creates with search and events, cores %.0f%% busy.\n\n",
		100*(1-writeShare), 100*writeShare, 100*utilization))
	table(out, cores)
	must(fmt.Fprintf(out, "The first bottleneck is %s: it is the one part that cannot be given more machines. At %s µs a call, a server of %d cores is full at %s calls a second.\n\n",
		sqlServer, number(micros(sqlServer)), serverCores, whole(int(serverCores*utilization*1e3/micros(sqlServer))*1000)))
}
