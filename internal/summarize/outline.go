package summarize

// outline finds, among the terms of a sentence, its subject and its best value.
type outline struct {
	subject, previous uint64
	best              term
	// frame hashes the words on either side of best; it is 0 without a value.
	frame     uint64
	needsNext bool
}

func (o *outline) add(t term) {
	if o.needsNext {
		o.frame, o.needsNext = mix(o.frame, t.hash), false
	}
	if t.class == name && o.subject == 0 {
		o.subject = t.hash
	}
	if t.class >= shortNumber && t.class > o.best.class {
		o.best, o.frame, o.needsNext = t, mix(o.previous, 1), true
	}
	o.previous = t.hash
}

// topic is shared by sentences that give one subject the same kind of value, or is 0.
func (o *outline) topic() uint64 {
	if o.subject == 0 || o.best.class != value {
		return 0
	}
	pattern := o.best.pattern()
	return mix(o.subject, hashOf(pattern, len(pattern)))
}
