-- Stand-ins for the tables in which lossless-claw 0.15 keeps its own state, with the columns that lcmd meets.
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
