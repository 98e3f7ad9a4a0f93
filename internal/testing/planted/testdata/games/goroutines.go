package games

var Goroutines = Game{Name: "goroutines", Version: "1", TickRate: 60, Init: begin, Step: func(s *State, f *Frame) {
	if play(s, f) {
		near, far, done := make(chan int32, 1), make(chan int32, 1), make(chan bool)
		go func() { near <- 1; done <- true }()
		go func() { far <- 2; done <- true }()
		// With both results there, select takes either: the order varies on one core too.
		<-done
		<-done
		for range 2 {
			select { // the fault
			case n := <-near:
				s.Score = s.Score*31 + n
			case n := <-far:
				s.Score = s.Score*31 + n
			}
		}
	}
}}
