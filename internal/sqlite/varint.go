package sqlite

// Varint reads the integer that b starts with, in the form of SQLite's files, and returns what follows it.
func Varint(b []byte) (value int64, rest []byte) {
	const longest = 9
	for i, octet := range b {
		if i == longest-1 {
			return value<<8 | int64(octet), b[longest:]
		}
		value = value<<7 | int64(octet&0x7f)
		if octet < 0x80 {
			return value, b[i+1:]
		}
	}
	return value, nil
}
