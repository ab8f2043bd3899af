// Package anthropic adapts Anthropic's Messages API, and the servers that
// imitate it, to [model.Model].
//
// Package model describes what all adapters share. A key is sent both as a bearer token and in
// X-Api-Key, and ANTHROPIC_AUTH_TOKEN only as a bearer token. Without a BaseURL,
// ANTHROPIC_CUSTOM_HEADERS ("Name: value" lines) is sent too. The profiles of Anthropic's SDK and
// identity federation are not supported.
//
// # Settings
//
// MaxOutputTokens is 16,000 by default, plus any thinking budget. Above 21,333, the reply is always
// fetched as a stream.
//
// Requests ask for API version 2026-10-21. That has no temperature, top_p or top_k, so a request
// with one of those asks for 2023-06-01.
//
// Reasoning is sent as adaptive thinking with an effort, and "none" turns thinking off. Claude 4.5
// and older get a budget instead: 4,000 tokens for low, 8,000 for medium, 16,000 for high, 32,000
// for xhigh and 48,000 for max. It is at most half of MaxOutputTokens, and at least 1,024.
//
// Each prompt is cached for five minutes, unless [Config.NoPromptCache] is set or Extra has a
// cache_control. A server that refuses caching is asked again without it. A code-execution
// container is reused only if Extra names it.
//
// # What is sent
//
// A turn goes back with its thinking, signatures, server-tool blocks and citations. What the API
// would refuse is changed: empty or repeated call ids are replaced, arguments that are no JSON
// object are wrapped, and blank text and thinking that ends a turn are left out. A blank or missing
// user message becomes "(no message)". If calls began without thinking, a thinking budget is not
// sent until the model has answered.
//
// A result has is_error for any outcome but success. Such a result can hold only text, so its files
// follow the results. A text file goes as a plain-text document.
//
// Newer models bind thinking to the instructions, tools and messages before it, and answer 400 if
// those change during a pause. The request is then sent once more, with every turn rebuilt from its
// parts. The model loses its earlier thinking and server-tool results, and the run goes on. The next
// turn records this, so that later requests are not refused again. An older file that gives way to
// a note changes an earlier message, and so has the same effect.
//
// # How a turn ends
//
// After pause_turn, the turn is continued up to ten times, and comes as one reply. A tool_use with
// no call counts as malformed. A refusal, max_tokens and any unknown reason count as cut off, and
// no call runs.
package anthropic
