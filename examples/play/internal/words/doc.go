// Package words says in plain sentences what the library reports. The library's own strings are written for a log: they speak of
// peers and ticks, which mean nothing to a player.
package words
