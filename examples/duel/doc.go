// Package duel is a small fighting game for two seats, written the way a game on Isotick is meant to be: a [State],
// an [Input] and a step function, with no code to save, load, hash or send any of them.
//
// Hold away from the opponent to block: crouching against low attacks, standing against jump-ins and the overhead.
// A throw beats blocking. Down, down-forward, forward and Light throws a fireball; forward, down, down-forward and
// Heavy is an uppercut that cannot be hit as it starts. Some normal moves cancel into those two on contact.
// The frame data is in moves.json.
//
// The origin is on the floor in the middle of the stage, and y points up. A standing fighter is 160 units tall.
// Speeds are in units a tick. The rules use no chance, treat both seats alike and play the same in a mirror.
//
// A view draws from [State] and its methods, and plays the events [Sound], [Spark] and [RoundEnded].
package duel
