package main

import (
	"cmp"
	"errors"
	"fmt"
	"log"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// trial is one piece of work, done in turn by several sides. The first side is the broker.
type trial struct {
	name string
	// connections is 64 unless set, and rate fixes the calls a second.
	connections int
	rate        float64
	// once is for long work, which gets no warm-up and one round.
	once      bool
	sides     []side
	headlines []headline
	// then returns a trial that depends on this one's figures.
	then func(*result) trial
}

// side is one way to do a trial's work. It starts what it needs at its first run, before it measures.
type side struct {
	name string
	peer bool
	// java marks a side that is the first to give Kafka or OpenSearch its kind of work.
	java bool
	run  func(pace) sample
	// known are figures from an earlier trial, in place of runs.
	known []sample
}

func (s side) asPeer() side {
	s.peer = true
	return s
}

func (s side) onJava() side {
	s.java = true
	return s
}

// warmUp is the length of the run that is not counted. Java and Node.js compile their code as it runs, on the same cores.
func (s side) warmUp(span time.Duration) time.Duration {
	switch {
	case s.java:
		return 60 * span
	case s.peer:
		return 4 * span
	}
	return span / 2
}

// server is something that takes HTTP requests.
type server interface{ endpoint() endpoint }

// over returns the side that sends a server one kind of request.
func over[S server](name string, at func() S, next func(S) request) side {
	return side{name: name, run: func(p pace) sample {
		s := at()
		to := s.endpoint()
		figures := p.measure(func() tally { return hammer(to, p, func() request { return next(s) }) })
		figures[memory], _ = megabytes(to.pid)
		return figures
	}}
}

// looping returns the side that repeats a step in this process.
func looping[S any](name string, at func() S, step func(S) (items int)) side {
	return side{name: name, run: func(p pace) sample {
		s := at()
		return p.measure(func() tally { return repeat(p, func() int { return step(s) }) })
	}}
}

// single returns the side that does one long step.
func single[S any](name string, at func() S, step func(S) (items int)) side {
	return side{name: name, run: func(p pace) sample {
		s := at()
		return p.measure(func() tally { return tally{items: step(s)} })
	}}
}

// headline is a row of the summary: a side's figure, and its ratio to another side's.
type headline struct {
	of metric
	// side is the first unless named, or everySide. against may be empty.
	side, against string
}

const (
	everySide   = "*"
	fastestPeer = "fastest peer"
)

// outcome is how one side did.
type outcome struct {
	side
	samples []sample
	err     error
}

func (o *outcome) wasSkipped() bool {
	_, is := errors.AsType[skipped](o.err)
	return is
}

func (o *outcome) sorted(of metric) (figures []float64) {
	for _, s := range o.samples {
		figures = append(figures, s[of])
	}
	slices.Sort(figures)
	return figures
}

// figure is the median of the rounds, or 0 for a side that did not run.
func (o *outcome) figure(of metric) float64 {
	if o == nil || o.err != nil {
		return 0
	}
	figures := o.sorted(of)
	return (figures[(len(figures)-1)/2] + figures[len(figures)/2]) / 2
}

// result is a finished trial.
type result struct {
	trial
	outcomes []*outcome
}

// find returns a side's outcome by name, or nil.
func (r *result) find(name string) (found *outcome) {
	for _, o := range r.outcomes {
		if o.name == name || name == "" {
			return o
		}
		if name == fastestPeer && o.peer && o.figure(rate) > found.figure(rate) {
			found = o
		}
	}
	return found
}

func (r *result) failed() bool {
	return slices.ContainsFunc(r.outcomes, func(o *outcome) bool { return o.err != nil && !o.wasSkipped() })
}

var notWord = regexp.MustCompile(`[^a-z0-9]+`)

func slug(name string) string {
	return strings.Trim(notWord.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// run warms every side up and then interleaves their rounds, so that a slow minute hits them all.
func (l *lab) run(t trial, span time.Duration) *result {
	start, r := time.Now(), &result{trial: t}
	for _, s := range t.sides {
		r.outcomes = append(r.outcomes, &outcome{side: s, samples: s.known})
	}
	first, last := 0, l.rounds
	if t.once {
		first = last
	}
	for round := first; round <= last; round++ {
		for _, o := range r.outcomes {
			if o.err != nil || o.run == nil {
				continue
			}
			p := pace{connections: cmp.Or(t.connections, 64), rate: t.rate, span: span, processes: &l.processes}
			if round == 0 {
				p.span = o.warmUp(span)
			}
			if round == last && l.profiles != "" && !o.peer {
				p.profile = filepath.Join(l.profiles, slug(t.name)+"."+slug(o.name))
			}
			o.err = attempt(func() {
				check(l.ctx.Err())
				if s := o.run(p); round > 0 {
					o.samples = append(o.samples, s)
				}
			})
			// With no broker to compare them with, the others need not run.
			if o == r.outcomes[0] && o.wasSkipped() {
				r.outcomes = r.outcomes[:1]
				break
			}
		}
	}
	var brief []string
	for _, o := range r.outcomes {
		if o.err != nil {
			brief = append(brief, fmt.Sprintf("%s: %v", o.name, o.err))
		} else {
			brief = append(brief, o.name+" "+number(o.figure(rate))+rate.unit)
		}
	}
	log.Printf("%s (%.0f s): %s", t.name, time.Since(start).Seconds(), strings.Join(brief, "; "))
	return r
}
