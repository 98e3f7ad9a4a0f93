package cli

import (
	"context"
	"log/slog"

	"github.com/spf13/cobra"
)

// serviceFlags connect a lobby to the rest of an operator's service: its accounts, its workers and its store of results.
type serviceFlags struct {
	authHook, workerSecretFile, resultHook, results string
}

func (f *serviceFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.authHook, "auth-hook", "", "`URL` of your service that checks each player's account ticket; its bearer token is read from "+hookSecretVariable)
	flags.StringVar(&f.workerSecretFile, workerSecretFlag, "",
		"let workers register with the secret in this `file`, made if missing (default $"+workerSecretVariable+")")
	flags.StringVar(&f.resultHook, "result-hook", "",
		"`URL` that gets the result and the replay of each worker's match; its bearer token is read from "+hookSecretVariable)
	flags.StringVar(&f.results, "results", "", "in place of --result-hook: `folder` for each result and replay, as ID.json and ID.replay")
}

// connectServices completes the options with the hooks and the workers' secret. A flag that is given empty, as from an unset
// variable, is an error, because it would admit everyone or drop every result.
func (f *serveFlags) connectServices(ctx context.Context, log *slog.Logger) error {
	if err := refuseWith(f.given, "result-hook", "which takes the results itself", "results"); err != nil {
		return err
	}
	if f.given("auth-hook") {
		accounts, err := newHook("auth-hook", f.services.authHook)
		if err != nil {
			return err
		}
		f.options.Authenticate = accounts.authenticate
	}
	if err := f.admitWorkers(ctx, log); err != nil {
		return err
	}
	return f.takeResults(log)
}

func (f *serveFlags) admitWorkers(ctx context.Context, log *slog.Logger) (err error) {
	path := f.services.workerSecretFile
	isNew := path != "" && !exists(path)
	f.options.WorkerSecret, err = loadWorkerSecret(ctx, f.given, path)
	if err == nil && isNew {
		log.Info("made a secret for workers; copy it to each worker, and to every other node", "file", path)
	}
	return err
}

func (f *serveFlags) takeResults(log *slog.Logger) error {
	hasWorkers := f.options.WorkerSecret != ""
	wantsResults := f.given("result-hook") || f.given("results")
	switch {
	case wantsResults && !hasWorkers:
		return usageErrorf("results come from workers, which need a secret; add --%s, or set %s", workerSecretFlag, workerSecretVariable)
	case f.given("result-hook"):
		results, err := newHook("result-hook", f.services.resultHook)
		if err != nil {
			return err
		}
		f.options.OnResult = results.deliver
	case f.given("results"):
		folder, err := openResultFolder(f.services.results)
		if err != nil {
			return err
		}
		f.options.OnResult = folder.store
	case hasWorkers:
		log.Warn("the workers' results and replays will be dropped; to keep them, add --results or --result-hook")
	}
	return nil
}
