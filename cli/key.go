package cli

import (
	"github.com/spf13/cobra"

	"github.com/isotick/isotick/peer/quicnet"
)

type keyResult struct {
	Fingerprint quicnet.Fingerprint `json:"fingerprint"`
}

func (r keyResult) text() string { return r.Fingerprint.String() + "\n" }

func (t *tool) keyCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "key FILE",
		Short: "Print the fingerprint of a key file, made if need be",
		Long: `Print the fingerprint of a key file, which is made if there is none. The file
is for --identity and is secret. The fingerprint is public, and is what the
--keys and --successor of the host command take.`,
		Args: fileKind("key file").one,
		RunE: func(_ *cobra.Command, args []string) error {
			key, err := quicnet.LoadOrCreateIdentity(args[0])
			if err != nil {
				return err
			}
			return t.print(keyResult{key.Fingerprint()})
		},
	}
}

// loadIdentity returns the key of an --identity flag, or a new one that lasts as long as the process.
func loadIdentity(path string) (quicnet.Identity, error) {
	if path == "" {
		return quicnet.NewIdentity(), nil
	}
	return quicnet.LoadOrCreateIdentity(path)
}
