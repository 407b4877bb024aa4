package mcpserver

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

const (
	longestLine = 4 << 20
	// How long the calls in progress get once the input has ended.
	lastCalls = time.Minute

	parseError     = `{"jsonrpc":"2.0","id":null,"error":{"code":-32700,"message":"the line is not one JSON value of up to 4 MB"}}` + "\n"
	invalidRequest = `{"jsonrpc":"2.0","id":%s,"error":{"code":-32600,"message":"the line is JSON, but no JSON-RPC message"}}` + "\n"
)

// pipe stands between the SDK and the client. By itself the SDK would stop at a
// line that is not JSON-RPC, and would drop its answers once the input ends.
type pipe struct {
	mu      sync.Mutex
	out     io.Writer
	pending map[string]bool
	// answered has a value after each answer.
	answered chan struct{}
}

func newTransport(in io.Reader, out io.Writer) mcp.Transport {
	p := &pipe{out: out, pending: map[string]bool{}, answered: make(chan struct{}, 1)}
	requests, forward := io.Pipe()
	go func() { forward.CloseWithError(p.forward(in, forward)) }()
	return &mcp.IOTransport{Reader: requests, Writer: p}
}

// forward passes on each valid line, and returns when the input has ended and all is answered.
func (p *pipe) forward(in io.Reader, to io.Writer) error {
	lines := bufio.NewReaderSize(in, longestLine)
	for {
		line, isCut, err := lines.ReadLine()
		if err != nil {
			p.awaitAnswers()
			return err
		}
		if err := p.pass(bytes.Trim(line, " \t\ufeff"), to); err != nil {
			return err
		}
		// The start of a line that is too long has been answered as no JSON.
		for isCut {
			_, isCut, _ = lines.ReadLine() // the next read meets any fault again
		}
	}
}

func (p *pipe) awaitAnswers() {
	for deadline := time.After(lastCalls); !p.isIdle(); {
		select {
		case <-p.answered:
		case <-deadline:
			return
		}
	}
}

// pass gives a message to the SDK, and answers any other line itself.
func (p *pipe) pass(line []byte, to io.Writer) error {
	if len(line) == 0 {
		return nil
	}
	if !gjson.ValidBytes(line) {
		_, err := io.WriteString(p, parseError)
		return err
	}
	id, method := gjson.GetBytes(line, "id"), gjson.GetBytes(line, "method")
	// The SDK would not answer under any other id.
	isValidID := id.Type == gjson.String || id.Type == gjson.Number && id.Num == math.Trunc(id.Num)
	if _, err := jsonrpc.DecodeMessage(line); err != nil || id.Exists() && method.Exists() && !isValidID {
		if !isValidID {
			id.Raw = "null"
		}
		_, err := fmt.Fprintf(p, invalidRequest, id.Raw)
		return err
	}
	if id.Exists() && method.Exists() && method.Str != "subscriptions/listen" {
		p.mu.Lock()
		p.pending[id.String()] = true
		p.mu.Unlock()
	}
	_, err := to.Write(append(bytes.Clone(line), '\n'))
	return err
}

func (p *pipe) isIdle() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.pending) == 0
}

// Write takes one message.
func (p *pipe) Write(message []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.pending, gjson.GetBytes(message, "id").String())
	select {
	case p.answered <- struct{}{}:
	default:
	}
	return p.out.Write(message)
}

// Close leaves the output open, as it is the process's.
func (p *pipe) Close() error { return nil }
