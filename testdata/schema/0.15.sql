-- The sample schema is that of 0.15, with one table of 1.0.
DROP TABLE message_transcript_anchor_trust;
