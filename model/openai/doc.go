// Package openai adapts OpenAI's Responses and Chat Completions APIs, and the
// servers that imitate them, to [model.Model].
//
// Package model describes what all adapters share. Without a BaseURL, OPENAI_ORG_ID,
// OPENAI_PROJECT_ID and OPENAI_CUSTOM_HEADERS ("Name: value" lines) are sent too. The key wins over
// an Authorization line there. An Azure endpoint with no path gets /openai/v1.
//
// # What is sent
//
// Responses requests set store to false, and ask for encrypted reasoning, except from gpt-3 and
// gpt-4 models. Schemas are not sent in strict mode. OpenAI's Chat Completions refuses more than
// 128 tools, and takes no file in a result, so such files follow in a user message.
//
// MaxOutputTokens is sent to Chat Completions as max_completion_tokens at OpenAI and Azure and for
// gpt-5 and o models, and otherwise as max_tokens. Reasoning is sent as reasoning.effort or
// reasoning_effort.
//
// A turn goes back as it came, except for what servers would refuse:
//
//   - A call id that is empty, repeated or, in a rebuilt turn, over 40 characters is replaced by
//     nine letters and digits derived from signoff's id.
//   - Arguments that came as an object go back as the same JSON in a string.
//   - In Chat Completions, arguments that are not a JSON object become {} or
//     {"malformed_arguments": "…"}, since servers such as vLLM parse earlier calls.
//   - Empty turns are left out, and so is reasoning whose next item is missing.
//
// A turn that ends for a reason such as length or content_filter, or that holds both a refusal and
// calls, counts as cut off. A refusal alone is text.
//
// # Hosted MCP
//
// Every request declares each server, and nothing relies on previous_response_id. An approval that
// is replayed in this way has met only a local stand-in. The approval is in one request, which is
// tried once, so give no HTTPClient that retries.
//
// A call that was rejected, expired or skipped is answered with approve set to false, and a reason.
// Later requests carry the call's mcp_call item. Where there is none, they carry a function_call
// named LABEL__TOOL with its output, which runs nothing. An mcp_call that is unfinished, or has a
// protocol or HTTP error other than a refusal, leaves the call unknown.
//
// What is plainly a secret in a server's headers and URL is redacted from errors and from its
// calls' output, in stored turns too. The model's own text and arguments are stored as written.
//
// # Compatible vendors
//
// Use [Config.NewChat]. The tests replay a recorded conversation with each of these:
//
//   - DeepSeek, at https://api.deepseek.com. Its reasoning_content goes back, and is added empty
//     to calls that lack it.
//   - Gemini, at https://generativelanguage.googleapis.com/v1beta/openai. Its thought signatures go
//     back.
//   - Groq, at https://api.groq.com/openai/v1. A call that it refuses with tool_use_failed becomes
//     an ordinary call, so that the model learns what was wrong.
//   - Mistral, at https://api.mistral.ai/v1. As it requires, other providers' call ids are
//     replaced, and a short assistant turn is put between results and new input.
//   - Ollama, at http://localhost:11434/v1. The recording is of Ollama Cloud.
//   - OpenRouter, at https://openrouter.ai/api/v1.
package openai
