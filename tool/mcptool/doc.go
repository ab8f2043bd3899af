// Package mcptool makes a [signoff.Toolset] of an MCP server, which it reaches
// over standard input and output or over streamable HTTP.
//
// Every call passes the gate, and nothing that a server says of its own tools
// loosens it. A call is sent once: if no answer comes, its outcome is unknown.
//
// # The list of tools
//
// Every page of the list is read. An empty cursor is followed too, and ends the list if the server
// refuses it or starts again. Two tools of one name are an error.
//
// A name in Always, Never or ReadOnly that the first list lacks is an error. A tool's name that
// providers would refuse is cleaned, cut to 64 characters and marked with a hash, so a.b becomes
// fs__a_b_x2e7336dc. Rules, prices and budgets match either spelling.
//
// A tool is left out if it marks a secret in a part of its schema that cannot be read; see
// [Server.Tools] for the other cases. The list is read again just before each call, and if the
// schema has changed, the call fails unsent. The exception is an outside call that needed no
// approval, to a server with a Command.
//
// # Calls
//
// An approval binds the label, the tool's schema, and the command with its folder and environment,
// or the URL with its headers. Values that are not shown are bound by a fingerprint. Credentials
// are not bound.
//
// The approved arguments are sent unchanged but for white space, and numbers stay exact.
//
// A call fails if the result has isError, if there was no connection, or if the request was plainly
// turned away: an unknown method, HTTP 301, 307 or 308, or a 4xx other than 408 and 499. A request
// for input fails it too, unless the server saved a requestState.
//
// In every other case the outcome is unknown. That includes "invalid params", which some servers
// say after the tool has run. A program is then killed once its other calls have ended, so that it
// cannot race a retry. A server at a URL may still be at work. After a 401, a call is sent again
// only if the answer had a Bearer challenge, which shows that it did not run.
//
// Text and links become the result's text, and images, audio and binary resources its files.
// Structured content is added as JSON, unless it repeats the text.
//
// # Programs
//
// A program has its own process group. If it dies, the next use starts it again. Closing a server
// closes the program's input, sends SIGTERM after a second, and SIGKILL after another. If it does not
// start, the error quotes the last 2 KiB of its standard error.
//
// # Limits
//
// Connecting and the first listing may take two minutes each. A list may have 2,000 tools, 1,000
// pages and 16 MiB, and a message 64 MiB. Protocol versions from 2024-11-05 to 2026-07-28 are
// spoken. The older HTTP+SSE transport, roots and tasks are not supported, and agents use no
// prompts, resources, sampling or elicitation.
package mcptool
