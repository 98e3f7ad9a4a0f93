package cluster

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// RecordTime is how long a record lasts after its last write. It frees what dead nodes have left and nobody has come back for.
const RecordTime = 5 * time.Minute

// ErrChanged means that a record is no longer the one that the writer knew.
var ErrChanged = errors.New("cluster: the record has changed")

// Record says which node something is at, and holds what the next node would need of it. It is stored as the ID and then the
// data. One that has been given up is empty.
type Record struct {
	Home     ID // empty if it is free
	Data     []byte
	Revision uint64
}

// openBuckets tries until ctx ends, since a NATS cluster that has just started has no leader for some seconds.
func (n *Node) openBuckets(ctx context.Context) error {
	js, err := jetstream.New(n.conn)
	if err != nil {
		return err
	}
	for {
		n.records, err = n.openBucket(ctx, js, "records", RecordTime)
		if err == nil {
			n.leases, err = n.openBucket(ctx, js, "leases", LeaseTime)
		}
		if err == nil {
			n.renewedAt.Store(new(time.Now()))
			err = n.putLease(ctx)
		}
		switch {
		case err == nil:
			return nil
		case n.lacksJetStream(err):
			return fmt.Errorf("NATS has no JetStream: %w; start it with --jetstream", err)
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("cannot open the lobby's buckets in NATS: %w; it needs JetStream, and in a cluster three servers", err)
		case <-time.After(beat / 2):
		}
	}
}

// lacksJetStream reports whether an error is one that no wait will mend. In a cluster another server may have JetStream.
func (n *Node) lacksJetStream(err error) bool {
	if errors.Is(err, nats.ErrNoResponders) {
		enabled, _ := n.conn.ConnectedServerJetStream()
		return !enabled && n.conn.ConnectedClusterName() == ""
	}
	return errors.Is(err, jetstream.ErrJetStreamNotEnabled) || errors.Is(err, jetstream.ErrJetStreamNotEnabledForAccount)
}

// openBucket makes a bucket as the library does, but without direct reads. Any replica may answer those, and a stale answer
// would tell a player that its room does not exist.
func (n *Node) openBucket(ctx context.Context, js jetstream.JetStream, suffix string, life time.Duration) (jetstream.KeyValue, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestTimeout)
	defer cancel()
	name := n.name + "_" + suffix
	bucket, err := js.KeyValue(ctx, name)
	if !errors.Is(err, jetstream.ErrBucketNotFound) {
		return bucket, err
	}
	replicas := 1
	if n.conn.ConnectedClusterName() != "" {
		replicas = 3
	}
	_, err = js.CreateStream(ctx, jetstream.StreamConfig{
		Name: "KV_" + name, Subjects: []string{"$KV." + name + ".>"}, Replicas: replicas,
		MaxMsgsPerSubject: 1, MaxAge: life, Duplicates: min(life, time.Minute), Discard: jetstream.DiscardNew,
		AllowRollup: true, DenyDelete: true,
	})
	if err != nil {
		return nil, err
	}
	return js.KeyValue(ctx, name)
}

// Get returns the record of a key, which has only letters, digits, and the characters - _ and full stop.
func (n *Node) Get(ctx context.Context, key string) (Record, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	entry, err := n.records.Get(ctx, key)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		return Record{}, nil
	case err != nil:
		return Record{}, err
	}
	record := Record{Revision: entry.Revision()}
	if value := entry.Value(); len(value) >= idSize {
		record.Home, record.Data = ID(value[:idSize]), value[idSize:]
	}
	return record, nil
}

// Put writes a record over the one with its revision, and returns the new revision. After an error other than ErrChanged the
// write may or may not have been made.
func (n *Node) Put(ctx context.Context, key string, record Record) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	value := append([]byte(record.Home), record.Data...)
	write := func() (uint64, error) { return n.records.Update(ctx, key, value, record.Revision) }
	if record.Revision == 0 {
		write = func() (uint64, error) { return n.records.Create(ctx, key, value) } // It also writes over a key that an operator has deleted.
	}
	revision, err := write()
	if errors.Is(err, jetstream.ErrKeyRevisionMismatch) || errors.Is(err, jetstream.ErrKeyExists) {
		return 0, ErrChanged
	}
	return revision, err
}

// Alive reports whether a node holds its lease.
func (n *Node) Alive(ctx context.Context, id ID) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := n.leases.Get(ctx, string(id))
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Leased reports whether this node holds its own lease, which shows that the store takes writes.
func (n *Node) Leased() bool { return time.Since(*n.renewedAt.Load()) < LeaseTime }

func (n *Node) putLease(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err := n.leases.Put(ctx, string(n.ID), nil)
	return err
}

func (n *Node) renew() {
	last, began := *n.renewedAt.Load(), time.Now()
	err := n.putLease(n.life)
	lapsed := time.Since(last) >= LeaseTime
	switch {
	case err == nil && lapsed:
		n.log.Info("NATS is back", "after", time.Since(last).Round(time.Second))
		n.reportedAway = false
		n.handler.Regained()
	case err != nil && lapsed && !n.reportedAway && n.life.Err() == nil:
		n.log.Warn("NATS is away, so running matches go on and new rooms are refused", "error", err)
		n.reportedAway = true
	}
	if err == nil {
		n.renewedAt.Store(&began) // The handler has marked its records as doubtful by now.
	}
}
