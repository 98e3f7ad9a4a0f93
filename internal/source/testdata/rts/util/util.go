// Package util holds helpers that know nothing of the game.
package util

import "time"

func Add[T ~int32](to *T, n T) {
	*to += n // helpers: Players[1].Gold; helpers: Players[1].Wood
}

func Each[T any](list []T, visit func(*T)) {
	for i := range list {
		visit(&list[i])
	}
}

func Luck() int32 {
	return int32(time.Now().Unix()) // luck
}
