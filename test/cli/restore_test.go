package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"storagebroker/broker/log"
	"storagebroker/dispatch"
	"storagebroker/test/brokertest"
)

// restoring returns a shell with a process's keys, and the command that restores a backup as that process's store.
func restoring(t *testing.T, backup string, p *brokertest.Process) (shell, []string) {
	s := at(t, p.URL)
	s.env = slices.Concat(s.env, p.Env, []string{"TMPDIR=" + s.dir})
	return s, slices.Concat([]string{"restore", backup, "--data", p.Data}, p.Flags)
}

// killWhileIndexing runs a restore up to its last stage, at which the search server falls silent, and kills it.
func killWhileIndexing(s shell, args []string, search string) {
	server, err := url.Parse(search)
	require.NoError(s.t, err)
	reached := make(chan struct{}, 1)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case search == "" && r.Method == http.MethodGet:
			http.Error(w, `{"error":{"type":"index_not_found_exception"},"status":404}`, http.StatusNotFound)
		case search != "" && !strings.HasSuffix(r.URL.Path, "_bulk"):
			httputil.NewSingleHostReverseProxy(server).ServeHTTP(w, r)
		default:
			_, _ = io.Copy(io.Discard, r.Body) // only then does the server notice that its client is gone
			select {
			case reached <- struct{}{}:
			default:
			}
			<-r.Context().Done()
		}
	}))
	defer proxy.Close()
	var problems strings.Builder
	cmd := s.command(append(slices.Clip(args), "--search", proxy.URL)...)
	cmd.Stderr = &problems
	require.NoError(s.t, cmd.Start())
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case <-reached:
		require.NoError(s.t, cmd.Process.Kill())
		<-exited
	case err := <-exited:
		require.Fail(s.t, "the restore ended early", "%v: %s", err, &problems)
	}
}

func TestAStoreMovesToOtherBackEndsWithNothingDifferent(t *testing.T) {
	t.Parallel()
	shop := newMusicShop(t)
	source := shop.owner.Process
	require.NoError(t, source.Cluster(t).Commit(t.Context(), shop.group(), shop.topic("customer"), 0, log.GroupOffset{Offset: 7}))

	// The backup has writes that were accepted and not yet persisted.
	restart := func(flags ...string) {
		source.Stop(syscall.SIGTERM)
		source.Flags = flags
		require.NoError(t, source.Start())
	}
	restart("--roles", "gateway")
	for _, entity := range []string{"track", "play"} {
		waiting := dispatch.Dispatch{Entity: entity, Operation: dispatch.Update, ID: "waiting-" + entity, Wait: dispatch.WaitAccepted}
		shop.owner.Send(t, waiting, brokertest.JSON(`{"id":1,"name":"Waiting"}`)).Expect(t, http.StatusAccepted)
	}
	s := at(t, source.URL).with("STORAGE_BROKER_ADMIN_KEY", brokertest.AdminKey)
	s.ok("backup", "saved.tar.gz")
	backup := filepath.Join(s.dir, "saved.tar.gz")
	restart()
	want := shop.picture(t, source)

	move := func(t *testing.T, search string, flags ...string) {
		p := brokertest.New(t, flags...)
		s, args := restoring(t, backup, p)
		killWhileIndexing(s, args, search)
		require.ErrorContains(t, p.Start(), "has not finished")
		require.Contains(t, s.ok(args...), fmt.Sprintf("restored and checked 2 tenants with %d records", shop.records))
		left, err := os.ReadDir(s.dir)
		require.NoError(t, err)
		assert.Empty(t, left, "the unpacked copies are gone")
		require.Contains(t, s.fails(args...), "a backup is never restored over data")

		require.NoError(t, p.Start())
		defer shop.purge(t, p)
		got := shop.picture(t, p)
		for name := range want {
			require.Equal(t, want[name], got[name], name)
		}
		committed, err := p.Cluster(t).Committed(t.Context(), shop.group(), shop.topic("customer"), 0)
		require.NoError(t, err)
		assert.Equal(t, int64(7), committed.Offset)
		shop.goesOn(t, p)

		if !p.OwnsKafka() {
			other, args := restoring(t, backup, brokertest.New(t, "--kafka", p.Kafka))
			require.Regexp(t, `topic \S+ is in use`, other.fails(args...))
		}
		if search != "" {
			other, args := restoring(t, backup, brokertest.New(t, "--search", search))
			require.Regexp(t, `search index \S+ is in use`, other.fails(args...))
		}
	}
	brokertest.EachSet(t, func(t *testing.T, set brokertest.BackEnds) { move(t, set.Search, set.FlagsWithKafka(t)...) })
	if sets := brokertest.Real(); len(sets) > 0 {
		t.Run("only SQL", func(t *testing.T) { move(t, "", "--sql", sets[0].Flags(t)[3]) })
	}
}

func TestARehearsalHoldsItsTopicsUntilTheyAreDeleted(t *testing.T) {
	t.Parallel()
	source := brokertest.Start(t)
	topic := source.Onboard(t, `entities: {item: {}}`).Tenant + ".persist"
	s := at(t, source.URL).with("STORAGE_BROKER_ADMIN_KEY", brokertest.AdminKey).with("STORAGE_BROKER_MASTER_KEY", brokertest.MasterKey)
	s.ok("backup", "saved.tar.gz")
	kafka := brokertest.FakeKafka(t)
	s.ok("restore", "saved.tar.gz", "--kafka", kafka, "--data", "rehearsal")
	again := []string{"restore", "saved.tar.gz", "--kafka", kafka, "--data", "final"}
	require.Contains(t, s.fails(again...), "topic "+topic+" is in use")
	brokertest.New(t, "--kafka", kafka).DropTopic(t, topic)
	s.ok(again...)
}

func TestWhatIsBeingErasedIsNotCopiedToKafka(t *testing.T) {
	t.Parallel()
	source := brokertest.Start(t)
	owner := source.Onboard(t, `entities: {item: {notify: {actionTopics: true}}}`)
	topic := owner.Tenant + ".item.actions.global"
	owner.Load(t, "item", brokertest.JSON(`[{"id":1,"name":"zq-erased"},{"id":2,"name":"zq-kept","pin":"zq-sealed"}]`))
	owner.Republish(t, "item", topic).Expect(t, http.StatusOK) // these messages are kept as bytes, and cleaned a second after an erasure
	owner.Send(t, dispatch.Dispatch{Entity: "item", Operation: dispatch.Delete, Erase: true}, brokertest.JSON(`{"id":1}`)).Expect(t, http.StatusOK)
	source.Stop(syscall.SIGKILL)
	source.Flags = []string{"--roles", "gateway"}
	require.NoError(t, source.Start())
	source.Configure(t, owner.Tenant, `entities: {item: {encrypt: [pin], notify: {actionTopics: true}}}`).Expect(t, http.StatusOK)
	s := at(t, source.URL).with("STORAGE_BROKER_ADMIN_KEY", brokertest.AdminKey)
	s.ok("backup", "saved.tar.gz")

	p := brokertest.New(t, "--kafka", brokertest.FakeKafka(t))
	target, args := restoring(t, filepath.Join(s.dir, "saved.tar.gz"), p)
	target.ok(args...)
	var copied []byte
	for _, message := range brokertest.Messages(t, p.Cluster(t), topic) {
		copied = append(copied, message.Value...)
	}
	require.Contains(t, string(copied), "zq-kept")
	require.NotRegexp(t, "zq-erased|zq-sealed", string(copied))
}

func TestABackupBesideKafkaStaysWithThatKafka(t *testing.T) {
	t.Parallel()
	source := brokertest.New(t, "--kafka", brokertest.FakeKafka(t))
	source.Env = source.Env[:1] // it generates its master key
	require.NoError(t, source.Start())
	owner := source.Onboard(t, `entities: {item: {encrypt: [pin]}}`)
	owner.Load(t, "item", brokertest.JSON(`[{"id":1,"pin":"1234"}]`))
	s := at(t, source.URL).with("STORAGE_BROKER_ADMIN_KEY", brokertest.AdminKey)
	s.ok("backup", "saved.tar.gz")
	source.Stop(syscall.SIGTERM)

	require.Contains(t, s.fails("restore", "saved.tar.gz", "--kafka", brokertest.FakeKafka(t)), "on the Kafka that its broker had")
	p := brokertest.New(t, source.Flags...)
	p.Env = source.Env
	s.ok("restore", "saved.tar.gz", "--kafka", source.Kafka, "--data", p.Data)
	require.NoError(t, p.Start())
	assert.Equal(t, `"1234"`, owner.At(p).Call(t, "item", dispatch.Update, `{"id":1,"n":1}`).At("data.pin"))
	assert.Empty(t, owner.At(p).Status(t, "item").Alarms)
}
