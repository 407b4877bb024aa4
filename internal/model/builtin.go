package model

// Builtin is the name of the summarizer that needs no model, in settings, reports and stored summaries.
const Builtin = "builtin"
