-- Adds what lossless-claw 1.0 has for its background summaries.
ALTER TABLE messages DROP COLUMN openclaw_sender_metadata;
ALTER TABLE conversation_compaction_maintenance ADD COLUMN maintenance_revision INTEGER NOT NULL DEFAULT 0;
DROP TABLE conversation_bootstrap_state;

CREATE TABLE pending_compaction_batches (
  batch_id TEXT PRIMARY KEY, conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  status TEXT NOT NULL, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE TABLE pending_summary_nodes (
  node_id TEXT PRIMARY KEY, batch_id TEXT NOT NULL REFERENCES pending_compaction_batches ON DELETE CASCADE,
  conversation_id INTEGER NOT NULL, status TEXT NOT NULL, lease_owner TEXT, lease_expires_at TEXT,
  updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, kind TEXT NOT NULL DEFAULT 'leaf', ordinal_start INTEGER NOT NULL DEFAULT 0,
  source_fingerprint TEXT NOT NULL DEFAULT '', content TEXT, model TEXT NOT NULL DEFAULT 'unknown'
);
CREATE TABLE pending_summary_node_messages (
  node_id TEXT NOT NULL REFERENCES pending_summary_nodes ON DELETE CASCADE,
  message_id INTEGER NOT NULL REFERENCES messages ON DELETE RESTRICT, ordinal INTEGER NOT NULL, PRIMARY KEY (node_id, message_id)
);
CREATE TABLE turn_advancements (
  advancement_key TEXT PRIMARY KEY, session_id TEXT NOT NULL, committed_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
