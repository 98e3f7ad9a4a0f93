// Package statediff moves a snapshot to a peer that has a similar one, at a cost that follows their difference. It needs no
// game code, and works on any state.
//
// Each peer cuts its own snapshot into parts of about 1 KiB. The cuts depend on the bytes near them and not on their offset,
// so a slice that has grown by an element does not change the parts after it. Runs of parts are grouped in the same way, level
// upon level. The sender offers the hashes of its top level, the receiver answers with those that it has nowhere, and the
// sender offers what lies beneath these. From the lowest level it sends the bytes.
//
//	offer   byte   0, and then the whole of a small snapshot; or else 1 plus the level, and for each node:
//	                 uvarint   its size in bytes
//	                 u64       its hash
//	want    a bit for each node of the last offer, lowest first; with none set, or no bytes at all, the exchange is over
//	parts   the wanted bytes, in the chunks of package transfer
package statediff
