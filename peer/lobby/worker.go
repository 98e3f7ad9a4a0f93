package lobby

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/isotick/isotick/internal/lobby/protocol"
)

// DefaultCapacity is [Worker.Capacity] when that is 0.
const DefaultCapacity = 400

// Worker serves the matches of rooms that want a dedicated server. It registers with the lobby, which gives each match to the
// worker with the least share of its capacity in use. Server, Secret, Games and Serve are needed.
type Worker struct {
	// Server, Servers and HTTPClient are as in [Config].
	Server     string
	Servers    []string
	HTTPClient httpClient
	// Secret is the lobby's for workers. It is sent as it is, so use wss:// across the internet.
	Secret string

	Games []Game
	// Region optionally limits the worker to the rooms of that region, and those of none.
	Region string
	// Capacity is how many seats its matches may have together.
	Capacity int

	// Bind is the IP address to listen on: 127.0.0.1 by default, and "::" or "0.0.0.0" for all. Each match takes a UDP port, from
	// MinPort to MaxPort if those are set.
	Bind             string
	MinPort, MaxPort uint16
	// PublicAddress is the name or address at which players reach this machine. It is needed unless that is Bind.
	PublicAddress string

	// Serve plays one match, on a goroutine of its own, until that is over or ctx ends. It closes its session, and not the match.
	Serve func(ctx context.Context, m *Match) (Result, error)
	// Spool is a folder of this worker's own, where a result and its replay wait until the lobby's hook has taken them. Those of an
	// earlier run are delivered too. With none it is a temporary one.
	Spool string
	// Drain is how long the matches may go on once Run's context has ended.
	Drain time.Duration

	// OnRegistered is optionally called when the worker gains the lobby, and when it loses it.
	OnRegistered func(registered bool)
	Logger       *slog.Logger // optional

	patience time.Duration // in place of desertedAfter, in tests
}

// Game is one that a worker can serve.
type Game struct {
	Name, Version string
	Netcode       Netcode // Hosted or Replica
}

// working is a Worker that runs.
type working struct {
	Worker
	config  Config
	spool   *spool
	playing context.Context // ends when the drain does
	matches sync.WaitGroup

	mu     sync.Mutex
	offer  protocol.Worker
	socket *socket // nil while the lobby is out of reach
}

// Run serves matches until ctx ends, and then waits for them and for the delivery of their results. While the lobby is away its
// matches go on, and it keeps dialing. It returns early only if the settings are wrong, or the lobby refuses it.
func (w Worker) Run(ctx context.Context) error {
	run, err := w.prepare()
	if err != nil {
		return err
	}
	var stopPlaying context.CancelFunc
	run.playing, stopPlaying = context.WithCancel(context.WithoutCancel(ctx))
	defer stopPlaying()
	err = run.register(ctx)
	drained := time.AfterFunc(w.Drain, stopPlaying)
	defer drained.Stop()
	run.matches.Wait()
	return errors.Join(err, run.spool.close())
}

func (w Worker) prepare() (*working, error) {
	w.Capacity = cmp.Or(w.Capacity, DefaultCapacity)
	w.Bind = cmp.Or(w.Bind, "127.0.0.1")
	w.Logger = cmp.Or(w.Logger, slog.New(slog.DiscardHandler))
	run := &working{Worker: w, offer: protocol.Worker{Region: w.Region, Capacity: w.Capacity}}
	for _, g := range w.Games {
		run.offer.Games = append(run.offer.Games, protocol.Game{Name: g.Name, Version: g.Version, Netcode: protocol.Netcode(g.Netcode)})
	}
	if err := (protocol.Request{Worker: &run.offer}).Check(); err != nil {
		return nil, err
	}
	if err := w.check(); err != nil {
		return nil, err
	}
	var err error
	run.config, err = Config{Server: w.Server, Servers: w.Servers, HTTPClient: w.HTTPClient, Game: w.Games[0].Name, secret: w.Secret}.complete()
	if err != nil {
		return nil, err
	}
	run.spool, err = openSpool(w.Spool, run.config, w.Logger)
	return run, err
}

func (w Worker) check() error {
	ip := net.ParseIP(w.Bind)
	switch {
	case w.Secret == "" || strings.TrimSpace(w.Secret) != w.Secret || strings.ContainsFunc(w.Secret, unicode.IsControl):
		return errors.New("lobby: Worker.Secret must be the lobby's secret for workers, on one line and with no space around it")
	case w.Serve == nil:
		return errors.New("lobby: Worker.Serve is nil; it must play a match")
	case ip == nil:
		return fmt.Errorf("lobby: Worker.Bind is %.60q; give an IP address with no port", w.Bind)
	case ip.IsUnspecified() && w.PublicAddress == "":
		return fmt.Errorf("lobby: the worker listens on %s, where no player can dial it; give its public address", w.Bind)
	case strings.Contains(w.PublicAddress, ":") && net.ParseIP(w.PublicAddress) == nil:
		return fmt.Errorf("lobby: the worker's public address is %.60q; give a name or an address with no port", w.PublicAddress)
	case w.MinPort > w.MaxPort || w.MinPort == 0 && w.MaxPort != 0:
		return fmt.Errorf("lobby: the worker's ports %d-%d are not a range; give both ends, lowest first", w.MinPort, w.MaxPort)
	}
	return nil
}

// register keeps the worker's offer at the lobby until ctx ends.
func (w *working) register(ctx context.Context) error {
	const longestWait = 2 * time.Second
	wait, reported := time.Duration(0), false
	for sleep(ctx, wait) {
		registered, err := w.takeJobs(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case !isTemporary(err):
			return err
		case registered:
			wait, reported = 0, false
		}
		if !reported {
			w.Logger.Warn("the lobby is out of reach, and the worker keeps trying", "error", err)
			reported = true
		}
		wait = min(max(2*wait, minReconnectWait), longestWait)
	}
	return nil
}

// takeJobs runs one connection to the lobby.
func (w *working) takeJobs(ctx context.Context) (registered bool, err error) {
	s, err := dial(ctx, w.config)
	if err != nil {
		return false, err
	}
	defer s.close()
	defer func() {
		w.attach(nil)
		if registered && w.OnRegistered != nil {
			w.OnRegistered(false)
		}
	}()
	if s.level < protocol.Level {
		return false, s.send(ctx, protocol.Request{Worker: &w.offer}) // It says that the server is too old.
	}
	w.attach(s)
	for {
		event, err := s.read(ctx)
		switch {
		case err != nil:
			return registered, err
		case event.Welcome != nil:
			registered = true
			w.Logger.Info("registered", "lobby", withoutSecrets(s.server), "capacity", w.Capacity)
			if w.OnRegistered != nil {
				w.OnRegistered(true)
			}
		case event.Job != nil && w.reserve(event.Job):
			w.matches.Go(func() {
				defer w.release(event.Job)
				w.serve(event.Job)
			})
		}
	}
}

func (w *working) attach(s *socket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.socket = s
	w.reportLoad()
}

// reserve counts a job against the capacity, if it fits. The lobby may have chosen by a load that is out of date.
func (w *working) reserve(job *protocol.Job) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if job.Seats < 1 || !w.offer.Takes(job) {
		return false
	}
	w.offer.Load += job.Seats
	w.reportLoad()
	return true
}

func (w *working) release(job *protocol.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.offer.Load -= job.Seats
	w.reportLoad()
}

func (w *working) reportLoad() {
	if w.socket != nil {
		_ = w.socket.send(context.Background(), protocol.Request{Worker: &w.offer}) // The next read reports a lost connection.
	}
}
