CREATE TABLE IF NOT EXISTS message_transcript_anchor_trust (
  message_id INTEGER PRIMARY KEY REFERENCES messages(message_id) ON DELETE CASCADE,
  conversation_id INTEGER NOT NULL REFERENCES conversations(conversation_id) ON DELETE CASCADE,
  transcript_entry_id TEXT,
  trust_state TEXT NOT NULL CHECK (trust_state IN ('verified', 'repaired', 'suspect', 'legacy_prefix', 'unproven')),
  source TEXT NOT NULL, reason TEXT, verified_at TEXT,
  created_at TEXT NOT NULL DEFAULT (datetime('now')), updated_at TEXT NOT NULL DEFAULT (datetime('now'))
);
