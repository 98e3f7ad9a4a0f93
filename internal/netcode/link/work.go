package link

// MaxWork is the work that one link may cause in one Update, in bytes decoded. A message can decode to far more than its
// size, so counting messages would not bound the time that an Update takes.
const MaxWork = 8 << 20

// work is what a link has caused in one Update.
type work struct {
	update int64
	bytes  int
}

// AddWork charges the link for work that its messages have caused.
func (l *Link) AddWork(bytes int) {
	if l.work.update != l.port.Updates {
		l.work = work{update: l.port.Updates}
	}
	l.work.bytes += bytes
}

// Overworked reports whether the link has had its share of this Update. Its further messages are then ignored, as if they
// were lost, which leaves the other links their share.
func (l *Link) Overworked() bool { return l.work.bytes > MaxWork && l.work.update == l.port.Updates }
