package embedded

import (
	"errors"
	"maps"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"storagebroker/broker/log"
	"storagebroker/broker/log/sqllog"
	"storagebroker/broker/store"
)

// metadataBytes bounds the text that a consumer commits with an offset, as Kafka's default does.
const metadataBytes = 4096

func (c *connection) group(name string) store.Group { return store.Group{Scope: c.scope, Name: name} }

// commitOffsets answers once the offsets are durable.
func (c *connection) commitOffsets(r *kmsg.OffsetCommitRequest) (kmsg.Response, error) {
	verdict, err := c.mayCommit(r)
	if err != nil {
		return nil, err
	}
	response, places := r.ResponseKind().(*kmsg.OffsetCommitResponse), map[*sqllog.Partition]log.GroupOffset{}
	for _, askedTopic := range r.Topics {
		topic := kmsg.NewOffsetCommitResponseTopic()
		topic.Topic = askedTopic.Topic
		for _, asked := range askedTopic.Partitions {
			answer := kmsg.NewOffsetCommitResponseTopicPartition()
			p, _, code := c.openPartition(askedTopic.Topic, asked.Partition)
			place := log.GroupOffset{Offset: asked.Offset}
			if asked.Metadata != nil {
				place.Metadata = *asked.Metadata
			}
			switch answer.Partition, answer.ErrorCode = asked.Partition, code; {
			case p == nil:
			case verdict != 0:
				answer.ErrorCode = verdict
			case len(place.Metadata) > metadataBytes:
				answer.ErrorCode = kerr.OffsetMetadataTooLarge.Code
			default:
				places[p] = place
			}
			topic.Partitions = append(topic.Partitions, answer)
		}
		response.Topics = append(response.Topics, topic)
	}
	return response, c.Log.SavePlaces(c.ctx, c.group(r.Group), places)
}

// mayCommit returns 0 if the coordinator takes the sender for a current member of the group, or the group has none, and otherwise its code.
// It asks with a topic that the coordinator lacks, which is the last thing that it checks.
func (c *connection) mayCommit(r *kmsg.OffsetCommitRequest) (int16, error) {
	probe, topic := *r, kmsg.NewOffsetCommitRequestTopic()
	topic.Topic, topic.Partitions = "none", []kmsg.OffsetCommitRequestTopicPartition{kmsg.NewOffsetCommitRequestTopicPartition()}
	if probe.Group, probe.Topics = c.scoped(r.Group), []kmsg.OffsetCommitRequestTopic{topic}; probe.Group == "" {
		return kerr.InvalidGroupID.Code, nil
	}
	answer, err := c.ask(&probe)
	if err != nil {
		return 0, err
	}
	if code := answer.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode; code != kerr.UnknownTopicOrPartition.Code {
		return code, nil
	}
	return 0, nil
}

// places returns a group's places in the topics that the login may read.
func (c *connection) places(group string) (map[*sqllog.Partition]log.GroupOffset, error) {
	if c.scoped(group) == "" {
		return nil, nil
	}
	places, err := c.Log.Places(c.ctx, c.group(group))
	maps.DeleteFunc(places, func(p *sqllog.Partition, _ log.GroupOffset) bool { return !c.mayRead(p.Topic) })
	return places, err
}

func (c *connection) fetchOffsets(r *kmsg.OffsetFetchRequest) (kmsg.Response, error) {
	const firstWithManyGroups = 8
	if r.Version < firstWithManyGroups {
		r.Groups = []kmsg.OffsetFetchRequestGroup{{Group: r.Group}}
		if r.Topics != nil {
			r.Groups[0].Topics = []kmsg.OffsetFetchRequestGroupTopic{}
		}
		for _, topic := range r.Topics {
			r.Groups[0].Topics = append(r.Groups[0].Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: topic.Topic, Partitions: topic.Partitions})
		}
	}
	response, answered := r.ResponseKind().(*kmsg.OffsetFetchResponse), map[string]bool{}
	for _, asked := range r.Groups {
		if !answered[asked.Group] {
			group, err := c.groupOffsets(asked)
			if err != nil {
				return nil, err
			}
			answered[asked.Group], response.Groups = true, append(response.Groups, group)
		}
	}
	if r.Version < firstWithManyGroups {
		response.ErrorCode = response.Groups[0].ErrorCode
		for _, found := range response.Groups[0].Topics {
			topic := kmsg.NewOffsetFetchResponseTopic()
			topic.Topic = found.Topic
			for _, partition := range found.Partitions {
				topic.Partitions = append(topic.Partitions, kmsg.OffsetFetchResponseTopicPartition(partition))
			}
			response.Topics = append(response.Topics, topic)
		}
	}
	return response, nil
}

// groupOffsets answers for the partitions that are asked about, or for all in which the group has a place.
func (c *connection) groupOffsets(asked kmsg.OffsetFetchRequestGroup) (kmsg.OffsetFetchResponseGroup, error) {
	group := kmsg.NewOffsetFetchResponseGroup()
	group.Group = asked.Group
	places, err := c.places(asked.Group)
	if errors.Is(err, store.ErrOffsetDamaged) {
		group.ErrorCode = kerr.UnknownServerError.Code
		return group, nil
	}
	if asked.Topics == nil {
		held := map[string][]int32{}
		for p := range places {
			held[p.Topic.Name] = append(held[p.Topic.Name], p.Index)
		}
		for name, partitions := range held {
			asked.Topics = append(asked.Topics, kmsg.OffsetFetchRequestGroupTopic{Topic: name, Partitions: partitions})
		}
	}
	answered := map[*sqllog.Partition]bool{}
	for _, askedTopic := range asked.Topics {
		topic := kmsg.NewOffsetFetchResponseGroupTopic()
		topic.Topic = askedTopic.Topic
		for _, index := range askedTopic.Partitions {
			answer := kmsg.NewOffsetFetchResponseGroupTopicPartition()
			answer.Partition, answer.Offset, answer.LeaderEpoch, answer.Metadata = index, -1, noEpoch, new("")
			p, _, code := c.openPartition(askedTopic.Topic, index)
			if place, found := places[p]; found {
				answer.Offset, answer.Metadata = place.Offset, &place.Metadata
			} else if code == kerr.TopicAuthorizationFailed.Code {
				answer.ErrorCode = code
			}
			if p == nil || !answered[p] {
				answered[p], topic.Partitions = true, append(topic.Partitions, answer)
			}
		}
		group.Topics = append(group.Topics, topic)
	}
	return group, err
}
