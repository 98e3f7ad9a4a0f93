package server

// pageLine carries a replica's download of the Paged fields on the bulk channel. It implements pagefeed.Line.
type pageLine struct {
	*connection
	// end is the channel's offset after the last message.
	end int64
}

// Ready keeps the queue short, since a core in pieces would wait behind it.
func (l *pageLine) Ready() bool {
	return !l.link.Bulk.Backlogged() && l.link.Bulk.Queued() < maxPushQueued
}

func (l *pageLine) Post(message []byte) {
	bulk := &l.link.Bulk
	// A client that has all that it was sent has been waiting for the server, which must not count against it.
	if l.Delivered() && l.stage == loading {
		l.progress.Restart(bulk.Acked())
	}
	bulk.Post(message)
	l.end = bulk.Posted()
	l.download.size += int64(len(message))
	l.link.SendChannels(l.replica.server.Pacer.Now)
}

func (l *pageLine) Delivered() bool { return l.link.Bulk.Acked() >= l.end }
