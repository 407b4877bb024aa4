package history

import "lcmd/store/internal/conn"

// Conn lets a test reach past the methods, none of which writes.
func (h *Reader) Conn() *conn.Reader { return h.db }
