package embedded

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"storagebroker/broker/log"
)

// A group that only has offsets is unknown to the coordinator. These requests show it as Kafka would.
const (
	emptyState, deadState = "Empty", "Dead"
	consumerProtocol      = "consumer"
	classicType           = "classic"
)

func (c *connection) listGroups(r *kmsg.ListGroupsRequest) (kmsg.Response, error) {
	states, types := r.StatesFilter, r.TypesFilter
	r.StatesFilter, r.TypesFilter = nil, nil
	answer, err := c.ask(r)
	if err != nil {
		return nil, err
	}
	stored, err := c.Log.Groups(c.ctx, c.scope)
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.ListGroupsResponse)
	known, listed := response.Groups, map[string]bool{}
	response.Groups = nil
	for _, group := range known {
		var own bool
		if group.Group, own = c.unscoped(group.Group); own {
			listed[group.Group], response.Groups = true, append(response.Groups, group)
		}
	}
	for _, name := range stored {
		places, err := c.places(name)
		if err != nil {
			return nil, err
		}
		if len(places) > 0 && !listed[name] {
			group := kmsg.NewListGroupsResponseGroup()
			group.Group, group.ProtocolType, group.GroupState, group.GroupType = name, consumerProtocol, emptyState, classicType
			response.Groups = append(response.Groups, group)
		}
	}
	passes := func(filter []string, value string) bool {
		return len(filter) == 0 || slices.ContainsFunc(filter, func(wanted string) bool { return strings.EqualFold(wanted, value) })
	}
	response.Groups = slices.DeleteFunc(response.Groups, func(group kmsg.ListGroupsResponseGroup) bool {
		return !passes(states, group.GroupState) || !passes(types, group.GroupType)
	})
	return response, nil
}

// scopeAll returns the different names among some groups, and puts in their place what the coordinator calls those.
func (c *connection) scopeAll(groups *[]string) []string {
	names := slices.Compact(slices.Sorted(slices.Values(*groups)))
	*groups = make([]string, len(names))
	for i, name := range names {
		(*groups)[i] = c.scoped(name)
	}
	return names
}

func (c *connection) describeGroups(r *kmsg.DescribeGroupsRequest) (kmsg.Response, error) {
	names := c.scopeAll(&r.Groups)
	answer, err := c.ask(r)
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.DescribeGroupsResponse)
	for i := range response.Groups {
		group := &response.Groups[i]
		places, err := c.places(names[i])
		if err != nil {
			return nil, err
		}
		if group.Group = names[i]; group.State == deadState && len(places) > 0 {
			group.State, group.ProtocolType = emptyState, consumerProtocol
		}
	}
	return response, nil
}

// deleteGroups takes away, of each group that has no member, its places in the topics that the login may read.
func (c *connection) deleteGroups(r *kmsg.DeleteGroupsRequest) (kmsg.Response, error) {
	names := c.scopeAll(&r.Groups)
	answer, err := c.ask(r)
	if err != nil {
		return nil, err
	}
	response := answer.(*kmsg.DeleteGroupsResponse)
	for i := range response.Groups {
		group := &response.Groups[i]
		if group.Group = names[i]; group.ErrorCode != 0 && group.ErrorCode != kerr.GroupIDNotFound.Code {
			continue
		}
		places, err := c.places(names[i])
		if err != nil {
			return nil, err
		}
		for p := range places {
			places[p], group.ErrorCode = log.GroupOffset{Offset: -1}, 0
		}
		if err := c.Log.SavePlaces(c.ctx, c.group(names[i]), places); err != nil {
			return nil, err
		}
	}
	return response, nil
}
