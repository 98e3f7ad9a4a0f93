package deep

import "time"

type Clock struct{}

func (Clock) Now() int64 { return time.Now().Unix() }
