package transfer

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"storagebroker/client"
	"storagebroker/dispatch"
)

func TestAnExportIsOneSnapshotIfTheRoleMayReadThePast(t *testing.T) {
	for allowed, want := range map[bool][]string{true: {"now", ""}, false: {"now", "", ""}} {
		var asked []string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var call dispatch.Call
			_ = json.NewDecoder(r.Body).Decode(&call)
			switch asked = append(asked, call.Dispatch.AsOf); {
			case call.Dispatch.AsOf != "" && !allowed:
				w.WriteHeader(http.StatusForbidden)
				_ = json.NewEncoder(w).Encode(dispatch.Problemf(dispatch.Forbidden, "no history"))
			case call.Dispatch.Cursor == "":
				_, _ = w.Write([]byte(`{"data":[1],"next":"more"}`))
			default:
				_, _ = w.Write([]byte(`{"data":[2],"next":null}`))
			}
		}))
		t.Cleanup(server.Close)
		broker, err := client.New(server.URL, "key")
		require.NoError(t, err)
		var out strings.Builder
		job := Export{Broker: broker, Entity: "item", Query: "values(id)", Snapshot: true, Progress: func(int) {}}
		_, err = job.Run(t.Context(), &out)
		require.NoError(t, err)
		require.Equal(t, "1\n2\n", out.String())
		require.Equal(t, want, asked)
	}
}
