-- The part of lossless-claw 0.15's schema that compaction meets.
PRAGMA journal_mode = WAL;

CREATE TABLE conversations (
  conversation_id INTEGER PRIMARY KEY AUTOINCREMENT,
  session_id TEXT NOT NULL, session_key TEXT, title TEXT, bootstrapped_at TEXT,
  active INTEGER NOT NULL DEFAULT 1, archived_at TEXT,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE messages (
  message_id INTEGER PRIMARY KEY AUTOINCREMENT,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  seq INTEGER NOT NULL, role TEXT NOT NULL, content TEXT NOT NULL, token_count INTEGER NOT NULL,
  created_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, openclaw_sender_metadata TEXT,
  UNIQUE (conversation_id, seq)
);

CREATE TABLE message_parts (
  part_id TEXT PRIMARY KEY,
  message_id INTEGER NOT NULL REFERENCES messages ON DELETE CASCADE,
  session_id TEXT NOT NULL, part_type TEXT NOT NULL, ordinal INTEGER NOT NULL, text_content TEXT,
  tool_call_id TEXT, tool_name TEXT, tool_input TEXT, tool_output TEXT, metadata TEXT,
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

CREATE TABLE conversation_compaction_maintenance (
  conversation_id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  pending INTEGER NOT NULL DEFAULT 0, running INTEGER NOT NULL DEFAULT 0, reason TEXT,
  requested_at TEXT, last_started_at TEXT, last_finished_at TEXT, last_failure_summary TEXT,
  token_budget INTEGER, current_token_count INTEGER, projected_token_count INTEGER, raw_tokens_outside_tail INTEGER,
  context_threshold REAL, context_fresh_tail_count INTEGER, context_leaf_chunk_tokens INTEGER,
  retry_attempts INTEGER NOT NULL DEFAULT 0, next_attempt_after TEXT,
  updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE conversation_compaction_telemetry (
  conversation_id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  last_api_call_at TEXT, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE conversation_bootstrap_state (
  conversation_id INTEGER PRIMARY KEY REFERENCES conversations ON DELETE CASCADE,
  soft_reset_pruned_at TEXT, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE focus_briefs (
  brief_id TEXT PRIMARY KEY,
  conversation_id INTEGER NOT NULL REFERENCES conversations ON DELETE CASCADE,
  status TEXT NOT NULL, updated_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE VIRTUAL TABLE summaries_fts USING fts5(summary_id UNINDEXED, content, tokenize = 'porter unicode61');
CREATE VIRTUAL TABLE summaries_fts_cjk USING fts5(summary_id UNINDEXED, content, tokenize = 'trigram');
