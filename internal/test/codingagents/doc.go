// Package codingagents tests signoff hook with the real Claude Code, Codex and Gemini CLI, against
// stand-ins for their models. Each runs in a network namespace that has only loopback, with an
// empty environment and a fresh home.
package codingagents
