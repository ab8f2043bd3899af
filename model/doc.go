// Package model is what signoff needs of a language model: messages made of
// parts, and one method that produces the next turn. It knows nothing of
// approvals. Its subpackages adapt one provider each.
//
// # What every adapter does
//
// An adapter uses net/http, and no vendor's SDK. It sends "User-Agent: signoff" and no header that
// describes the machine, and keeps the query of a base URL.
//
// A turn is stored as its provider sent it, and goes back that way to the same API on the same host
// name, whatever the port or path. So give two different servers on one machine different names,
// such as localhost and 127.0.0.1, or each gets the other's vendor fields. An edited turn is
// rebuilt from its parts. A call to an undeclared tool goes back under a name that every API takes.
//
// Only OpenAI's Responses API takes hosted servers. The other adapters refuse a request that has
// any, and are sent past hosted calls as ordinary ones.
//
// # Tool schemas
//
// One schema that a provider refuses would fail the whole request. So each provider is sent a form
// that it takes, which may allow more than the tool's own schema, but never less. signoff checks
// every call against the tool's own.
//
//   - For all: allOf, anyOf, oneOf, enum, const and not at the top level move to the description.
//     So does a pattern with a lookaround, a backreference or \p. $schema and $id are dropped.
//   - For OpenAI and Gemini: an array without items gets empty ones.
//   - For Gemini: a $ref is replaced by its target, until it loops or has added 64 KiB. Through
//     package openai, a list of types becomes nullable or anyOf.
//   - For Anthropic: a top-level property with a name such as filter[id] moves to the description.
//
// Through package openai, a model with "gemini" or "claude" in its name gets that vendor's rules
// too.
//
// # Files
//
// Every adapter takes PNG, JPEG, WebP, PDF and text, which includes JSON, XML, YAML, TOML,
// JavaScript, SQL and shell scripts. All but Gemini take GIF. Only Gemini takes HEIC, HEIF, audio
// and video, and only from the user.
//
// One request's files may be 24 MB and 500 images for OpenAI, and 14 MB for Gemini. For Anthropic
// they may be 21 MB and 100 images, each of 3.75 MiB and 8,000 pixels a side, or 2,000 pixels if
// there are more than 20.
//
// A file that is empty, too large or of another type is never an error. The model gets a note in
// its place, and the newest files get room first. If the provider refuses a file all the same, the
// request is sent again with notes in place of the likely files, and later turns leave those out
// too. If the provider takes no file of that kind, new ones are left out as well. Another model is
// shown them all again. If the request is refused even with no files, you get that error. A
// request that approves a hosted call is never sent again, so that call becomes unknown.
//
// # Errors
//
// A failure is an [*Error], without keys or the credentials of a URL. These are permanent:
//
//   - a missing key, a bad URL, a redirect, any 4xx but 408, 409 and 429, or a response over 128
//     MiB;
//   - no credit, a spending limit, a full context, flagged content, or a request larger than a
//     minute's tokens;
//   - the header "X-Should-Retry: false", unless a wait is named too;
//   - a plain response that takes over an hour, so that the turn is not paid for again.
//
// Any other error is tried three times in all, unless text has been streamed or [Request.Once] is
// set. A Retry-After is honoured up to a minute, and a longer one is returned in
// [Error.RetryAfter].
//
// [Error.NoEffect] is set if no attempt connected, or each got a redirect or the status 400, 401,
// 402, 403, 404, 405, 413 or 422. It is not set for a full context, flagged content or a bad image,
// which a hosted call's output can cause.
//
// A stream of Chat Completions or Anthropic is whole once it has a finish reason or a closing
// event, and no call is half written. A closing event alone must follow the final count of tokens,
// since a proxy can add one to a broken stream. One event may be 32 MiB.
package model
