-- Takes the sample schema back to 0.9, whose debt table has only its first columns.
ALTER TABLE messages DROP COLUMN openclaw_sender_metadata;
ALTER TABLE conversation_bootstrap_state DROP COLUMN soft_reset_pruned_at;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN projected_token_count;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN raw_tokens_outside_tail;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN retry_attempts;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN next_attempt_after;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN context_threshold;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN context_fresh_tail_count;
ALTER TABLE conversation_compaction_maintenance DROP COLUMN context_leaf_chunk_tokens;
DROP TABLE focus_briefs;
DROP INDEX messages_conv_entry_unique_idx;
ALTER TABLE messages DROP COLUMN transcript_entry_id;
ALTER TABLE large_files DROP COLUMN line_count;
DROP TABLE message_transcript_anchor_trust;
