package message

// Masked returns p with its text masked, and so each argument of a call, from which a digest is cut.
func (p Passage) Masked(mask func(string) string) Passage {
	masked := mask(p.Text)
	if masked == p.Text {
		return p
	}
	arguments := make([]string, len(p.arguments))
	for i, argument := range p.arguments {
		arguments[i] = mask(argument)
	}
	p.Text, p.arguments = masked, arguments
	return p
}
