// Package news holds the sentences that stay on the screen for a few seconds.
package news

import "slices"

const (
	lifeSeconds = 5
	mostLines   = 3
)

// Board holds the latest news. The zero value is empty.
type Board struct{ items []item }

type item struct {
	topic, text string
	age         float64
}

// Post adds a sentence, and pushes out the oldest if there are too many. One that is already shown is renewed, and "" is ignored.
func (b *Board) Post(text string) { b.PostAbout(text, text) }

// PostAbout is Post for a sentence that makes the last one on its topic stale, as a player's return does the news of the loss.
func (b *Board) PostAbout(topic, text string) {
	if text == "" {
		return
	}
	b.items = slices.DeleteFunc(b.items, func(i item) bool { return i.topic == topic })
	b.items = append(b.items, item{topic: topic, text: text})
	b.items = b.items[max(len(b.items)-mostLines, 0):]
}

// Age lets time pass.
func (b *Board) Age(seconds float64) {
	for i := range b.items {
		b.items[i].age += seconds
	}
	b.items = slices.DeleteFunc(b.items, func(i item) bool { return i.age >= lifeSeconds })
}

// Lines returns what is to be shown, the oldest first.
func (b *Board) Lines() (lines []string) {
	for _, i := range b.items {
		lines = append(lines, i.text)
	}
	return lines
}
