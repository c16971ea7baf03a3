package topic

import (
	"context"
	"time"

	"github.com/IBM/sarama"

	"storagebroker/broker/log"
)

// Bounds returns the offset of a partition's first message, and the offset after its last committed one.
func (c *Cluster) Bounds(ctx context.Context, name string, partition int32) (first, next int64, err error) {
	first, next, err = c.bounds(ctx, place{name, partition})
	return first, next, about(name, err)
}

func (c *Cluster) bounds(ctx context.Context, at place) (first, next int64, err error) {
	if first, err = c.offsetAt(ctx, at, sarama.OffsetOldest); err != nil {
		return 0, 0, err
	}
	next, err = c.offsetAt(ctx, at, sarama.OffsetNewest)
	return first, next, err
}

// Trim drops a partition's messages that are both older than before and below the offset limit.
func (c *Cluster) Trim(ctx context.Context, name string, partition int32, before time.Time, limit int64) error {
	at := place{name, partition}
	first, next, err := c.bounds(ctx, at)
	cut := min(limit, next)
	if err != nil || cut <= first {
		return about(name, err)
	}
	young, err := c.offsetAt(ctx, at, max(before.UnixMilli(), 0))
	if young >= 0 {
		cut = min(cut, young)
	}
	if err != nil || cut <= first {
		return about(name, err)
	}
	return about(name, c.atLeader(ctx, at, func(leader *node) error {
		answer, err := ask(ctx, leader, (*sarama.Broker).DeleteRecords, &sarama.DeleteRecordsRequest{
			Version: 1,
			Timeout: brokerTimeout,
			Topics:  map[string]*sarama.DeleteRecordsRequestTopic{name: {PartitionOffsets: map[int32]int64{partition: cut}}},
		})
		if err != nil {
			return err
		}
		if answer.Topics[name] == nil || answer.Topics[name].Partitions[partition] == nil {
			return sarama.ErrIncompleteResponse
		}
		return refusal(answer.Topics[name].Partitions[partition].Err)
	}))
}

// offsetAt returns the offset of the first message at or after a time in milliseconds, or -1 if there
// is none. The time may also be sarama.OffsetOldest or sarama.OffsetNewest.
func (c *Cluster) offsetAt(ctx context.Context, at place, millis int64) (offset int64, err error) {
	err = c.atLeader(ctx, at, func(leader *node) error {
		request := &sarama.OffsetRequest{Version: 3, IsolationLevel: sarama.ReadCommitted}
		request.AddBlock(at.topic, at.partition, millis, 1)
		answer, err := ask(ctx, leader, (*sarama.Broker).GetAvailableOffsets, request)
		if err != nil {
			return err
		}
		block := answer.GetBlock(at.topic, at.partition)
		if block == nil {
			return sarama.ErrIncompleteResponse
		}
		offset = block.Offset
		return refusal(block.Err)
	})
	return offset, err
}

// Commit records where a group stands in a partition, without joining the group.
// Kafka forgets it after offsets.retention.minutes (seven days by default) with no further commit.
func (c *Cluster) Commit(ctx context.Context, group, name string, partition int32, at log.GroupOffset) error {
	return c.atCoordinator(ctx, group, name, func(coordinator *node) error {
		request := &sarama.OffsetCommitRequest{Version: 5, ConsumerGroup: group, ConsumerGroupGeneration: sarama.GroupGenerationUndefined}
		request.AddBlock(name, partition, at.Offset, 0, at.Metadata)
		answer, err := ask(ctx, coordinator, (*sarama.Broker).CommitOffset, request)
		if err != nil {
			return err
		}
		code, answered := answer.Errors[name][partition]
		if !answered {
			return sarama.ErrIncompleteResponse
		}
		return refusal(code)
	})
}

// Committed returns what a group last committed in a partition, or an offset of -1.
func (c *Cluster) Committed(ctx context.Context, group, name string, partition int32) (log.GroupOffset, error) {
	at := log.GroupOffset{Offset: -1}
	err := c.atCoordinator(ctx, group, name, func(coordinator *node) error {
		request := &sarama.OffsetFetchRequest{Version: 5, ConsumerGroup: group}
		request.AddPartition(name, partition)
		answer, err := ask(ctx, coordinator, (*sarama.Broker).FetchOffset, request)
		if err != nil || answer.Err == sarama.ErrGroupIDNotFound {
			return err
		}
		if block := answer.GetBlock(name, partition); block != nil && answer.Err == sarama.ErrNoError {
			at = log.GroupOffset{Offset: block.Offset, Metadata: block.Metadata}
			return refusal(block.Err)
		}
		return refusal(answer.Err)
	})
	return at, err
}

// atCoordinator runs attempt against the broker that keeps a group's offsets, if the topic exists.
func (c *Cluster) atCoordinator(ctx context.Context, group, name string, attempt func(*node) error) error {
	// A new cluster makes its offsets topic on first use, which takes longer than other passing faults.
	return about(name, retry(ctx, 5*retryTimeout, func() error {
		s, err := c.metadata(ctx, []string{name})
		if err != nil {
			return err
		}
		if _, err := s.layout(name); err != nil {
			return err
		}
		request := &sarama.FindCoordinatorRequest{Version: 2, CoordinatorKey: group, CoordinatorType: sarama.CoordinatorGroup}
		answer, err := ask(ctx, s.controller, (*sarama.Broker).FindCoordinator, request)
		if err != nil {
			return err
		}
		if err := refusal(answer.Err); err != nil {
			return err
		}
		if answer.Coordinator == nil || s.nodes[answer.Coordinator.ID()] == nil {
			return sarama.ErrConsumerCoordinatorNotAvailable
		}
		return attempt(s.nodes[answer.Coordinator.ID()])
	}))
}
