package chatrules

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"lcmd/internal/host/claudecode"
	"lcmd/internal/host/openclaw"
	"lcmd/internal/sessionkey"
	"lcmd/store"
	"lcmd/store/history"
)

// chat is a conversation between the owner and an agent.
type chat struct {
	// name tells it from a conversation with its id in another database.
	name string
	// file is the agent's memory file, and others lists what else its host loads.
	file   string
	others func() []string
}

func (r *reader) ownersChats(ctx context.Context) (map[int64]chat, error) {
	all, err := r.db.Conversations(ctx, history.Filter{})
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, r.isSkipped)
	chats := r.agentsChats(all)
	if len(r.Indexes) == 0 {
		return chats, nil
	}
	titled, err := r.db.Titles(ctx, claudecode.KeyPrefix)
	projects := claudecode.ProjectsOf(titled)
	for _, c := range all {
		project, isProjects := projects[c.ID]
		if !isProjects {
			continue
		}
		// The folder's name tells the project, wherever the settings have found it.
		isItsIndex := func(index string) bool { return claudecode.IsFiledUnder(index, project.Root) }
		if i := slices.IndexFunc(r.Indexes, isItsIndex); i >= 0 {
			chats[c.ID] = chat{nameOf(c), r.Indexes[i], func() []string { return project.InstructionFiles(r.Home) }}
		}
	}
	return chats, err
}

func (r *reader) isSkipped(c store.Conversation) bool {
	return slices.ContainsFunc(r.Skip, func(p sessionkey.Pattern) bool { return p.Matches(c.Name()) })
}

// nameOf is stored, and so has only a digest of the session's id, which must go if the session is forgotten.
func nameOf(c store.Conversation) string {
	digest := sha256.Sum256([]byte(c.SessionID))
	return fmt.Sprintf("%d %x", c.ID, digest[:8])
}

// agentsChats takes a direct chat for the owner's if the settings name its peer.
// If they name nobody, it does so if nobody else has written on that channel.
func (r *reader) agentsChats(all []store.Conversation) map[int64]chat {
	peers := map[string][]string{}
	for _, c := range all {
		private, _ := openclaw.PrivateChatOf(c.SessionKey)
		if !slices.Contains(peers[private.Channel], private.Peer) && private.Peer != "" {
			peers[private.Channel] = append(peers[private.Channel], private.Peer)
		}
	}
	chats := map[int64]chat{}
	for _, c := range all {
		private, isPrivate := openclaw.PrivateChatOf(c.SessionKey)
		file := r.AgentFiles[private.Agent]
		isOnlyPeer := len(r.Owners) == 0 && len(peers[private.Channel]) == 1
		isOwners := private.Peer == "" || r.Owners.Has(private.Peer) || isOnlyPeer
		if isPrivate && isOwners && file != "" {
			chats[c.ID] = chat{nameOf(c), file, func() []string { return openclaw.InstructionFiles(filepath.Dir(file)) }}
		}
	}
	return chats
}
