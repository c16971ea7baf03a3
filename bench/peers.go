package main

import "slices"

const gatewayAlone = "gateway alone"

// peerTrials set the broker beside the other gateways and the floors.
func peerTrials(l *lab) []trial {
	servers, embedded := l.real, l.embedded
	onMySQL, onKafka, onSQLite := l.mysqlRivals(), l.kafkaRivals(), []rival{l.pocketBase}
	read := func(b *backEnds) side { return over("broker", b.stored, (*entity).read) }
	filter := func(b *backEnds) side { return over("broker", b.stored, (*entity).filter) }
	create := func(b *backEnds) side { return over("broker", b.written, (*entity).create) }
	// The peers of accepted writes only produce. The broker is also shown doing just that.
	gatewayOnly := newEntity(l.site(servers.set, "--roles", "gateway"), 0, "")

	trials := []trial{
		versus("Read by key, MySQL", read(servers), onMySQL, (*peer).read,
			servers.reads(sharedFloor, "/shared-read"), servers.reads(statementFloor, "/read"), over(constantFloor, servers.floor, (*floor).constant)),
		versus("20 filtered rows, MySQL", filter(servers), onMySQL, (*peer).filter, over(statementFloor, servers.floor, (*floor).filter)),
		versus("Create, persisted, Kafka and MySQL", create(servers).onJava(), onMySQL, (*peer).create,
			servers.creates(sharedFloor, "/shared-create"), servers.creates(statementFloor, "/create")),
		versus("Create, accepted, Kafka", over("broker", servers.written, (*entity).accept).settling(servers.written), onKafka, (*peer).create,
			servers.creates(produceFloor, "/produce"), over(gatewayAlone, gatewayOnly, (*entity).accept)),
		versus("Read by key, embedded", read(embedded), onSQLite, (*peer).read,
			embedded.reads(sharedFloor, "/shared-read"), over(constantFloor, embedded.floor, (*floor).constant)),
		versus("20 filtered rows, embedded", filter(embedded), onSQLite, (*peer).filter, over(statementFloor, embedded.floor, (*floor).filter)),
		versus("Create, embedded", create(embedded), onSQLite, (*peer).create, embedded.creates(sharedFloor, "/shared-create")),
		l.parentTrial(),
	}
	trials[3].headlines = append(trials[3].headlines, headline{of: rate, side: gatewayAlone, against: fastestPeer}, headline{of: rate, side: gatewayAlone, against: produceFloor})
	for i, b := range []*backEnds{servers, embedded} {
		on := []string{", MySQL", ", embedded"}[i]
		trials = append(trials,
			trial{name: "Array payloads" + on, connections: 4, headlines: []headline{{of: rate, against: sqlFloor}},
				sides: []side{over("broker", b.written, (*entity).createArray), looping(sqlFloor, b.floor, (*floor).writeLogged)}},
			trial{name: "One connection, read" + on, connections: 1, headlines: []headline{{of: median, against: statementFloor}},
				sides: []side{read(b), b.reads(statementFloor, "/read")}},
			trial{name: "One connection, create" + on, connections: 1, headlines: []headline{{of: median, against: commitFloor}},
				sides: []side{create(b), b.creates(commitFloor, "/produce-commit")}})
	}
	return trials
}

// versus returns a trial that sets the broker beside the fastest peer and the first floor.
func versus(name string, broker side, rivals []rival, work func(*peer) request, floors ...side) trial {
	sides := []side{broker}
	for _, r := range rivals {
		sides = append(sides, over(r.name, r.start, work).asPeer())
	}
	return trial{name: name, sides: slices.Concat(sides, floors), then: atPeersRate,
		headlines: []headline{{of: rate, against: fastestPeer}, {of: rate, against: floors[0].name}}}
}

// atPeersRate holds the broker to the fastest peer's top rate. The peer keeps the latencies of the runs
// that reached that rate: fixing its rate there too would only queue calls, to the broker's advantage.
func atPeersRate(r *result) trial {
	t := trial{name: r.name + ", at the peer's top rate", headlines: []headline{{of: tail, against: fastestPeer}},
		sides: []side{{name: "broker", run: func(pace) sample {
			skip("needs a peer")
			return nil
		}}}}
	if fastest := r.find(fastestPeer); fastest != nil {
		broker := r.sides[0]
		broker.java = false // The first trial has warmed the servers up.
		t.rate, t.sides = fastest.figure(rate), []side{broker, {name: fastest.name, peer: true, known: fastest.samples}}
	}
	return t
}
