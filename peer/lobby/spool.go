package lobby

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/isotick/isotick/internal/atomicfile"
	"github.com/isotick/isotick/internal/lobby/protocol"
)

const (
	resultSuffix = ".json"
	replaySuffix = ".replay"

	longestDeliveryWait = 30 * time.Second
	// lastDelivery is how long a worker that stops goes on trying.
	lastDelivery = 10 * time.Second
	// maxDeliveries is how many results are sent at once.
	maxDeliveries = 4
)

// spool keeps each match's result and replay in two files, until the lobby has taken them.
type spool struct {
	folder    string
	temporary bool
	config    Config
	log       *slog.Logger

	ctx        context.Context
	cancel     context.CancelFunc
	deliveries sync.WaitGroup
	turns      chan struct{}
}

// entry is a match in the spool.
type entry struct {
	path   string // without a suffix
	replay *os.File
}

func openSpool(folder string, config Config, log *slog.Logger) (*spool, error) {
	s := &spool{folder: folder, temporary: folder == "", config: config, log: log, turns: make(chan struct{}, maxDeliveries)}
	var err error
	if s.temporary {
		s.folder, err = os.MkdirTemp("", "isotick-results-")
	} else {
		err = os.MkdirAll(folder, 0o700)
	}
	if err != nil {
		return nil, fmt.Errorf("lobby: the worker's folder for results: %w", err)
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, path := range s.waiting() {
		s.deliveries.Go(func() { s.deliver(path) })
	}
	return s, nil
}

// waiting returns the results that are in the folder. Each is named after its match's ID.
func (s *spool) waiting() (paths []string) {
	files, _ := os.ReadDir(s.folder) // The first write says what is wrong with the folder.
	for _, file := range files {
		name, isJSON := strings.CutSuffix(file.Name(), resultSuffix)
		if _, err := strconv.ParseUint(name, 10, 64); isJSON && err == nil {
			paths = append(paths, filepath.Join(s.folder, name))
		}
	}
	return paths
}

// begin writes a result that says that the worker died, which is what the next run finds if it does.
func (s *spool) begin(result protocol.Result) (*entry, error) {
	e := &entry{path: filepath.Join(s.folder, strconv.FormatUint(result.MatchID, 10))}
	var err error
	if e.replay, err = os.OpenFile(e.path+replaySuffix, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600); err != nil {
		return nil, err
	}
	result.Failure = "the worker's process ended in the middle of the match"
	if err := s.write(e, result); err != nil {
		return nil, errors.Join(err, e.replay.Close(), os.Remove(e.replay.Name()))
	}
	return e, nil
}

func (s *spool) write(e *entry, result protocol.Result) error {
	file, err := atomicfile.New(s.folder, 0o600)
	if err != nil {
		return err
	}
	defer file.Discard()
	if err := json.NewEncoder(file).Encode(result); err != nil {
		return err
	}
	return file.Replace(e.path + resultSuffix)
}

// finish completes a match's files, and begins to deliver them.
func (s *spool) finish(e *entry, result protocol.Result) error {
	err := errors.Join(e.replay.Close(), s.write(e, result))
	s.deliveries.Go(func() { s.deliver(e.path) })
	return err
}

func (s *spool) deliver(path string) {
	for wait := time.Duration(0); sleep(s.ctx, wait); wait = min(max(2*wait, minReconnectWait), longestDeliveryWait) {
		s.turns <- struct{}{}
		err := s.post(path)
		<-s.turns
		if err == nil {
			// The result goes first, since a replay alone is never sent.
			if err := errors.Join(os.Remove(path+resultSuffix), os.Remove(path+replaySuffix)); err != nil {
				s.log.Warn("a result that has been delivered could not be removed", "error", err)
			}
			return
		}
		if wait == 0 {
			s.log.Warn("a result has not been delivered, and the worker keeps trying", "match", filepath.Base(path), "error", err)
		}
	}
}

// close tries for a little longer, and says what it has to leave behind.
func (s *spool) close() error {
	giveUp := time.AfterFunc(lastDelivery, s.cancel)
	defer giveUp.Stop()
	s.deliveries.Wait()
	s.cancel()
	if left := len(s.waiting()); left > 0 {
		return fmt.Errorf("lobby: %d results have not been delivered; they wait in %s for a worker that is started with that folder", left, s.folder)
	}
	if s.temporary {
		return os.RemoveAll(s.folder)
	}
	return nil
}
