package games

var Goroutines = Game{Name: "goroutines", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		results := make(chan int32)
		for _, u := range s.Units {
			go func() { results <- u.ID }()
		}
		for range s.Units {
			s.Score = s.Score*31 + <-results
		}
	}
}}
