package lobby

func (s *spool) post(string) error { return errNoSockets }
