package message

// ExpandHint starts the last line of a summary, by lossless-claw's convention.
const ExpandHint = "Expand for details about: "
