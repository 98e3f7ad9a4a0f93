package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// lossFlag is a share of packets, from 0 up to but not including 1.
type lossFlag float64

func (*lossFlag) Type() string { return "share" }

func (l *lossFlag) String() string { return fmt.Sprintf("%.4g%%", float64(*l)*100) }

func (l *lossFlag) Set(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	share, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if percent {
		share /= 100
	}
	switch {
	case err != nil:
		return errors.New("write a percentage or a fraction, such as 5% or 0.05")
	case share >= 0 && share < 1:
		*l = lossFlag(share)
		return nil
	case !percent && share >= 1 && share < 100:
		return fmt.Errorf("a fraction must be below 1; for a percentage write %s%%", number)
	}
	return errors.New("it must be at least 0 and below 100%")
}

// delayFlag is a time that packets are held back.
type delayFlag time.Duration

// maxDelay keeps a round trip, with latency and jitter both at the limit, under a session's timeout.
const maxDelay = time.Second

func (*delayFlag) Type() string { return "duration" }

func (d *delayFlag) String() string { return time.Duration(*d).String() }

func (d *delayFlag) Set(text string) error {
	delay, err := time.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		return errors.New("write a number and a unit, such as 40ms")
	}
	if delay < 0 || delay > maxDelay {
		return fmt.Errorf("it must be from 0 to %v", maxDelay)
	}
	*d = delayFlag(delay)
	return nil
}

// secondsFlag is a length of play.
type secondsFlag float64

const maxSeconds = 24 * 60 * 60

func (*secondsFlag) Type() string { return "number" }

func (s *secondsFlag) String() string { return strconv.FormatFloat(float64(*s), 'f', -1, 64) }

func (s *secondsFlag) Set(text string) error {
	seconds, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	inRange := seconds > 0 && seconds <= maxSeconds // false for NaN
	if err != nil || !inRange {
		return fmt.Errorf("write a number above 0 and at most %d, such as 30", maxSeconds)
	}
	*s = secondsFlag(seconds)
	return nil
}

// countFlag is a decimal number whose range and default depend on the game.
type countFlag struct {
	value int
	set   bool
}

func (*countFlag) Type() string { return "number" }

func (c *countFlag) String() string { return strconv.Itoa(c.value) }

func (c *countFlag) Set(text string) error {
	value, err := strconv.Atoi(strings.TrimSpace(text))
	if errors.Is(err, strconv.ErrRange) {
		return errors.New("it is out of range")
	}
	if err != nil {
		return errors.New("write a whole number in digits alone")
	}
	*c = countFlag{value, true}
	return nil
}

// within returns the value that a game gets.
func (c *countFlag) within(r Range, flag, game string) (int, error) {
	switch {
	case !c.set:
		return r.Default, nil
	case r == Range{}:
		return 0, usageErrorf("%s does not take --%s; leave it out, or choose another game with --game", game, flag)
	case c.value < r.Min || c.value > r.Max:
		return 0, usageErrorf("--%s is %d, and %s takes %d to %d", flag, c.value, game, r.Min, r.Max)
	}
	return c.value, nil
}

type modeFlag Mode

func (*modeFlag) Type() string { return "mode" }

func (m *modeFlag) String() string { return string(*m) }

func (m *modeFlag) Set(text string) error {
	if !Mode(text).valid() {
		return errors.New("write rollback or lockstep, or with a server hosted or replica")
	}
	*m = modeFlag(text)
	return nil
}

// seedFlag is a decimal number. The integer flags of pflag would read 010 as octal.
type seedFlag uint64

func (*seedFlag) Type() string { return "number" }

func (s *seedFlag) String() string { return strconv.FormatUint(uint64(*s), 10) }

func (s *seedFlag) Set(text string) error {
	seed, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return fmt.Errorf("write a whole number from 0 to %d", uint64(math.MaxUint64))
	}
	*s = seedFlag(seed)
	return nil
}
