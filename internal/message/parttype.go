package message

var partTypes = map[blockKind]string{
	otherBlock: "agent", textBlock: "text", reasoningBlock: "reasoning", mediaBlock: "file", callBlock: "tool", resultBlock: "tool",
}

// PartType returns the type of the part that stores a provider's block, and whether the block is a tool's result.
func PartType(blockType string) (partType string, isResult bool) {
	kind := blockKinds[blockType]
	return partTypes[kind], kind == resultBlock
}
