// Package udpsocket opens UDP sockets, and makes one that listens on all of a machine's addresses answer from the right one.
package udpsocket
