-- The tables that hold history, as lossless-claw 0.15 and 1.0 have them. The gateway adds the tables for its own state,
-- and further indexes, when it first opens the file. It never adds a column of message_parts, so all are here.
-- A database is known as ours by the very text of these tables.
CREATE TABLE conversations (
  conversation_id INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL, session_key TEXT, title TEXT, bootstrapped_at TEXT,
  active INTEGER NOT NULL DEFAULT 1, archived_at TEXT, archive_cause TEXT,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE UNIQUE INDEX conversations_active_session_key_idx ON conversations (session_key) WHERE session_key IS NOT NULL AND active = 1;
CREATE INDEX conversations_session_key_active_created_idx ON conversations (session_key, active, created_at);
CREATE INDEX conversations_session_id_active_created_idx ON conversations (session_id, active, created_at);

CREATE TABLE messages (
  message_id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  seq INTEGER NOT NULL, role TEXT NOT NULL CHECK (role IN ('system', 'user', 'assistant', 'tool')),
  content TEXT NOT NULL, token_count INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, openclaw_sender_metadata TEXT,
  identity_hash TEXT, transcript_entry_id TEXT, stable_event_key TEXT, large_content TEXT,
  UNIQUE (conversation_id, seq)
);
CREATE UNIQUE INDEX messages_conv_entry_unique_idx ON messages (conversation_id, transcript_entry_id) WHERE transcript_entry_id IS NOT NULL;

CREATE TABLE message_parts (
  part_id TEXT PRIMARY KEY,
  message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
  session_id TEXT NOT NULL, part_type TEXT NOT NULL, ordinal INTEGER NOT NULL, text_content TEXT,
  tool_call_id TEXT, tool_name TEXT, tool_input TEXT, tool_output TEXT, metadata TEXT,
  is_ignored INTEGER, is_synthetic INTEGER, tool_status TEXT, tool_error TEXT, tool_title TEXT,
  patch_hash TEXT, patch_files TEXT, file_mime TEXT, file_name TEXT, file_url TEXT,
  subtask_prompt TEXT, subtask_desc TEXT, subtask_agent TEXT,
  step_reason TEXT, step_cost REAL, step_tokens_in INTEGER, step_tokens_out INTEGER, snapshot_hash TEXT, compaction_auto INTEGER,
  UNIQUE (message_id, ordinal)
);

CREATE TABLE summaries (
  summary_id TEXT PRIMARY KEY,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  kind TEXT NOT NULL CHECK (kind IN ('leaf', 'condensed')), depth INTEGER NOT NULL DEFAULT 0,
  content TEXT NOT NULL, token_count INTEGER NOT NULL, earliest_at TEXT, latest_at TEXT,
  descendant_count INTEGER NOT NULL DEFAULT 0, descendant_token_count INTEGER NOT NULL DEFAULT 0,
  source_message_token_count INTEGER NOT NULL DEFAULT 0, file_ids TEXT NOT NULL DEFAULT '[]',
  model TEXT NOT NULL DEFAULT 'unknown', created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX summaries_conv_created_idx ON summaries (conversation_id, created_at);

CREATE TABLE summary_messages (
  summary_id TEXT NOT NULL REFERENCES summaries ON DELETE CASCADE,
  message_id INTEGER NOT NULL REFERENCES messages ON DELETE RESTRICT,
  ordinal INTEGER NOT NULL, PRIMARY KEY (summary_id, message_id)
);
CREATE INDEX summary_messages_message_idx ON summary_messages (message_id);

CREATE TABLE summary_parents (
  summary_id TEXT NOT NULL REFERENCES summaries ON DELETE CASCADE,
  parent_summary_id TEXT NOT NULL REFERENCES summaries ON DELETE RESTRICT,
  ordinal INTEGER NOT NULL, PRIMARY KEY (summary_id, parent_summary_id)
);
CREATE INDEX summary_parents_parent_summary_idx ON summary_parents (parent_summary_id);

CREATE TABLE context_items (
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  ordinal INTEGER NOT NULL, item_type TEXT NOT NULL,
  message_id INTEGER REFERENCES messages ON DELETE RESTRICT,
  summary_id TEXT REFERENCES summaries ON DELETE RESTRICT,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
  PRIMARY KEY (conversation_id, ordinal),
  CHECK ((message_id IS NOT NULL) = (item_type = 'message') AND (summary_id IS NOT NULL) = (item_type = 'summary'))
);

CREATE TABLE large_files (
  file_id TEXT PRIMARY KEY,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  file_name TEXT, mime_type TEXT, byte_size INTEGER, line_count INTEGER, storage_uri TEXT NOT NULL, exploration_summary TEXT,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
CREATE INDEX large_files_conv_idx ON large_files (conversation_id, created_at);

CREATE VIRTUAL TABLE messages_fts USING fts5(content, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE summaries_fts USING fts5(summary_id UNINDEXED, content, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE summaries_fts_cjk USING fts5(summary_id UNINDEXED, content, tokenize = 'trigram');
