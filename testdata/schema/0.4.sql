-- Takes the sample schema back to what lossless-claw 0.4 has.
DROP INDEX conversations_active_session_key_idx;
DROP INDEX conversations_session_key_active_created_idx;
DROP INDEX conversations_session_id_active_created_idx;
ALTER TABLE conversations DROP COLUMN active;
ALTER TABLE conversations DROP COLUMN archived_at;
ALTER TABLE messages DROP COLUMN openclaw_sender_metadata;
ALTER TABLE summaries DROP COLUMN model;
DROP INDEX summary_messages_message_idx;
DROP INDEX summary_parents_parent_summary_idx;
DROP TABLE conversation_compaction_maintenance;
DROP TABLE conversation_compaction_telemetry;
DROP TABLE conversation_bootstrap_state;
DROP TABLE focus_briefs;
DROP TABLE summaries_fts_cjk;
DROP INDEX messages_conv_entry_unique_idx;
ALTER TABLE messages DROP COLUMN transcript_entry_id;
ALTER TABLE large_files DROP COLUMN line_count;
ALTER TABLE messages DROP COLUMN identity_hash;
