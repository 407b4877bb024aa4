package options

import (
	"errors"
	"strings"
	"testing"
	"time"

	"lcmd/internal/config"
	"lcmd/internal/model"
	"lcmd/internal/model/provider"
	"lcmd/internal/testkit"
)

func served(t *testing.T, remoteHost string) config.Model {
	server := testkit.NewOllama(t, 8192, testkit.Sound)
	server.Show("remote_host", remoteHost)
	opts := provider.Options{Provider: provider.Ollama, Model: "small", BaseURL: server.URL, Window: 8192, Timeout: time.Minute}
	return config.Model{Options: opts}
}

func TestAServerThatIsNoLocalEngineGetsTheCeiling(t *testing.T) {
	const tiny, ample = 10, 100_000
	local, remote := served(t, ""), served(t, "https://a.example")
	for name, c := range map[string]struct {
		cfg  config.Config
		want int
	}{
		"a local engine":    {config.Config{Model: local, UnknownServerTokens: tiny}, 0},
		"a remote model":    {config.Config{Model: remote, UnknownServerTokens: tiny}, tiny},
		"a remote fallback": {config.Config{Model: local, Fallbacks: []config.Model{remote}, UnknownServerTokens: tiny}, tiny},
		"the user's limit":  {config.Config{Model: remote, MaxTokens: ample}, ample},
		"the user's 0":      {config.Config{Model: remote}, 0},
	} {
		clients, err := model.NewConnector(Models(c.cfg)).Connect(t.Context())
		testkit.Must(t, err)
		reply, err := clients[len(clients)-1].Complete(t.Context(), model.Request{User: "A record.", MaxTokens: 100})
		if c.want == tiny && !errors.Is(err, model.ErrTokenLimit) || c.want != tiny && err != nil {
			t.Errorf("%s: got %+v, %v", name, reply, err)
		}
		settled, notes := Settle(t.Context(), c.cfg)
		if settled.MaxTokens != c.want || strings.Contains(strings.Join(notes, " "), "a.example") != (c.want == tiny) {
			t.Errorf("%s: shown as %d, with %q", name, settled.MaxTokens, notes)
		}
	}
}

func TestBuiltinServesWhenTheDefaultModelIsNotInherited(t *testing.T) {
	cfg := config.Config{Model: served(t, "https://a.example"), Fallbacks: []config.Model{served(t, "")}}
	cfg.Model.LocalOnly = true
	chain := model.NewConnector(Models(cfg))
	clients, err := chain.Connect(t.Context())
	if clients != nil || err != nil || chain.Name() != "" || !strings.Contains(chain.NotInherited(), "a.example") {
		t.Errorf("got %v, %v and %q", clients, err, chain.NotInherited())
	}
	if settled, notes := Settle(t.Context(), cfg); !settled.Model.IsBuiltin() || len(notes) != 1 {
		t.Errorf("shown as %s, with %q", settled.Model.Provider, notes)
	}
}
