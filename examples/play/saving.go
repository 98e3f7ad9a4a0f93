package main

import (
	"github.com/isotick/isotick/examples/play/internal/saves"
	"github.com/isotick/isotick/examples/play/internal/setup"
	"github.com/isotick/isotick/examples/play/internal/words"
)

// savedGame returns the saved game that the settings ask for, or nil for a new match.
func (g *game[S, I]) savedGame(s setup.Settings) (*saves.Game, error) {
	if !s.Resume || !g.savable {
		return nil, nil
	}
	path, err := s.SavePath()
	if err != nil {
		return nil, words.Explain(err, "This computer has no folder for saved games.")
	}
	return saves.Read(g.rules, path)
}

func (m *match[S, I]) canSave() bool { return m.game.savable && len(m.people) > 0 }

// save writes the saved game, tells the player how that went, and reports whether it did.
func (m *match[S, I]) save() bool {
	if err := m.writeSave(); err != nil {
		logError(err)
		m.overlay.news.Post("The game could not be saved.")
		return false
	}
	m.overlay.news.Post("The game is saved.")
	return true
}

func (m *match[S, I]) writeSave() error {
	path, err := m.app.settings.SavePath()
	if err != nil {
		return err
	}
	snapshot, err := m.session.Snapshot()
	if err != nil {
		return err
	}
	return saves.Write(path, snapshot, m.people[0])
}
