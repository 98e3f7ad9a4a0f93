package arrival

import (
	"slices"

	"github.com/isotick/isotick/internal/netcode/link"
	"github.com/isotick/isotick/internal/netcode/reliable"
)

// retired is a link whose channel no contact uses any more, and the nonces of the two sessions that the channel is between.
//
// Those sessions may meet again. For example, a joiner can be admitted and dropped before it learns of either, and then asks
// again. Its end of the channel has gone on, so this end must too. A new channel would repeat or garble messages.
type retired struct {
	link       *link.Link
	own, other uint64
}

// retire remembers where the channel between two sessions is.
func (cs *Contacts) retire(l *link.Link, own, other uint64) {
	if len(cs.retired) >= maxContacts {
		cs.retired = slices.Delete(cs.retired, 0, 1)
	}
	cs.retired = append(cs.retired, retired{link: l, own: own, other: other})
}

// revive moves the retired channel with a session to a new link, if there is such a channel. What waits on the new link goes
// behind it.
func (cs *Contacts) revive(to *link.Link, nonce uint64) {
	i := slices.IndexFunc(cs.retired, func(r retired) bool {
		return r.link.Peer == to.Peer && r.own == cs.Port.Nonce && r.other == nonce
	})
	if i < 0 {
		return
	}
	waiting := to.Chat.Sender
	to.Chat = cs.retired[i].link.Chat
	to.Chat.PostAll(&waiting)
	cs.retired[i].link.Chat = reliable.Channel{}
	cs.retired = slices.Delete(cs.retired, i, i+1)
}
