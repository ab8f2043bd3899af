package email

import "time"

// TLS returns what the channel settled on.
func (c *Channel) TLS() TLS { return c.server.tls }

// Age makes it as if each deferral had begun that much earlier.
func (c *Channel) Age(by time.Duration) {
	for mailbox, since := range c.progress.deferredSince {
		c.progress.deferredSince[mailbox] = since.Add(-by)
	}
}
