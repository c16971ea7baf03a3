package catalog

import (
	"cmp"
	"slices"
	"strings"

	"storagebroker/broker/log"
	"storagebroker/tenant/keys"
)

// SitesTopic carries this site's tenants and API keys to the other data centers.
const SitesTopic = "storage-broker.sites"

// News is one message of SitesTopic: the whole shared state of a tenant or a key.
// Merging it is idempotent and commutative, so it may come late, twice or by way of a third site.
type News struct {
	Tenant *Shared `json:"tenant,omitempty"`
	Key    *Key    `json:"key,omitempty"`
	// With a tenant, Store is the identity of the site's store, and Outlets has the site topic of each log by its id. Format 1 has neither.
	Store   string           `json:"store,omitempty"`
	Outlets map[int64]Outlet `json:"outlets,omitempty"`
}

// Outlet is a site topic. A former one is no longer written to, and may still hold changes that a peer has yet to read.
type Outlet struct {
	Topic  string `json:"topic"`
	Former bool   `json:"former,omitempty"`
	// Embedded tells that it is kept in the site's store, which therefore lacks whatever the topic has lost.
	Embedded bool `json:"embedded,omitempty"`
}

// seal returns news as a message's value. A site of format 1 refuses that by its number, and takes it in once it is upgraded.
// Keys go as format 1 where they can, so that every site hears of a revocation.
func (c *Catalog) seal(news *News, name string) ([]byte, error) {
	if news.Key != nil && news.Key.Grant.Expires.IsZero() {
		return c.vault.SealForPeers(encode(news), name)
	}
	return sealEntry(c.vault.SealForPeers, encode(news), name)
}

// outlets returns the site topic of each of the tenant's logs.
func (s *State) outlets(embedded bool) map[int64]Outlet {
	outlets := map[int64]Outlet{}
	if s.Log != nil {
		outlets[s.Log.ID] = Outlet{Topic: s.Log.SitesTopic(), Embedded: embedded}
	}
	for _, l := range s.Layouts {
		if own := l.OwnLog(); own != nil {
			outlets[l.ID] = Outlet{Topic: own.SitesTopic(), Former: l.SharesLog, Embedded: embedded}
		}
	}
	return outlets
}

// siteTopics returns those that the tenant writes to.
func (s *State) siteTopics() (specs []log.Spec) {
	if !s.Replicated {
		return nil
	}
	if s.Log != nil {
		specs = append(specs, s.Log.SitesSpec())
	}
	for _, l := range s.Layouts {
		if !l.SharesLog {
			specs = append(specs, l.OwnLog().SitesSpec())
		}
	}
	return specs
}

// Export returns what changed after a revision, sealed for the other sites, and
// the revision that it reaches. purged tells that a tenant in it was purged.
func (c *Catalog) Export(after int64) (messages []log.Message, revision int64, purged bool, err error) {
	type row struct {
		News
		name     string
		revision int64
	}
	var rows []row
	revision = c.Revision()
	c.mu.RLock()
	for _, t := range c.tenants {
		if shared := t.Shared; t.Revision > after && !t.Unprepared() {
			shared.Keys, purged = shared.Keys.Shared(), purged || len(t.Leftovers) > 0 || t.Config == nil && t.Generation > 0
			rows = append(rows, row{News{Tenant: &shared, Store: c.Identity, Outlets: t.outlets(c.Embedded)}, TenantEntry(t.Name), t.Revision})
		}
	}
	for _, key := range c.keys {
		if key.revision > after {
			rows = append(rows, row{News{Key: key}, keyPrefix + key.ID, key.revision})
		}
	}
	c.mu.RUnlock()
	slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.revision, b.revision) })
	for _, row := range rows {
		sealed, err := c.seal(&row.News, row.name)
		if err != nil {
			return nil, 0, false, err
		}
		messages = append(messages, log.Message{Topic: SitesTopic, Key: []byte(row.name), Value: sealed})
	}
	return messages, revision, purged, nil
}

// TenantEntry is the Kafka key under which a tenant is exported.
func TenantEntry(name string) string { return tenantPrefix + name }

// OpenNews reads a message of another site's SitesTopic. It fails with keys.ErrUnknownKey
// or keys.ErrNewerFormat where it cannot tell whether a site wrote it.
func (c *Catalog) OpenNews(message *log.Message) (got News, err error) {
	name := string(message.Key)
	if !strings.HasPrefix(name, tenantPrefix) && !strings.HasPrefix(name, keyPrefix) {
		return got, keys.ErrForged
	}
	body, err := openEntry(c.vault.OpenFromPeer, message.Value, name)
	if err == nil {
		err = decode(body, &got)
	}
	if err == nil && got.Tenant == nil && got.Key == nil {
		err = keys.ErrNewerFormat
	}
	return got, err
}
